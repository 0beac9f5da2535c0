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
from zsre_bench.errors import UserError

Ids = list[int]

_TOP_K = 50
_LENGTH_MULTIPLE = 8  # so that few shapes occur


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
        order, sums = [], []
        for rows in self._batches(sources, extra=max(map(len, given)) + max(map(len, answers))):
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
        for rows in self._batches(sources, extra=0):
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
        ids, mask = self._pad([a + b[:-1] for a, b in zip(known, answers, strict=True)])
        scored = [
            (row, row * ids.shape[1] + len(known[row]) - 1 + place, token)
            for row, answer in enumerate(answers)
            for place, token in enumerate(answer)
        ]
        filler = round_up(len(scored), self.limits.multiple) - len(scored)
        rows, places, tokens = self.device.tensor(scored + [(0, 0, -100)] * filler).T

        with self.running() as model:
            inputs: dict[str, Any] = {"input_ids": ids, "attention_mask": mask}
            if not self.is_causal:
                inputs = {"decoder_input_ids": ids, **self._encode_once(model, sources)}
            # The vocabulary-wide last layer is the dearest, so it sees only the scored places.
            narrowing = model.get_output_embeddings().register_forward_pre_hook(
                lambda _, states: states[0].flatten(0, 1).index_select(0, places)
            )
            with narrowing:
                logits = model(**inputs, use_cache=False).logits
        losses = cross_entropy(logits.float(), tokens, reduction="none")
        return losses.new_zeros(len(answers)).index_add(0, rows, -losses)

    def _encode_once(self, model: Any, sources: list[Ids]) -> dict[str, Any]:
        """A prompt that is scored against many answers passes through the encoder once."""
        distinct = {ids: n for n, ids in enumerate(dict.fromkeys(map(tuple, sources)))}
        ids, mask = self._pad(list(distinct))
        states = model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state
        index = self.device.tensor([distinct[tuple(source)] for source in sources])
        return {"encoder_outputs": (states.index_select(0, index),), "attention_mask": mask[index]}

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

    def _batches(self, sources: Sequence[Ids], extra: int) -> Iterator[list[int]]:
        order = sorted(range(len(sources)), key=lambda n: (-len(sources[n]), sources[n]))
        start = 0
        while start < len(order):
            size = max(1, min(self.limits.tokens // (len(sources[order[start]]) + extra), 256))
            yield order[start : start + size]
            start += size

    def _pad(self, rows: Sequence[Sequence[int]], *, left: bool = False) -> tuple[Tensor, Tensor]:
        length = round_up(max(map(len, rows)), _LENGTH_MULTIPLE)
        ids = torch.full((len(rows), length), -1)
        for number, row in enumerate(rows):
            start = length - len(row) if left else 0
            ids[number, start : start + len(row)] = torch.tensor(row)
        real = ids >= 0
        return self.device.tensor(ids.where(real, self._padding)), self.device.tensor(real.long())
