"""Where the bundled files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

from zsre_bench.errors import unknown

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "benchmarks").is_dir() else _PACKAGE.parent

PLUGINS = _ROOT / "plugins"
BENCHMARKS = _ROOT / "benchmarks"


def bundled_names(kind: str) -> list[str]:
    """The suites, ablations or datasets that `benchmarks/` defines; `kind` is the singular."""
    return sorted(path.stem for path in (BENCHMARKS / f"{kind}s").glob("*.yaml"))


def find_yaml(kind: str, name: str) -> Path:
    """A bundled file by its name, or a user's by its path."""
    names = bundled_names(kind)
    path = BENCHMARKS / f"{kind}s" / f"{name}.yaml" if name in names else Path(name)
    if not path.is_file():
        raise unknown(kind, name, names)
    return path


def cache_dir() -> Path:
    return Path(os.environ.get("ZSRE_BENCH_CACHE") or user_cache_path("zsre-bench"))
