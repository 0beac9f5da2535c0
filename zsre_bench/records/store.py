"""A folder of records, which several runs may write at once."""

import logging
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from pydantic import ValidationError

from zsre_bench.atomic import write_text
from zsre_bench.config import explain, has_other_format
from zsre_bench.records.audit import discrepancy
from zsre_bench.records.migration import from_format_1
from zsre_bench.records.schema import Record

_LARGEST_RECORD = 2**24  # bytes; a record of a million test rows is a tenth of this
_log = logging.getLogger(__name__)


class UnsoundRecordError(ValueError):
    """A whole record, whose figures do not follow from its predictions."""


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def work(self) -> Path:
        """Locks and checkpoints. It is safe to delete when nothing is running."""
        return self.root / ".work"

    def records(self) -> list[Record]:
        """Every sound record here. Any other JSON file is named in a warning and skipped."""
        return self.read()[0]

    def read(self) -> tuple[list[Record], list[Path]]:
        """The sound records, and the files of those that disagree with their own predictions."""
        records, unsound = [], []
        for path in self._files(".json"):
            try:
                records.append(read_record(path))
            except ValueError as error:
                _log.warning("Left out %s: %s.", path, error)
                unsound += [path] if isinstance(error, UnsoundRecordError) else []
        return records, unsound

    def find(self, key: str) -> Record | None:
        """What `save` wrote for this key, perhaps in another process or under other names."""
        found = []
        for path in self._files(f"-{key}.json"):
            with suppress(ValueError):
                found.append(read_record(path))
        return merge(found) if found else None

    def saved_as(self, record: Record) -> Record | None:
        """What lies now where `save` would put this record."""
        with suppress(ValueError):
            return read_record(self._path(record))
        return None

    def save(self, record: Record) -> Path:
        path = self._path(record)
        text = record.model_dump_json(indent=1) + "\n"
        is_new = not path.is_file()
        if is_new or path.read_bytes() != text.encode():
            write_text(path, text)
        # Format 1 had other keys, so the record may also lie here under another name.
        for older in path.parent.glob(path.name.replace(record.key, "*")) if is_new else ():
            with suppress(ValueError, FileNotFoundError):
                twin = read_record(older)
                if older != path and (twin.key, twin.method) == (record.key, record.method):
                    older.unlink()
        return path

    def take_in(self, records: Iterable[Record]) -> None:
        """Keep copies of another folder's records. Of two results for a cell, the newer stays."""
        own = {_place(record): record for record in self.records()}
        for record in records:
            place = _place(record)
            own[place] = merge([own[place], record]) if place in own else record
            self.save(own[place])

    def _path(self, record: Record) -> Path:
        folder = self.root / "records" / file_name(record.suite) / file_name(record.dataset)
        return folder / f"{record_name(record)}.json"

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


def merge(records: Iterable[Record]) -> Record:
    """The newest of several records with one key, with what the others add to it."""
    return reduce(Record.joined, sorted(records, key=lambda r: r.created, reverse=True))


def read_record(path: Path) -> Record:
    """In today's format. Raises a `ValueError` that gives the cause."""
    try:
        if path.stat().st_size > _LARGEST_RECORD:
            raise ValueError("it is too large to be a record")
        record = Record.model_validate_json(path.read_bytes())
    except OSError as error:
        raise ValueError(error.strerror) from error
    except ValidationError as error:
        if has_other_format(error):
            raise ValueError("its format is newer than this zsre-bench; upgrade") from error
        raise ValueError(f"it is not a whole record ({explain(error)})") from error
    if cause := discrepancy(record):
        raise UnsoundRecordError(cause)
    return from_format_1(record) if record.format_version == 1 else record


def _place(record: Record) -> tuple[str, ...]:
    return record.suite, record.dataset, record.method, record.key
