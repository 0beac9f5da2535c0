import site
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from support import REPOSITORY


def call(*words):
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


@pytest.mark.system
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_runs_when_installed_outside_the_checkout(source):
    pip = [sys.executable, "-m", "pip"]
    requirement = f"git+{REPOSITORY.as_uri()}"
    if source == "wheel":
        call(*pip, "wheel", "--no-deps", "--wheel-dir", "dist", REPOSITORY)
        [requirement] = Path("dist").glob("*.whl")
    venv.create("env", symlinks=True)
    python = Path("env/bin/python").absolute()
    call(*pip, "--python", python, "install", "--no-deps", requirement)
    packages = Path(call(python, "-c", "import site; print(site.getsitepackages()[0])"))
    assert {path.name.partition("-")[0] for path in packages.iterdir()} == {"zsre_bench"}
    # The dependencies are borrowed. A plain path does not bring the editable install along.
    (packages / "borrowed.pth").write_text(site.getsitepackages()[0])

    assert call(python, "-c", "import zsre_bench; print(zsre_bench.__file__)").startswith(
        str(packages)
    )
    output = call(
        "env/bin/zsre-bench", "run", "--methods", "alignre,ceda", "--m", "5", "--suite", "demo"
    )
    assert output.count(": F1 ") == 2
