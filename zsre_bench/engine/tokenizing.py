"""From pieces of text to token ids and the positions that a plugin reads."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING

from tokenizers import Tokenizer

from zsre_bench.engine.template import Piece, Position
from zsre_bench.errors import UserError

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


@dataclass(frozen=True, slots=True)
class Tokens:
    """One input. Segment ids are 0 for the first `first_length` tokens, and then 1."""

    ids: list[int]
    first_length: int
    positions: dict[Position, Sequence[int]]
    shortened: bool


class PieceTokenizer:
    def __init__(self, tokenizer: "PreTrainedTokenizerBase", max_length: int) -> None:
        self.max_length = max_length
        self._mask_id: int | None = tokenizer.mask_token_id
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = True  # a "[MASK]" in a sentence stays text
        self._remembered: dict[str, list[int]] = {}

        # Learn this model's frame, such as [CLS] a [SEP] b [SEP], from an example.
        pair = self._backend.encode("a", "b")
        runs = groupby(zip(pair.ids, pair.sequence_ids, strict=True), key=lambda item: item[1])
        frame = [[token for token, _ in run] for segment, run in runs if segment is None]
        if len(frame) != 3:
            raise UserError("An encoder must frame its input as BERT does: [CLS] a [SEP] b [SEP].")
        self._opening, self._separator, self._closing = frame
        self._has_segments = any(pair.type_ids)

    def __call__(self, inputs: Sequence[Sequence[Piece]], *, remember: bool) -> list[Tokens]:
        """Tokenise each distinct text once; with `remember`, once over all such calls."""
        known = self._remembered if remember else {}
        # Pieces are joined by spaces, which byte-level tokenisers treat as part of the next word.
        texts = [[f" {p.text}" if n else p.text for n, p in enumerate(row)] for row in inputs]
        new = list({text for row in texts for text in row if text not in known})
        encodings = self._backend.encode_batch_fast(new, add_special_tokens=False)
        known.update(zip(new, (encoding.ids for encoding in encodings), strict=True))
        return [
            self._assemble(pieces, [known[text] for text in row])
            for pieces, row in zip(inputs, texts, strict=True)
        ]

    def _assemble(self, pieces: Sequence[Piece], parts: list[list[int]]) -> Tokens:
        for number, piece in enumerate(pieces):
            if piece.is_slot:
                parts[number] = self._slot(piece.text)
        room = self.max_length - len(self._opening) - len(self._closing)
        shortened = sum(map(len, parts)) > room
        if shortened:
            parts = _shorten(pieces, parts, room)

        ids = list(self._opening)
        first_length = None
        positions: defaultdict[Position, list[int]] = defaultdict(list)
        for piece, part in zip(pieces, parts, strict=True):
            for name in piece.positions:
                positions[name] += range(len(ids), len(ids) + len(part))
            ids += part
            if part is self._separator and self._has_segments:
                first_length = len(ids)
        ids += self._closing
        return Tokens(
            ids,
            first_length or len(ids),
            {"cls": (0,), "all": range(len(ids)), **positions},
            shortened,
        )

    def _slot(self, name: str) -> list[int]:
        if name == "[SEP]":
            return self._separator
        if self._mask_id is None:
            raise UserError("The template has a [MASK], but the encoder has no mask token.")
        return [self._mask_id]


def _shorten(pieces: Sequence[Piece], parts: list[list[int]], room: int) -> list[list[int]]:
    """Cut the longest pieces to one length, so that entities, markers and prompt all survive."""

    def cut_to(limit: int) -> list[list[int]]:
        return [_cut(piece, part, limit) for piece, part in zip(pieces, parts, strict=True)]

    limit = bisect_right(range(1, room), room, key=lambda limit: sum(map(len, cut_to(limit))))
    if limit == 0:
        raise UserError(f"The template alone is longer than the encoder's {room} tokens.")
    return cut_to(limit)


def _cut(piece: Piece, ids: list[int], limit: int) -> list[int]:
    if len(ids) <= limit or piece.keep == "all":
        return ids
    front = {"start": limit, "end": 0, "ends": limit // 2}[piece.keep]
    return ids[:front] + ids[len(ids) - (limit - front) :]
