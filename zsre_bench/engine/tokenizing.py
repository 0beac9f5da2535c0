"""From pieces of text to token ids, each with the positions that it belongs to."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count, groupby
from typing import TYPE_CHECKING, get_args

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from zsre_bench.engine.template import FLAG, Integers, Keep, Pieces, Position, Slot
from zsre_bench.errors import UserError, unknown

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase

Flags = NDArray[np.bool_]

_WORDS_IN_A_LINE = 256  # a call costs more than a word, and lines are tokenised in parallel
_MOST_REMEMBERED = 200_000  # about 30 MB of words


@dataclass(frozen=True)
class Tokens:
    """Inputs end to end. `ids` and `flags` are by token, and the others by input."""

    ids: Integers
    flags: Integers
    lengths: Integers
    shortened: Flags

    @property
    def starts(self) -> Integers:
        return starts_of(self.lengths)

    def at(self, *positions: str) -> Flags:
        """Whether each token is in any of those positions."""
        if strange := set(positions) - FLAG.keys():
            raise unknown("position", strange.pop(), get_args(Position))
        return (self.flags & sum(FLAG[name] for name in set(positions))).astype(bool)


def starts_of(counts: Integers) -> Integers:
    starts: Integers = counts.cumsum() - counts
    return starts


def runs(starts: Integers, counts: Integers) -> Integers:
    """The ranges with those starts and lengths, one after another."""
    numbers: Integers = np.repeat(starts - starts_of(counts), counts)
    numbers += np.arange(len(numbers))
    return numbers


class PieceTokenizer:
    """Each distinct word or field is tokenised once and apart, so no text can move a marker."""

    def __init__(self, tokenizer: "PreTrainedTokenizerBase", max_length: int) -> None:
        self.max_length = max_length
        self._known: dict[str | Slot, tuple[int, ...]] = {}
        self._backend = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._backend.no_padding()
        self._backend.no_truncation()
        self._backend.encode_special_tokens = True  # a "[MASK]" in a sentence stays text

        # Learn this model's frame, such as [CLS] a [SEP] b [SEP], from an example.
        pair = self._backend.encode("a", "b")
        parts = groupby(zip(pair.ids, pair.sequence_ids, strict=True), key=lambda item: item[1])
        frame = [[token for token, _ in part] for segment, part in parts if segment is None]
        if len(frame) != 3:
            raise UserError("An encoder must frame its input as BERT does: [CLS] a [SEP] b [SEP].")
        self._slots = dict(zip((Slot.OPENING, Slot.SEPARATOR, Slot.CLOSING), frame, strict=True))
        if tokenizer.mask_token_id is not None:
            self._slots[Slot.MASK] = [tokenizer.mask_token_id]
        self._flags_kept = -1 if any(pair.type_ids) else ~FLAG["second"]

        bare, spaced = self._each(["a", " a"])
        self._sees_spaces = bare != spaced
        splitter = self._backend.pre_tokenizer
        self._splits_at_spaces = bool(
            splitter
            and len(splitter.pre_tokenize_str("a b")) > 1
            and not any(" " in token.strip() for token in tokenizer.get_added_vocab())
        )

    def __call__(self, pieces: Pieces, remember: bool = False) -> Tokens:
        """Training has its words remembered. Prediction must not: it is timed on repeated text."""
        starts, counts, flags, keep = pieces.table()
        numbers: dict[str | Slot, int] = defaultdict(count().__next__)
        texts = np.fromiter(map(numbers.__getitem__, pieces.texts), np.int64, len(pieces.texts))
        texts = texts[runs(starts.ravel(), counts.ravel())]
        distinct = list(numbers)
        unspaced: list[str | Slot] = []
        if self._sees_spaces:  # so the text that follows an input's opening is another word
            firsts = starts_of(counts.sum(1)) + 1
            leading, which = np.unique(texts[firsts], return_inverse=True)
            unspaced, texts[firsts] = [distinct[n] for n in leading], len(distinct) + which
        pool, first_tokens, sizes = (self._recalled if remember else self._pool)(distinct, unspaced)

        ids = pool[runs(first_tokens[texts], sizes[texts])]
        before = np.concatenate([[0], sizes[texts].cumsum()])[counts.cumsum()]
        lengths = np.diff(before, prepend=0).reshape(counts.shape)
        shortened = lengths.sum(1) > self.max_length
        if shortened.any():
            kept, lengths = self._shorten(lengths, keep, shortened)
            ids = ids[kept]
        flags = np.repeat(flags & self._flags_kept, lengths.ravel())
        return Tokens(ids, flags, lengths.sum(1), shortened)

    def _recalled(
        self, spaced: Sequence[str | Slot], unspaced: Sequence[str | Slot]
    ) -> tuple[Integers, Integers, Integers]:
        """As `_pool`, which is asked only for the texts that are new."""
        known = self._known
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        if new := [text for text in spaced if text not in known]:
            ids, starts, counts = (each.tolist() for each in self._pool(new, []))
            for text, start, size in zip(new, starts, counts, strict=True):
                known[text] = tuple(ids[start : start + size])
        each = [*map(known.__getitem__, spaced), *self._each(unspaced)]
        sizes = np.fromiter(map(len, each), np.int64)
        return np.fromiter(chain.from_iterable(each), np.int64), starts_of(sizes), sizes

    def _pool(
        self, spaced: Sequence[str | Slot], unspaced: Sequence[str | Slot]
    ) -> tuple[Integers, Integers, Integers]:
        """The ids of all those texts, and each one's start and length among them."""
        is_word = [
            self._splits_at_spaces and isinstance(t, str) and t.isprintable() and " " not in t != ""
            for t in spaced
        ]
        words = [str(text) for text, word in zip(spaced, is_word, strict=True) if word]
        others = [
            f" {text}" if isinstance(text, str) else text
            for text, word in zip(spaced, is_word, strict=True)
            if not word
        ]
        each = self._each([*others, *unspaced])
        ids, sizes = self._words(words)
        sizes = np.concatenate([sizes, np.fromiter(map(len, each), np.int64)])
        pool = np.concatenate([ids, np.fromiter(chain.from_iterable(each), np.int64)])
        place = np.argsort(~np.array(is_word + [False] * len(unspaced)), stable=True).argsort()
        return pool, starts_of(sizes)[place], sizes[place]

    def _words(self, words: list[str]) -> tuple[Integers, Integers]:
        """All their ids, and how many each has. A token belongs to the word in which it ends."""
        starts = range(0, len(words), _WORDS_IN_A_LINE)
        lines = [" " + " ".join(words[n : n + _WORDS_IN_A_LINE]) for n in starts]
        encodings = self._backend.encode_batch(lines, add_special_tokens=False)
        ids = np.fromiter(chain.from_iterable(each.ids for each in encodings), np.int64)
        ends = np.array([end for each in encodings for _, end in each.offsets], np.int64)
        line_starts = starts_of(np.fromiter(map(len, lines), np.int64))
        ends += np.repeat(line_starts, np.fromiter(map(len, encodings), np.int64))
        word_ends = (np.fromiter(map(len, words), np.int64) + 1).cumsum()
        return ids, np.bincount(word_ends.searchsorted(ends), minlength=len(words))

    def _each(self, texts: Sequence[str | Slot]) -> list[list[int]]:
        if Slot.MASK in texts and Slot.MASK not in self._slots:
            raise UserError("The template has a [MASK], but the encoder has no mask token.")
        plain = [text for text in texts if isinstance(text, str)]
        encodings = iter(self._backend.encode_batch_fast(plain, add_special_tokens=False))
        return [next(encodings).ids if isinstance(t, str) else self._slots[t] for t in texts]

    def _shorten(self, lengths: Integers, keep: Integers, long: Flags) -> tuple[Integers, Integers]:
        """Cut the longest pieces to one length, so that entities, markers and prompt all survive.

        The result is the tokens that stay, and the pieces' new lengths.
        """
        cut = lengths.copy()
        for row in np.flatnonzero(long):
            cut[row] = self._cut(lengths[row], keep[row])
        front = np.select([keep == Keep.END, keep == Keep.ENDS], [0, cut // 2], cut).ravel()
        back, ends = cut.ravel() - front, lengths.cumsum()
        starts = np.stack([ends - lengths.ravel(), ends - back], 1)
        return runs(starts.ravel(), np.stack([front, back], 1).ravel()), cut

    def _cut(self, lengths: Integers, keep: Integers) -> Integers:
        def cut_to(limit: int) -> Integers:
            return np.where(keep == Keep.ALL, lengths, lengths.clip(max=limit))

        room = self.max_length
        limit = bisect_right(range(1, room), room, key=lambda limit: int(cut_to(limit).sum()))
        if limit == 0:
            raise UserError(f"The template alone is longer than the encoder's {room} tokens.")
        return cut_to(limit)
