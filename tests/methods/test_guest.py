"""The library inside someone else's program."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import zsre_bench

HOST = """
import json, logging, os
import huggingface_hub as hub, sentence_transformers, torch, transformers, zsre_bench
from transformers.utils import logging as output

def state():
    return {
        "random": torch.get_rng_state().tolist(),
        "verbosity": [output.get_verbosity(), logging.getLogger().level],
        "bars": [output.is_progress_bar_enabled(), hub.utils.are_progress_bars_disabled()],
        "environment": dict(os.environ),
    }

import zsre_bench.engine.allocator as allocator
calls = []
class Glibc:
    def __getattr__(self, name):
        return lambda *arguments: calls.append(name)
allocator._GLIBC = Glibc()

torch.manual_seed(7)
before = state()
ACTION
after = state()
changed = [name for name in before if before[name] != after[name]]
print(json.dumps(changed + ["allocator"] * ("mallopt" in calls)))
"""


def changes_made_by(action):
    command = [sys.executable, "-c", HOST.replace("ACTION", action)]
    clean = {k: v for k, v in os.environ.items() if not k.endswith("CACHE_CAPACITY")}
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE, env=clean).stdout)


def test_loading_predicting_and_running_leave_the_host_as_it_was(suite):
    zsre_bench.train("zsbert", suite=suite, save="model")
    row = {"text": "a b", "head": "a", "tail": "b"}
    action = (
        f"zsre_bench.load('model').predict([{row}], ['x', 'y']); "
        f"zsre_bench.run('alignre', m=2, suite={suite!r}); "
        f"zsre_bench.train('ceda', suite={suite!r}, save='other')"
    )
    assert changes_made_by(action) == []
    assert changes_made_by("zsre_bench.tune_process()") == ["environment", "allocator"]


@pytest.mark.parametrize("method", ["alignre", "relationprompt"])
def test_threads_that_share_a_predictor_get_the_answers_that_they_would_get_alone(
    suite, demo, method
):
    model = zsre_bench.train(method, suite=suite)
    relations = list(demo.relations.values())
    calls = [
        ([row.example for row in rows[: 3 + n % 9]], relations[n : n + 3])
        for n, rows in enumerate(list(demo.rows.values())[:20])
    ]
    alone = [model.predict(*call, top_k=3) for call in calls]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda call: model.predict(*call, top_k=3), calls)) == alone
