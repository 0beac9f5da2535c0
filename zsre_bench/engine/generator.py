"""A language model, causal or encoder-decoder, that scores and samples text."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from zsre_bench.engine.backbone import Network
from zsre_bench.engine.batching import round_up
from zsre_bench.engine.device import Device
from zsre_bench.engine.hub import ModelFiles
from zsre_bench.engine.shortcuts import expect_narrowed
from zsre_bench.errors import UserError

Ids = list[int]

_TOP_K = 50
_LENGTH_MULTIPLE = 8  # so that few shapes occur
_MOST_ROWS = 256
_SOFTMAX_ROWS = 16
_SHARING = 4  # a prediction reads most tokens once for many rows, so a pass holds more rows


class Generator(Network):
    def __init__(self, files: ModelFiles, device: Device) -> None:
        from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

        with files.loading():
            config = AutoConfig.from_pretrained(files.path, trust_remote_code=False)
        self.is_causal = not config.is_encoder_decoder
        auto_class = AutoModelForCausalLM if self.is_causal else AutoModelForSeq2SeqLM
        if device.precision == "fp16" and "t5" in config.model_type:  # its activations overflow
            device = replace(device, precision="fp32")
        super().__init__(files, device, auto_class)
        self._end: int = self.tokenizer.eos_token_id
        self._padding: int = self.tokenizer.pad_token_id or 0

    def log_likelihood(
        self, prompts: Sequence[str], texts: Sequence[str], forced: Sequence[str] | None = None
    ) -> tuple[Tensor, Tensor]:
        """For each prompt, the log-probability of its whole text, and the text's count of tokens.

        `forced` is the start of each answer, which is given and not scored.
        """
        sources = self._prompt_ids(prompts, self.max_length // 2)
        given = self._ids(forced or [""] * len(texts), self.max_length // 4)
        answers = self._ids([f" {text}" for text in texts], self.max_length // 4 - 2)
        answers = [[*ids, self._end] for ids in answers]
        extra = max(map(len, given)) + max(map(len, answers))
        room = self.limits.tokens * (1 if self.learning else _SHARING)
        # Rows with equally long beginnings go together, since only the shortest's is shared.
        keys = [
            (0 if self.learning else len(g), len(s), s) for g, s in zip(given, sources, strict=True)
        ]
        order, sums = [], []
        for rows in _batches(keys, [len(source) + extra for source in sources], room):
            order += rows
            sums.append(
                self._score(*([part[n] for n in rows] for part in (sources, given, answers)))
            )
        rank = self.device.tensor(torch.tensor(order).argsort())
        return torch.cat(sums).index_select(0, rank), self.device.tensor(list(map(len, answers)))

    @torch.no_grad()
    def sample(
        self,
        prompts: Sequence[str],
        seeds: Sequence[int],
        *,
        max_tokens: int,
        temperature: float = 1.0,
        as_chat: bool = False,
    ) -> list[str]:
        """A top-50 sample for each prompt, decided by its own seed and not by its companions."""
        from transformers import GenerationConfig

        if not prompts:
            return []
        if not 0 < max_tokens <= self.max_length // 2:
            raise UserError(f"{self.files.name} can write 1 to {self.max_length // 2} tokens here.")
        sources = self._prompt_ids(prompts, self.max_length - max_tokens, as_chat=as_chat)
        replies = [""] * len(prompts)
        lengths = list(map(len, sources))
        for rows in _batches(list(zip(lengths, sources, strict=True)), lengths, self.limits.tokens):
            ids, mask = self._pad([sources[n] for n in rows], left=self.is_causal)
            streams = [random.Random(seeds[n]) for n in rows]

            def choose(_: Tensor, logits: Tensor, streams: list[random.Random] = streams) -> Tensor:
                best = logits.topk(min(_TOP_K, logits.shape[1]))
                bounds = (best.values / temperature).softmax(1).cumsum(1)[:, :-1]
                draws = self.device.tensor([[stream.random()] for stream in streams])
                token = best.indices.gather(1, (bounds < draws).sum(1, keepdim=True))
                return torch.full_like(logits, -torch.inf).scatter(1, token, 0)

            settings = GenerationConfig(
                max_new_tokens=max_tokens, do_sample=False, num_beams=1, pad_token_id=self._padding
            )
            with self.running() as model:
                output = model.generate(
                    ids, settings, attention_mask=mask, logits_processor=[choose]
                )
            for n, new in zip(
                rows, output[:, ids.shape[1] if self.is_causal else 1 :], strict=True
            ):
                tokens = [*new.tolist(), self._end]
                text = self.tokenizer.decode(tokens[: tokens.index(self._end)], True)
                replies[n] = text.strip()
        return replies

    def _score(self, sources: list[Ids], given: list[Ids], answers: list[Ids]) -> Tensor:
        start = None if self.is_causal else [self.model.config.decoder_start_token_id]
        known = [(start or source) + more for source, more in zip(sources, given, strict=True)]
        shared = 0 if self.learning else min(map(len, known)) - 1
        whole, _ = self._pad([a + b[:-1] for a, b in zip(known, answers, strict=True)])
        ids = whole[:, shared:].contiguous()
        scored = [
            (row, row * ids.shape[1] + len(known[row]) - shared - 1 + place, token)
            for row, answer in enumerate(answers)
            for place, token in enumerate(answer)
        ]
        filler = round_up(len(scored), self.limits.multiple) - len(scored)
        rows, places, tokens = self.device.tensor(scored + [(0, 0, -100)] * filler).T

        with self.running() as model:
            context = self._read_once(model, sources, [row[:shared] for row in known])
            logits = self._decode(model, ids, places, **context, use_cache=shared > 0).logits
        # A CPU is faster on slices that stay in its cache.
        size = _SOFTMAX_ROWS if self.device.kind == "cpu" else len(tokens)
        slices = zip(logits.split(size), tokens.split(size), strict=True)
        losses = torch.cat([cross_entropy(a.float(), b, reduction="none") for a, b in slices])
        return losses.new_zeros(len(answers)).index_add(0, rows, -losses)

    def _read_once(self, model: Any, sources: list[Ids], beginnings: list[Ids]) -> dict[str, Any]:
        """A prompt and a beginning that many answers follow pass through the model once."""
        from transformers import Cache

        pairs = list(zip(map(tuple, sources), map(tuple, beginnings), strict=True))
        distinct = {pair: n for n, pair in enumerate(dict.fromkeys(pairs))}
        index = self.device.tensor([distinct[pair] for pair in pairs])
        once: dict[str, Any] = {}
        each: dict[str, Any] = {}
        if not self.is_causal:
            ids, mask = self._pad([source for source, _ in distinct])
            states = model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
            once = {"encoder_outputs": (states,), "attention_mask": mask}
            each = {
                "encoder_outputs": (states.index_select(0, index),),
                "attention_mask": mask[index],
            }
        if beginnings[0]:
            ids = self.device.tensor([beginning for _, beginning in distinct])
            output = self._decode(model, ids, index[:1], **once, use_cache=True)
            # Versions of transformers name the cache differently, but take it as they give it.
            [name] = [name for name, value in output.items() if isinstance(value, Cache)]
            output[name].reorder_cache(index)
            each[name] = output[name]
        return each

    def _decode(self, model: Any, ids: Tensor, places: Tensor, **inputs: Any) -> Any:
        """Padding comes last, where no token sees it, so it needs no mask."""
        # The vocabulary-wide last layer is the dearest, so it sees only the scored places.
        narrowing = model.get_output_embeddings().register_forward_pre_hook(
            lambda _, states: states[0].flatten(0, 1).index_select(0, places)
        )
        with narrowing:
            output = model(
                **{"input_ids" if self.is_causal else "decoder_input_ids": ids}, **inputs
            )
        expect_narrowed(output.logits, places)
        return output

    def _prompt_ids(self, prompts: Sequence[str], room: int, *, as_chat: bool = False) -> list[Ids]:
        before: Ids = []
        after: Ids = [] if self.is_causal else [self._end]
        if as_chat and self.tokenizer.chat_template:
            # The frame is tokenised apart, so that a prompt cannot forge a turn of the chat.
            frame = self.tokenizer.apply_chat_template(
                [{"role": "user", "content": "<prompt>"}],
                tokenize=False,
                add_generation_prompt=True,
            )
            before, after = self.tokenizer(
                frame.split("<prompt>"), add_special_tokens=False
            ).input_ids
        room -= len(before) + len(after)
        return [before + ids + after for ids in self._ids(prompts, room)]

    def _ids(self, texts: Sequence[str], room: int) -> list[Ids]:
        """Text that is too long loses its middle, since instructions stand at its ends."""
        encoded = self.tokenizer(list(texts), add_special_tokens=False, split_special_tokens=True)
        self.shortened += len({tuple(ids) for ids in encoded.input_ids if len(ids) > room})
        return [
            ids if len(ids) <= room else ids[: room // 2] + ids[-(room // 2) :]
            for ids in encoded.input_ids
        ]

    def _pad(self, rows: Sequence[Sequence[int]], *, left: bool = False) -> tuple[Tensor, Tensor]:
        length = round_up(max(map(len, rows)), _LENGTH_MULTIPLE)
        ids = torch.full((len(rows), length), -1)
        for number, row in enumerate(rows):
            start = length - len(row) if left else 0
            ids[number, start : start + len(row)] = torch.tensor(row)
        real = ids >= 0
        return self.device.tensor(ids.where(real, self._padding)), self.device.tensor(real.long())


def _batches(keys: Sequence[Any], lengths: Sequence[int], room: int) -> Iterator[list[int]]:
    """Rows in falling order of their keys, in batches of at most `room` padded tokens."""
    rows: list[int] = []
    longest = 0
    for row in sorted(range(len(keys)), key=keys.__getitem__, reverse=True):
        longest = max(longest, lengths[row])
        if rows and (len(rows) == _MOST_ROWS or (len(rows) + 1) * longest > room):
            yield rows
            rows, longest = [], lengths[row]
        rows.append(row)
    yield rows
