"""What several test files share, other than fixtures."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

REPOSITORY = Path(__file__).resolve().parents[1]
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
COMMAND = [sys.executable, "-m", "zsre_bench"]
DEVICE_VARIABLE = "ZSRE_BENCH_TEST_DEVICE"  # the GPU that the device tests must use
BRIEF_GENERATION = {
    "relationprompt": {"options": {"relationprompt.samples": 1, "relationprompt.max_tokens": 8}},
    "sumask": {"options": {"sumask.samples": 2, "sumask.max_tokens": 4}},
}

# A method with no model, so its processes start fast. `BODY` runs at every training step.
TRIVIAL = '''\
"""Learns how much a word shared with the label is worth."""
import os, time
from pathlib import Path
import torch
from zsre_bench import Context, Method, Stage, hookimpl

class Trivial(Method):
    def __init__(self, context: Context, epochs: int = 1, batch_size: int = 64, rate: float = .1):
        super().__init__()
        self.context = context
        self.weights = torch.nn.Parameter(torch.rand(2))
        self.stage = Stage(epochs=epochs, batch_size=batch_size, learning_rate=rate)

    @hookimpl
    def score_pairs(self, examples, relations):
        features = torch.tensor([
            [[len(set(e.words) & set(r.definition.split())), self.context.random(e, r).random()]
             for r in relations]
            for e in examples
        ])
        return features @ self.weights

    @hookimpl
    def loss(self, step):
        BODY
        return torch.nn.functional.cross_entropy(step.scores, step.targets)

    @hookimpl
    def training_stages(self):
        return [self.stage]
'''


class Finished(NamedTuple):
    code: int
    out: str
    err: str


def trivial(name="trivial", body="pass"):
    """Write a plugin into ./plugins."""
    path = Path("plugins", f"{name}.py")
    path.parent.mkdir(exist_ok=True)
    path.write_text(TRIVIAL.replace("BODY", body))
    return path


COUNT = "open('steps', 'a').write('.')"


def steps():
    """How many steps the plugins with `COUNT` as their body have taken."""
    return len(Path("steps").read_text())


def edit_text(path, old, new):
    assert old in Path(path).read_text()
    Path(path).write_text(Path(path).read_text().replace(old, new))


def edit_json(path, change):
    content = json.loads(Path(path).read_text())
    change(content)
    Path(path).write_text(json.dumps(content))


def board(cli, *words):
    return json.loads(cli("leaderboard", "--format", "json", *words).out)


def start(*words, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [*COMMAND, *map(str, words)], start_new_session=True, **pipes, **options
    )


def finish(process):
    out, err = process.communicate(timeout=600)
    return Finished(process.returncode, out, err)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def record_files(out="results"):
    return sorted(Path(out).glob("records/*/*/*.json"))


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write_typed_demo(folder):
    """Eight of the demo's relations, with entity types."""
    demo = REPOSITORY / "benchmarks" / "demo"
    folder.mkdir(exist_ok=True)
    relations = json.loads((demo / "relations.json").read_text())[:8]
    types = {"head_types": ["thing"], "tail_types": ["place", "person"]}
    (folder / "relations.json").write_text(json.dumps([r | types for r in relations]))
    rows = list(map(json.loads, (demo / "examples.jsonl").read_text().splitlines()))
    own = [[row for row in rows if row["relation"] == r["relation"]][:2] for r in relations]
    (folder / "examples.jsonl").write_text(json_lines(row for each in own for row in each))
    return folder


def build(spec, models, seen, device=None, **options):
    """A method in float32. Options are written `plugin__option`, and `overlap` teaches."""
    from zsre_bench.engine.device import pick_device
    from zsre_bench.engine.hub import find_model
    from zsre_bench.methods.discovery import discover
    from zsre_bench.methods.recipe import compose
    from zsre_bench.methods.stack import Stack
    from zsre_bench.methods.teacher_files import MethodTeacher

    recipe = compose(spec, discover([Path("plugins")] if Path("plugins").is_dir() else []))
    recipe = recipe.with_options({name.replace("__", "."): v for name, v in options.items()})
    files = {role: find_model(models[role]) for role in recipe.roles.keys() - {"teacher"}}
    if "teacher" in recipe.roles:
        files["teacher"] = MethodTeacher.of("overlap", compose("overlap", discover()), {})
    return Stack(recipe, files, device or pick_device("cpu", "fp32"), seen=seen)


