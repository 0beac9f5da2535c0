"""Where the bundled files and the user's cache are."""

import os
from pathlib import Path

from platformdirs import user_cache_path

_PACKAGE = Path(__file__).resolve().parent
# A wheel holds these folders inside the package; a checkout holds them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "benchmarks").is_dir() else _PACKAGE.parent

PLUGINS = _ROOT / "plugins"
BENCHMARKS = _ROOT / "benchmarks"


def cache_dir() -> Path:
    return Path(os.environ.get("ZSRE_BENCH_CACHE") or user_cache_path("zsre-bench"))
