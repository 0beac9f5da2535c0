"""A folder of records, which several runs may write at once."""

import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from pydantic import ValidationError

from zsre_bench.atomic import write_text
from zsre_bench.config import explain, has_other_format
from zsre_bench.records.schema import Record

_LARGEST_RECORD = 2**24  # bytes; a record of a million test rows is a tenth of this
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def work(self) -> Path:
        """Locks and checkpoints. It is safe to delete when nothing is running."""
        return self.root / ".work"

    def records(self) -> list[Record]:
        """Every record here. Any other JSON file is named in a warning and skipped."""
        records = []
        for path in self._files(".json"):
            try:
                records.append(_read(path))
            except ValueError as error:
                _log.warning("Skipped %s: %s.", path, error)
        return records

    def find(self, key: str) -> Record | None:
        """What `save` wrote for this key, perhaps in another process or under other names."""
        found = []
        for path in self._files(f"-{key}.json"):
            with suppress(ValueError):
                found.append(_read(path))
        return reduce(Record.with_tracks_of, found) if found else None

    def save(self, record: Record) -> Path:
        folder = self.root / "records" / file_name(record.suite) / file_name(record.dataset)
        path = folder / f"{record_name(record)}.json"
        text = record.model_dump_json(indent=1) + "\n"
        if not (path.is_file() and path.read_bytes() == text.encode()):
            write_text(path, text)
        return path

    def _files(self, ending: str) -> list[Path]:
        paths = []
        for folder, inner, names in os.walk(self.root):
            inner[:] = [name for name in inner if not name.startswith(".")]
            paths += [
                Path(folder, n) for n in names if n.endswith(ending) and not n.startswith(".")
            ]
        return sorted(paths)


def record_name(r: Record) -> str:
    return f"{file_name(r.method)}-m{r.m}-split{r.split}-seed{r.seed}-{r.key}"


def file_name(text: str) -> str:
    """Something recognisable that is safe on every file system."""
    return re.sub(r"[^A-Za-z0-9_+-]+", "_", text).strip("_")[:60] or "_"


def _read(path: Path) -> Record:
    try:
        if path.stat().st_size > _LARGEST_RECORD:
            raise ValueError("it is too large to be a record")
        return Record.model_validate_json(path.read_bytes())
    except OSError as error:
        raise ValueError(error.strerror) from error
    except ValidationError as error:
        if has_other_format(error):
            raise ValueError("its format is newer than this zsre-bench; upgrade") from error
        raise ValueError(f"it is not a whole record ({explain(error)})") from error
