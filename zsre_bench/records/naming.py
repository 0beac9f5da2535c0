"""How a leaderboard row is named."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import JsonValue

from zsre_bench.hashing import digest, mark_of


def row_name(method: str, changes: Mapping[str, JsonValue]) -> str:
    """Such as `ceda+mean (temperature=0.05, simcse.dropout=0.3)`."""
    own = method.replace("-", "+").partition("+")[0] + "."
    texts = []
    for key, value in sorted(changes.items()):
        # Two paths can end alike, and must not share a row.
        mark = "" if without_paths(value) == value else mark_of(digest(value))
        texts.append(f"{key.removeprefix(own)}={setting_text(value)}{mark}")
    return f"{method} ({', '.join(texts)})" if texts else method


def setting_text(value: JsonValue) -> str:
    """A value as `--set` reads it."""
    value = without_paths(value)
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))


def without_paths(value: JsonValue) -> JsonValue:
    """Records get published, so a path keeps only its last part."""
    if isinstance(value, list):
        return [without_paths(item) for item in value]
    if isinstance(value, dict):
        return {name: without_paths(item) for name, item in value.items()}
    if isinstance(value, str) and _is_path(value):
        return Path(value).name or value
    return value


def _is_path(text: str) -> bool:
    """A relative path looks like a hub model's name, so it must also exist."""
    is_relative = len(Path(text).parts) > 1 and os.path.exists(text)  # noqa: PTH110
    return is_relative or Path(text).is_absolute() or text.startswith("~/")
