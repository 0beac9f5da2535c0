"""Fetching a dataset's public files into the user's cache, verified."""

import hashlib
import os
from http.client import HTTPException, IncompleteRead
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import urlopen

from zsre_bench.atomic import replacing
from zsre_bench.config import Model
from zsre_bench.errors import UserError
from zsre_bench.locations import cache_dir

_HOST = "https://raw.githubusercontent.com"
_TIMEOUT_SECONDS = 60
_ATTEMPTS = 5
_LONGEST_WAIT = 60
_WAYS_ON = (
    "Try again, point --data-dir at a folder that holds the dataset, "
    "or use --suite demo, which needs no dataset download."
)


class RemoteFile(Model):
    """A file of a GitHub repository at one commit; `blob` is its git object id."""

    repository: str
    commit: str
    path: str
    blob: str

    @property
    def local_path(self) -> Path:
        return cache_dir() / "downloads" / self.blob / Path(self.path).name

    @property
    def url(self) -> str:
        host = os.environ.get("ZSRE_BENCH_MIRROR") or _HOST
        return f"{host.rstrip('/')}/{self.repository}/{self.commit}/{self.path}"


def fetch(file: RemoteFile) -> Path:
    """The verified local copy, downloaded first if it is absent or damaged."""
    path = file.local_path
    if path.is_file() and blob_id(path.read_bytes()) == file.blob:
        return path
    try:
        content = _get(file.url)
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(f"Could not download {file.url}: {error}. {_WAYS_ON}") from error
    if blob_id(content) != file.blob:
        raise UserError(f"The download of {file.url} is corrupt (wrong checksum). {_WAYS_ON}")
    with replacing(path) as scratch:
        scratch.write_bytes(content)
    return path


def _get(url: str) -> bytes:
    from tenacity import Retrying, retry_if_exception, stop_after_attempt

    def once() -> bytes:
        with urlopen(url, timeout=_TIMEOUT_SECONDS) as response:
            content: bytes = response.read()
        return content

    retrying = Retrying(
        retry=retry_if_exception(_may_pass),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=lambda state: _pause(
            state.outcome and state.outcome.exception(), state.attempt_number
        ),
        reraise=True,
    )
    return retrying(once)


def _may_pass(error: BaseException) -> bool:
    """A busy server or a broken transfer. A missing file or no network is told at once."""
    if isinstance(error, HTTPError):
        return error.code in (408, 429, 500, 502, 503, 504)
    cause = error.reason if isinstance(error, URLError) else error
    return isinstance(cause, TimeoutError | ConnectionResetError | IncompleteRead)


def _pause(error: object, attempt: int) -> float:
    asked = error.headers.get("Retry-After", "") if isinstance(error, HTTPError) else ""
    return float(min(int(asked) if asked.isdecimal() else 2 ** (attempt - 1), _LONGEST_WAIT))


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
