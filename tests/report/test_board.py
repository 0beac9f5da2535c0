import html
import json
import shutil
from pathlib import Path

import pytest
from markdown_it import MarkdownIt
from support import REPOSITORY, make_record

from zsre_bench.records.store import Store
from zsre_bench.report.metrics import macro_scores


@pytest.mark.parametrize("name", ["a|b", "<b>", "=1+1", "007", "*x* _y_ [z](w) `v` &amp; \\"])
def test_a_name_stays_text_in_markdown(cli, name):
    Store(Path("results")).save(make_record(name))
    cli("leaderboard")
    page = MarkdownIt().enable("table").render(Path("results/small-fewrel.md").read_text())
    assert f">{html.escape(name)}</td>" in page


def test_an_all_rows_board_says_how_many_rows_its_copy_had(cli):
    Store(Path("results")).save(make_record())
    cli("leaderboard")
    assert "from a copy with 55,425 rows" in Path("results/small-fewrel.md").read_text()


def test_json_takes_in_added_folders(cli):
    Store(Path("results")).save(make_record(f1=40))
    Store(Path("more")).save(make_record(split=1, f1=60))
    [row] = json.loads(cli("leaderboard", "--add", "more", "--format", "json").out)
    expected = {"suite": "small", "dataset": "fewrel", "m": 2, "method": "a", "splits": 2, "f1": 50}
    assert row.items() >= {**expected, "sentences_per_second": 100}.items()


def test_a_users_own_readme_is_not_overwritten(cli, write):
    readme = write("results/README.md", "mine")
    assert "Left results/README.md alone" in cli("leaderboard").err
    assert readme.read_text() == "mine"


def test_the_committed_pages_and_scores_follow_from_the_committed_records(cli):
    committed = REPOSITORY / "leaderboards"
    shutil.copytree(committed / "records", "results/records")
    assert not cli("leaderboard").err
    rebuilt, kept = (
        {p.name: p.read_text() for p in Path(d).glob("*.md")} for d in ("results", committed)
    )
    assert rebuilt == kept
    for record in Store(committed).records():
        assert macro_scores(*record.predictions.unpack(), record.m) == record.scores
