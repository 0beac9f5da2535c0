"""Harder tests of a cell's trained model, one module each. See docs/protocol.md."""

from collections.abc import Iterable

from zsre_bench.errors import unknown
from zsre_bench.tracks.direction import Direction
from zsre_bench.tracks.extraction import Extraction
from zsre_bench.tracks.few_shot import FewShot
from zsre_bench.tracks.generalized import Generalized
from zsre_bench.tracks.rejection import Rejection
from zsre_bench.tracks.skewed import Skewed
from zsre_bench.tracks.track import Track
from zsre_bench.tracks.transfer import Transfer

TRACKS: dict[str, Track] = {
    "generalized": Generalized(),
    "rejection": Rejection(),
    "transfer": Transfer(),
    "direction": Direction(),
    "extraction": Extraction(),
    "few-shot": FewShot(),
    "skewed": Skewed(),
}
#: A transductive method takes it unasked, and its table shows the figure.
SKEWED = "skewed"


def track_names(names: Iterable[str]) -> list[str]:
    for name in (wanted := set(names)) - TRACKS.keys():
        raise unknown("track", name, TRACKS)
    return [name for name in TRACKS if name in wanted]