def batch_of(dataset, relations=3, rows=2):
    from zsre_bench import Subset

    names = list(dataset.relations)[:relations]
    return Subset(
        tuple(dataset.relations[name] for name in names),
        tuple(dataset.rows[name][n].example for n in range(rows) for name in names),
        tuple(range(relations)) * rows,
    )


@contextmanager
def serving(handler):
    """A loopback server, as its address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def make_record(method="a", split=0, seed=0, f1=50.0, minute=0, revision="0", data="0", **changes):
    """A made-up record, for testing what reads records. Its predictions give `f1`, to a tenth."""
    from zsre_bench import Record
    from zsre_bench.hashing import digest
    from zsre_bench.records.predictions import Predictions

    m, right = changes.pop("m", 2), round(10 * f1)
    gold = [label for label in range(m) for _ in range(1000)]
    predicted = [(label + (n % 1000 >= right)) % m for n, label in enumerate(gold)]
    costs = {
        "hardware": changes.pop("hardware", "a CPU"),
        "shared_device": changes.pop("shared", False),
        "sentences_per_second": changes.pop("speed", 100),
        **dict.fromkeys(["training_seconds", "prototype_seconds", "timed_sentences"], 1),
        **dict.fromkeys(["peak_memory_mb", "peak_gpu_memory_mb"], 1),
    }
    return Record.model_validate(
        {
            "key": digest(method, split, seed, revision, data),
            "suite": "small",
            "dataset": "fewrel",
            "m": m,
            "split": split,
            "seed": seed,
            "method": method,
            "scores": {"precision": f1, "recall": f1, "f1": f1},
            "command": "",
            "created": f"2027-01-01T00:{minute:02}:00Z",
            "setup": {"hash": digest(method, revision), "traits": {}, "precision": "fp32"},
            "data": {
                "hash": digest(split, data),
                "common_hash": digest(data),
                "split_kind": changes.pop("kind", "standard"),
                "splits_expected": 2,
                "test_relations": ["x", "y", "z"][:m],
                "dev_relations": [],
                "train_cap": None,
                "test_cap": None,
                "dataset_rows": 55425,
                **dict.fromkeys(["train_rows", "dev_rows"], 2),
                "test_rows": len(gold),
                "seeds_expected": changes.pop("seeds", [0]),
                "test_rows_with_seen_sentence": 0,
            },
            "costs": costs,
            "versions": {},
            "predictions": Predictions.pack(gold, predicted),
            **changes,
        }
    )


def save_rows(changes=None, /, **f1_by_split):
    """Made-up records in ./results, with each method's F1 on splits 0, 1 and so on."""
    from zsre_bench.records.store import Store

    for method, scores in f1_by_split.items():
        for split, f1 in enumerate(scores):
            Store(Path("results")).save(make_record(method, split, f1=f1, **(changes or {})))


def svg_texts(path):
    return [node.text for node in ElementTree.parse(path).iterfind(".//{*}text")]


def write_tagger(folder, texts, labels=("O", "B-PER", "I-PER", "B-ORG"), family="Bert", **config):
    """A tiny random token-classification model."""
    import transformers as hf

    from zsre_bench.engine.random_models import Shape, random_tokenizer, save_random

    config |= Shape().model_dump() | {"initializer_range": 0.2, "id2label": dict(enumerate(labels))}
    model, settings = (getattr(hf, family + end) for end in ("ForTokenClassification", "Config"))
    return save_random(folder, model, settings(**config), random_tokenizer(texts, 1000))
