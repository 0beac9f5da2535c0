import re
import tomllib
from itertools import combinations, permutations
from statistics import fmean, stdev

import pytest
import yaml
from support import REPOSITORY

import zsre_bench
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.loading import load
from zsre_bench.records.store import Store
from zsre_bench.report import formatting as show
from zsre_bench.report.board import read_tables
from zsre_bench.report.comparison import difference, difference_over_relations
from zsre_bench.report.grouping import grouped
from zsre_bench.report.rows import Row, make_rows

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]
BOARDS = Store(REPOSITORY / "leaderboards")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        target = page.parent / path
        assert target.exists()
        assert not anchor or f"# {anchor.replace('-', ' ')}" in target.read_text().lower()


def test_every_option_of_a_built_in_is_documented():
    text = "".join((REPOSITORY / "docs" / n).read_text() for n in ("methods.md", "twinre.md"))
    for plugin in discover().values():
        for name in (plugin.name, *load(plugin).options):
            assert re.search(f"[`.#] ?{name}\\b", text), name


def test_quoted_scores_and_intervals_come_from_the_committed_records():
    tables = read_tables([BOARDS])
    text = "".join(page.read_text() for page in PAGES).replace("\N{MINUS SIGN}", "-")
    rows = [row for table in tables for row in table.rows if not row.obstacle]
    alike = grouped(rows, lambda row: (row.setting, row.data)).values()
    pairs = [pair for own in alike for pair in permutations(own, 2)]
    # An interval over relations reads every prediction, so only quoted means get one.
    pairs = [pair for pair in pairs if (gap := difference(*pair)) and f"{gap.mean:+.2f} [" in text]
    gaps = (kind(*pair) for pair in pairs for kind in (difference, difference_over_relations))
    measured = {show.difference(gap) for gap in gaps if gap}
    measured |= {show.score(row.mean(), row.deviation()) for row in rows}
    quoted = set(re.findall(r"[\d.]+ ± [\d.]+\d|[+-][\d.]+ \[[+-][^]]+]", text))
    assert quoted
    assert quoted - measured == set()


def test_the_table_of_seeds_comes_from_the_committed_records():
    rows = make_rows(BOARDS.records())
    lines = set()
    for row in (row for row in rows if len(row.seeds) > 1):
        seeds = grouped(row.records, lambda record: record.seed)
        splits = grouped(row.records, lambda record: record.split)
        figures = [fmean(r.scores.f1 for r in seeds[seed]) for seed in row.seeds]
        figures.append(fmean(stdev(r.scores.f1 for r in split) for split in splits.values()))
        lines.add(f"| `{row.newest.method}` | {' | '.join(map(show.score, figures))} |")
    section = (REPOSITORY / "docs/protocol.md").read_text().split("## Seeds")[1].split("\n## ")[0]
    assert lines
    assert lines == set(re.findall(r"^\| `.*", section, re.MULTILINE))


def test_the_table_of_coverage_comes_from_the_committed_records():
    """Two seeds of one method have no true difference, so their interval should hold zero."""
    runs = grouped(
        (
            record
            for row in make_rows(BOARDS.records())
            if row.seeds == [0, 1, 2] and row.newest.method in ("twinre", "ceda", "alignre")
            if (row.newest.suite, row.newest.dataset, row.newest.m) == ("small", "fewrel", 15)
            for record in sorted(row.records, key=lambda record: record.split)
        ),
        lambda record: (record.method, record.seed),
    )
    # Rows are paired only where their seeds are equal.
    runs = {key: tuple(r.model_copy(update={"seed": 0}) for r in own) for key, own in runs.items()}
    five = [(runs[a], runs[b]) for a, b in combinations(runs, 2) if a[0] == b[0]]
    one = [((a,), (b,)) for pair in five for a, b in zip(*pair, strict=True)]
    lines = []
    for name, kind, pairs in [
        ("five splits", difference, five),
        ("the relations of five splits", difference_over_relations, five),
        ("the relations of one split", difference_over_relations, one),
    ]:
        gaps = [kind(*map(Row, pair)) for pair in pairs]
        held, margin = sum(not gap.resolved for gap in gaps), fmean(gap.margin for gap in gaps)
        lines.append(f"| {name} | {held} of {len(gaps)} | {margin:.1f} |")
    table = "\n".join(lines)
    assert table in (REPOSITORY / "docs/comparing.md").read_text(), table


def test_the_p_values_of_the_example_are_those_that_compare_prints(cli):
    page = (REPOSITORY / "docs/comparing.md").read_text().replace("\N{MINUS SIGN}", "-")
    words = re.search("zsre-bench (compare .*) --out leaderboards", page)[1].split()
    printed = " ".join(cli(*words, "--out", BOARDS.root).out.split())
    quoted = re.findall(r"\| (\S+ \[.*]) \| (\S+) \|", page)
    assert quoted
    assert all(f"{interval} {p}" in printed for interval, p in quoted)


def test_the_citation_is_of_this_version():
    project = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]
    citation = yaml.safe_load((REPOSITORY / "CITATION.cff").read_text())
    assert (citation["version"], citation["license"]) == (project["version"], project["license"])


def test_every_public_name_can_be_imported():
    assert all(getattr(zsre_bench, name) for name in zsre_bench.__all__)


@pytest.mark.system
def test_the_python_example_runs(capsys):
    [example] = re.findall(
        "```python\n(.*?)```", (REPOSITORY / "docs/predicting.md").read_text(), re.DOTALL
    )
    exec(example, {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("ingredient_of")


@pytest.mark.system
def test_the_examples_of_extraction_run(capsys):
    import zsre_bench.extraction.spacy_component  # noqa: F401  an old install lacks its entry point

    page = (REPOSITORY / "docs/extracting.md").read_text()
    plain, with_spacy = re.findall("```python\n(.*?)```", page, re.DOTALL)
    exec(plain, {})
    assert "Mara Lind works for Telmar Systems" in capsys.readouterr().out
    exec(with_spacy, {})
    assert "'relation': 'works for'" in capsys.readouterr().out
