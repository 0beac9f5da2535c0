import sys
from importlib import import_module
from pathlib import Path

import pytest
from support import TRIVIAL, record_files, trivial

import zsre_bench

SOUND = TRIVIAL.replace("BODY", "pass")
FAULTS = {
    "syntax": (SOUND.replace("def loss(self, step):", "def loss(self, step)"), 24, "syntax error"),
    "missing": (SOUND.replace("import torch", "import torchh"), 4, "'torchh', which is not"),
    "misspelt": (SOUND.replace("def loss", "def los"), 24, "Did you mean 'loss'"),
}
DEEPER = {
    "undecorated": (
        SOUND.replace("@hookimpl\n    def loss", "\n    def loss"),
        24,
        "lacks @hookimpl",
    ),
    "argument": (SOUND.replace("loss(self, step)", "loss(self, steps)"), 24, "argument 'steps'"),
    "name": (SOUND.replace("Stage, hookimpl", "Stag, hookimpl"), 5, "ImportError"),
    "exits": (SOUND.replace("import torch", "raise SystemExit"), 4, "SystemExit"),
    "wrapper": (
        SOUND.replace("@hookimpl\n    def loss", "@hookimpl(wrapper=True)\n    def loss"),
        24,
        "a `yield`",
    ),
    "untyped": (SOUND.replace("rate: float", "rate"), 8, "`rate` must be"),
    "empty": ("", 1, "one subclass of Method or Part"),
}


def test_list_names_each_broken_plugin_and_shows_the_rest(cli, write):
    trivial()
    write("plugins/alignre.py", SOUND)
    for name, (source, *_) in FAULTS.items():
        write(f"plugins/{name}.py", source)
    result = cli("list", "--plugins", "plugins")
    assert result.code == 0
    assert "Learns how much" in result.out
    assert "AlignRE (Li" in result.out
    assert "alignre.py, line 1: the name 'alignre' is taken" in result.err
    for name, (_, line, cause) in FAULTS.items():
        [message] = [text for text in result.err.splitlines() if f"{name}.py, line {line}:" in text]
        assert cause in message


@pytest.mark.parametrize("name", [*FAULTS, *DEEPER])
def test_a_broken_plugin_is_named_and_other_methods_still_run(write, suite, name):
    source, line, cause = (FAULTS | DEEPER)[name]
    trivial()
    write(f"plugins/{name}.py", source)
    with pytest.raises(zsre_bench.UserError, match=f"{name}.py, line {line}: .*{cause}"):
        zsre_bench.run([name, "trivial"], m=2, suite=suite, plugins="plugins")
    assert len(record_files()) == 1


def test_an_installed_package_offers_a_plugin_through_its_entry_point(
    cli, write, suite, monkeypatch
):
    write("site/lab/__init__.py", "open('imported', 'w').close()")
    write("site/lab/settings.py", "")
    write(
        "site/lab/method.py", SOUND.replace("import torch", "import torch\nfrom . import settings")
    )
    write("site/lab-1.dist-info/METADATA", "Name: lab\nVersion: 1\n")
    write(
        "site/lab-1.dist-info/entry_points.txt",
        "[zsre_bench.plugins]\nours = lab.method\ngone = x.y",
    )
    monkeypatch.syspath_prepend(Path("site").resolve())
    listed = cli("list")
    assert "ours" in listed.out
    assert "'gone': there is no module x.y" in listed.err
    assert not Path("imported").exists()
    theirs = import_module("lab.method")
    [first] = zsre_bench.run("ours", m=2, suite=suite)
    assert (first.method, sys.modules["lab.method"]) == ("ours", theirs)
    write("site/lab/settings.py", "RATE = 2")
    assert zsre_bench.run("ours", m=2, suite=suite)[0].key != first.key
