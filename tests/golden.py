"""What each built-in plugin computes on tiny models. `make golden` runs this file.

A plugin may keep its version, and with it its records, only while these numbers stay the same.
"""

import json
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import yaml
from support import batch_of, build

from zsre_bench import Classifier, Encoder, EntityTypes, Generator
from zsre_bench.data.datasets import load_dataset
from zsre_bench.engine.random_models import write_tiny_model
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.fingerprints import syntax_hash
from zsre_bench.methods.fitting import fit
from zsre_bench.methods.loading import TESTED, load

GOLDEN = Path(__file__).parent / "plugins" / "golden.json"
# Each part is hosted where it has something to do.
HOSTS = {"centroid": "emma", "layer_rate": "zsbert"}
# Their loss ignores a bias on all scores, so AdamW moves it by rounding errors alone.
DRIFTING = {"promptmatch"}
QUICK = {"relationprompt__samples": 1, "relationprompt__max_tokens": 8, "sumask__samples": 2}
QUICK |= {"sumask__max_tokens": 4, "ceda__warmup": 0, "emma__warmup": 0, "alignre__margin": 1}
QUICK |= {"layer_rate__learning_rate": 1e-2}


def tiny_models(folder, texts):
    """A tiny random model's folder for each role."""
    encoder, nli, generator = (
        str(write_tiny_model(kind, folder / name / "tiny", texts))
        for name, kind in (("encoder", Encoder), ("nli", Classifier), ("generator", Generator))
    )
    return {
        **dict.fromkeys(["encoder", "prototype_encoder", "reranker"], encoder),
        **dict.fromkeys(["generator", "extractor", "llm"], generator),
        "nli": nli,
    }


def hosted(plugin, tiny, demo, device=None):
    """A method that uses the plugin, and rows for it."""
    spec = plugin.name if plugin.is_method else f"{HOSTS.get(plugin.name, 'alignre')}+{plugin.name}"
    method, rows = spec.partition("+")[0], batch_of(demo)
    typed = [
        replace(r, entity_types=EntityTypes((r.label,), r.aliases, r.description))
        for r in rows.relations
    ]
    rows = replace(rows, relations=tuple(typed))
    trains = "learning_rate" in load(discover()[method]).options
    rate = {f"{method}__learning_rate": 1e-3} if trains else {}
    return build(spec, tiny, typed, device, **QUICK, **rate), rows


def behaviour(plugin, tiny, demo):
    """The losses of two epochs and the scores after them, with the versions that gave them."""
    stack, rows = hosted(plugin, tiny, demo)
    losses = [loss for epoch in fit(stack, rows, epochs=2).losses for loss in epoch]
    scores = stack.scorer(rows.relations)(rows.examples[:2]).flatten()
    scores = (scores - scores.mean() if plugin.name in DRIFTING else scores).tolist()
    return {
        "versions": {p.plugin.name: load(p.plugin).cls.version for p in stack.recipe.parts},
        "numbers": [float(f"{number:.6g}") for number in (*losses, *scores)],
    }


def is_same(found, expected):
    a, b = found["numbers"], expected["numbers"]
    return len(a) == len(b) and np.allclose(a, b, rtol=1e-3, atol=2e-4)


def built_ins():
    return {name: plugin for name, plugin in discover().items() if load(plugin).cls.version}


def main():
    golden, demo = json.loads(GOLDEN.read_text()), load_dataset("demo")
    texts = [row.example.text() for rows in demo.rows.values() for row in rows]
    with TemporaryDirectory() as folder:
        tiny = tiny_models(Path(folder), texts)
        found = {name: behaviour(plugin, tiny, demo) for name, plugin in built_ins().items()}
    kept = {
        n: golden[n] for n in found if golden.get(n, {}).get("versions") == found[n]["versions"]
    }
    if changed := [name for name in kept if not is_same(found[name], kept[name])]:
        sys.exit(f"These compute something else now, so raise a `version`: {', '.join(changed)}")
    lines = [f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in (found | kept).items()]
    GOLDEN.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    hashes = {name: syntax_hash(plugin.tree) for name, plugin in built_ins().items()}
    note = (
        "# Written by `make golden`: the code that has passed the test of its plugin's version.\n"
    )
    TESTED.write_text(note + yaml.safe_dump(hashes))


if __name__ == "__main__":
    main()
