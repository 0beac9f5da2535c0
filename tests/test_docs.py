import re

import pytest
from support import REPOSITORY

import zsre_bench
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.loading import load

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")]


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


def test_every_public_name_can_be_imported():
    assert all(getattr(zsre_bench, name) for name in zsre_bench.__all__)


@pytest.mark.system
def test_the_python_example_runs(capsys):
    [example] = re.findall(
        "```python\n(.*?)```", (REPOSITORY / "docs/predicting.md").read_text(), re.DOTALL
    )
    exec(example, {})
    assert capsys.readouterr().out.splitlines()[-1].startswith("ingredient_of")
