"""An instruction-following model, local or behind an endpoint, whose replies are kept."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from dataclasses import astuple, dataclass
from time import perf_counter

from zsre_bench.engine.backbone import Backbone
from zsre_bench.engine.device import Device
from zsre_bench.engine.generator import Generator
from zsre_bench.engine.hub import ENDPOINT_PREFIX, ModelFiles
from zsre_bench.errors import UserError
from zsre_bench.hashing import digest
from zsre_bench.locations import cache_dir

_PARALLEL_CALLS = 4
_LOCAL_BATCH = 512


@dataclass(frozen=True)
class Prompt:
    """The same prompt with the same seed gets the same reply, from the cache if not afresh."""

    text: str
    seed: int
    max_tokens: int = 64
    temperature: float = 0.7


class Chat(Backbone):
    """The model `openai:NAME` is called through the OpenAI client; any other runs here."""

    def __init__(self, files: ModelFiles, device: Device) -> None:
        super().__init__(files, device)
        self._local = None if files.is_endpoint else Generator(files, device)
        if self._local:
            self.frozen_parameters = sum(weight.numel() for weight in self._local.parameters())

    def reply(self, prompts: Sequence[Prompt]) -> list[str]:
        model = (self.files.revision, self.device.precision if self._local else self.files.name)
        keys = {prompt: digest(model, astuple(prompt)) for prompt in prompts}
        replies: dict[Prompt, str] = {}
        with closing(_open_cache()) as cache:
            for prompt, key in keys.items():
                query = "SELECT reply, seconds FROM replies WHERE key = ?"
                for replies[prompt], seconds in cache.execute(query, [key]):
                    self.cached_seconds += seconds
            new = [prompt for prompt in keys if prompt not in replies]
            clock = perf_counter()
            for done in self._generate(self._local, new) if self._local else self._call(new):
                seconds = (perf_counter() - clock) / len(done)
                clock = perf_counter()
                with cache:  # one transaction, so whatever happens next, these are not paid twice
                    rows = [(keys[prompt], text, seconds) for prompt, text in done.items()]
                    cache.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", rows)
                replies |= done
        return [replies[prompt] for prompt in prompts]

    def _generate(self, model: Generator, prompts: list[Prompt]) -> Iterator[dict[Prompt, str]]:
        for tokens, temperature in dict.fromkeys((p.max_tokens, p.temperature) for p in prompts):
            alike = [p for p in prompts if (p.max_tokens, p.temperature) == (tokens, temperature)]
            for start in range(0, len(alike), _LOCAL_BATCH):
                batch = alike[start : start + _LOCAL_BATCH]
                texts, seeds = [p.text for p in batch], [p.seed for p in batch]
                replies = model.sample(
                    texts, seeds, max_tokens=tokens, temperature=temperature, as_chat=True
                )
                self.shortened = model.shortened
                yield dict(zip(batch, replies, strict=True))

    def _call(self, prompts: list[Prompt]) -> Iterator[dict[Prompt, str]]:
        """One call for each sample, because many servers ignore `n`."""
        import openai

        def ask(prompt: Prompt) -> dict[Prompt, str]:
            completion = client.chat.completions.create(
                model=self.files.name.removeprefix(ENDPOINT_PREFIX),
                messages=[{"role": "user", "content": prompt.text}],
                max_tokens=prompt.max_tokens,
                temperature=prompt.temperature,
                seed=prompt.seed,
            )
            return {prompt: (completion.choices[0].message.content or "").strip()}

        failure = None
        with openai.OpenAI() as client, ThreadPoolExecutor(_PARALLEL_CALLS) as pool:
            calls = [pool.submit(ask, prompt) for prompt in prompts]
            try:
                for call in as_completed(calls):
                    if call.cancelled():
                        continue
                    if (error := call.exception()) is None:
                        yield call.result()
                    elif failure is None:  # calls under way are paid for, so they are still kept
                        failure = error
                        for waiting in calls:
                            waiting.cancel()
            finally:
                pool.shutdown(cancel_futures=True)
        if failure:
            cause = re.sub(rf"\b{re.escape(client.api_key)}\b", "[key]", str(failure))
            raise UserError(f"The endpoint of '{self.files.name}' failed: {cause}") from None


def _open_cache() -> sqlite3.Connection:
    cache_dir().mkdir(parents=True, exist_ok=True)
    cache = sqlite3.connect(cache_dir() / "replies.sqlite", timeout=60)
    cache.execute("CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, reply TEXT, seconds)")
    return cache
