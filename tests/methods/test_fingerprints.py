import ast
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest
from support import COUNT, edit_text, finish, start, steps, trivial

import zsre_bench
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.fingerprints import syntax_hash
from zsre_bench.methods.loading import load


@pytest.fixture
def lab(write, monkeypatch):
    """A user's own package, whose `SIGN` comes from a second module."""
    write("lib/mylab/__init__.py", "")
    write("lib/mylab/front.py", "from .back import SIGN")
    write("lib/mylab/back.py", "SIGN = +1")
    monkeypatch.syspath_prepend(Path("lib").resolve())
    monkeypatch.setenv("PYTHONPATH", str(Path("lib").resolve()))
    yield Path("lib/mylab/back.py")
    for name in ("mylab", "mylab.front", "mylab.back"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    "importing",
    [
        "from mylab.front import SIGN",
        "from mylab import front; SIGN = front.SIGN",
        "import importlib; SIGN = importlib.import_module('mylab.front').SIGN",
    ],
)
def test_editing_an_imported_module_reruns_the_cell_with_the_new_code(suite, lab, importing):
    path = trivial(body=COUNT)
    edit_text(path, "return features", f"{importing}; return SIGN * features")

    def run():
        return zsre_bench.run("trivial", m=5, suite=suite, plugins="plugins")[0]

    first = run()
    lab.write_text('"""A docstring."""\n\nSIGN = (+1)  # and a comment')
    assert (run(), steps()) == (first, 2)
    lab.write_text("SIGN = -1")
    assert run().predictions != first.predictions


def test_a_module_that_is_edited_during_a_run_makes_no_record(suite, lab):
    """The first cell edits the module and kills its worker, and a new worker takes the second."""
    trivial("first", f"Path('{lab}').write_text('SIGN = -100'); os._exit(1)")
    trivial("second", "import mylab.front")
    words = ["--methods", "first,second", "--m", 5, "--suite", suite, "--plugins", "plugins"]
    assert "imports was edited during the run" in finish(start("run", *words)).err


def test_a_module_that_the_host_imported_before_an_edit_is_refused(suite, lab, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    trivial(body="import mylab.front")
    import_module("mylab.front")
    lab.write_text("SIGN = -1")
    with pytest.raises(zsre_bench.UserError, match=r"back\.py was edited after this program"):
        zsre_bench.run("trivial", m=5, suite=suite, plugins="plugins")


def test_a_built_in_keeps_its_version_through_a_comment_but_not_through_an_untested_edit():
    plugin = discover()["cosine"]
    commented = replace(plugin, content=plugin.content + b"# a comment\n")
    edited = replace(plugin, content=plugin.content.replace(b"return ", b"return -"))
    assert [load(each).version for each in (plugin, commented, edited)] == [1, 1, None]


def test_only_code_counts():
    def of(source):
        return syntax_hash(ast.parse(source))

    assert of("def f():\n 'Says.'\n return f'{a:>{b}}'") == of('def f(): return f"{a:>{b}}"  # so')
    assert (
        len({of(f"a = {x}") for x in ("0", "0.0", "False", "None", "''", "'0'", "[]", "()")}) == 8
    )


def test_a_hash_outlasts_the_python_that_made_it():
    """This one is from Python 3.11. Saved models and records hold such hashes."""
    assert (
        syntax_hash(ast.parse("import a\nfrom b import c\ndef f(): return c")) == "1b69e43c68d7352c"
    )
    assert syntax_hash(ast.parse("lazy import a")) != syntax_hash(ast.parse("import a"))


def test_a_lazy_import_counts_and_may_serve_only_an_annotation(suite, lab):
    path = trivial()
    edit_text(path, "import torch", "import torch\nlazy from mylab.front import SIGN")
    edit_text(path, "return features", "return SIGN * features")
    edit_text(path, "examples, relations):", "examples: KnownToTypeCheckers, relations):")
    [first] = zsre_bench.run("trivial", m=5, suite=suite, plugins="plugins")
    lab.write_text("SIGN = -1")
    [second] = zsre_bench.run("trivial", m=5, suite=suite, plugins="plugins")
    assert first.predictions != second.predictions
