"""Proves a device, and writes a report to paste into an issue. `make gpu-check` runs this file."""

import argparse
import json
import os
import platform
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic
from xml.etree import ElementTree

import torch
import yaml
from gpu_report import StageResult, Verdict, outcome, render, without_private
from support import BRIEF_GENERATION, COMMAND, DEVICE_VARIABLE, REPOSITORY, write_typed_demo

from zsre_bench import Embedder, Encoder, UserError
from zsre_bench.cells.provenance import library_versions
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.nvidia import installed_gpus
from zsre_bench.engine.random_models import write_tiny_model
from zsre_bench.methods.discovery import discover
from zsre_bench.methods.recipe import compose
from zsre_bench.records.schema import Record
from zsre_bench.records.store import Store
from zsre_bench.suites.suite import Suite, load_suite

STAGE_SECONDS = 600  # after which a stage is taken to hang
F1_TOLERANCE = 10  # other hardware and seeds move a cell by a few points, and a fault by far more
LOG_LINES = 30
ENCODER_ROLES = ("encoder", "prototype_encoder", "reranker")
FEW_STEPS = {
    "train_rows": 2,
    "test_rows": 2,
    "timed_sentences": 2,
    "budget": {"epochs": 1, "batch_size": 2},
    "methods": BRIEF_GENERATION,
}


class Check:
    """Each stage that computes has a process of its own, so that none can spoil the next."""

    def __init__(self, device: str, suite: str, model: Path | None, folder: Path) -> None:
        self.device, self.suite_name, self.model, self.folder = device, suite, model, folder

    def stages(self) -> dict[str, Callable[[], Verdict]]:
        return {
            "device": self.diagnosis,
            "device tests": self.device_tests,
            "every method": self.every_method,
            "speed": self.speed,
            **{f"cell of {name}": partial(self.cell, name) for name in ("alignre", "ceda")},
        }

    def diagnosis(self) -> Verdict:
        device = pick_device(self.device)
        return Verdict("passed", f"{device.name}: {device.hardware()}, {device.precision}")

    def device_tests(self) -> Verdict:
        names = ["device", "replay"] if self.device.startswith("cuda") else ["device"]
        tests = [REPOSITORY / f"tests/engine/test_{name}.py" for name in names]
        results = self.folder / "tests.xml"
        command = [sys.executable, "-m", "pytest", "-q", "--tb=line", f"--junitxml={results}"]
        run = self._call([*command, *tests], **{DEVICE_VARIABLE: self.device})
        if run.returncode:
            return _failure(run)
        cases = list(ElementTree.parse(results).iter("testcase"))
        return verdict_on_tests(len(cases), sum(c.find("skipped") is not None for c in cases))

    def every_method(self) -> Verdict:
        plugins = discover()
        methods = [name for name, plugin in plugins.items() if plugin.is_method]
        data = write_typed_demo(self.folder / "typed")
        texts = (data / "examples.jsonl").read_text().splitlines()
        suite = self._suite()
        roles = {r: kind for m in methods for r, kind in compose(m, plugins).roles.items()}
        models = {
            role: suite.models["encoder"]
            if issubclass(kind, Encoder | Embedder)
            else str(write_tiny_model(kind, self.folder / role, texts))
            for role, kind in roles.items()
        }
        few = Suite(dataset=str(data), models=models, revisions=suite.revisions, **FEW_STEPS)
        # A cache of its own, or the LLM's replies would come from an earlier check.
        run, records = self._cells(methods, few, 2, ZSRE_BENCH_CACHE=str(self.folder / "cache"))
        if missing := sorted({*methods} - {record.method for record in records}):
            return _failure(run, f"no result from {', '.join(missing)}")
        return _failure(run) if run.returncode else Verdict("passed", ", ".join(methods))

    def speed(self) -> Verdict:
        words = ["--suite", self._write(self._suite(), "speed"), "--device", self.device]
        run = self._call([*COMMAND, "speed", *words, "--rounds", "1", "--json"])
        if run.returncode:
            return _failure(run)
        figures = json.loads(run.stdout)
        summary = "inference {inference_vs_plain}× and training {training_vs_plain}× the plain loop"
        log = yaml.safe_dump(figures, sort_keys=False) + run.stderr
        return Verdict("passed", summary.format(**figures), log.strip())

    def cell(self, method: str) -> Verdict:
        run, records = self._cells([method], self._suite(), 15)
        if run.returncode:
            return _failure(run)
        [record] = records
        committed = Store(REPOSITORY / "leaderboards").records()
        place = (self.suite_name, record.dataset, method, record.m, record.split, record.seed)
        alike = (
            r for r in committed if (r.suite, r.dataset, r.method, r.m, r.split, r.seed) == place
        )
        return verdict_on_cell(record, next(alike, None))

    def _suite(self) -> Suite:
        suite = load_suite(self.suite_name)
        local = dict.fromkeys(ENCODER_ROLES, str(self.model)) if self.model else {}
        return suite.model_copy(update={"name": "", "models": suite.models | local})

    def _write(self, suite: Suite, name: str) -> Path:
        path = self.folder / f"check-{name}.yaml"
        path.write_text(yaml.safe_dump(suite.model_dump(mode="json")))
        return path

    def _cells(
        self, methods: list[str], suite: Suite, m: int, **variables: str
    ) -> tuple[subprocess.CompletedProcess[str], list[Record]]:
        name = methods[0] if len(methods) == 1 else "methods"
        out = self.folder / f"results-{name}"
        words = ["--methods", *methods, "--suite", self._write(suite, name), "--m", m, "--out", out]
        words += ["--splits", 0, "--seeds", 0, "--device", self.device]
        return self._call([*COMMAND, "run", *words], **variables), Store(out).records()

    def _call(self, command: list[object], **variables: str) -> subprocess.CompletedProcess[str]:
        variables |= {"ZSRE_BENCH_MODEL_CACHE_GB": "0"}
        variables |= {"HF_HUB_OFFLINE": "1"} if self.model else {}
        return subprocess.run(
            list(map(str, command)),
            env=os.environ | variables,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=STAGE_SECONDS,
        )


def verdict_on_tests(tests: int, skipped: int) -> Verdict:
    summary = f"{tests - skipped} passed, {skipped} skipped"
    if skipped == tests:
        return Verdict("skipped", summary)
    return Verdict("partly skipped" if skipped else "passed", summary)


def verdict_on_cell(record: Record, committed: Record | None) -> Verdict:
    """A device can compute nonsense without an error, so the score is held to a known one."""
    f1, costs = record.scores.f1, record.costs
    known = f"{committed.scores.f1:.1f} on the leaderboard" if committed else "no record to compare"
    summary = f"F1 {f1:.1f} ({known})"
    summary += f"; trained in {costs.training_seconds:.1f} s"
    summary += f"; {costs.sentences_per_second:,.0f} sentences a second"
    if costs.peak_gpu_memory_mb:
        summary += f"; {costs.peak_gpu_memory_mb:,} MB of GPU memory"
    is_sound = not committed or f1 >= committed.scores.f1 - F1_TOLERANCE
    return Verdict("passed" if is_sound else "failed", summary)


def attempt(name: str, stage: Callable[[], Verdict]) -> StageResult:
    print(f"{name}: ", end="", flush=True)
    start = monotonic()
    try:
        verdict = stage()
    except subprocess.TimeoutExpired:
        verdict = Verdict("failed", f"unfinished after {STAGE_SECONDS} s")
    except UserError as error:
        verdict = Verdict("failed", str(error))
    except Exception as error:
        verdict = Verdict("failed", f"{type(error).__name__}: {error}")
    print(f"{verdict.status} ({verdict.summary})", flush=True)
    return StageResult(name, verdict, monotonic() - start)


def facts(device: str, suite: str) -> dict[str, str]:
    commit = ""
    with suppress(OSError):
        describe = ["git", "-C", REPOSITORY, "describe", "--always", "--dirty"]
        commit = subprocess.run(describe, capture_output=True, text=True).stdout.strip()
    gpus = (f"{gpu.name}, driver {gpu.driver}" for gpu in installed_gpus())
    return {
        "Asked for": f"device {device}, suite {Path(suite).stem}",
        "Commit": commit or "unknown",
        "Versions": ", ".join(f"{name} {number}" for name, number in library_versions().items()),
        "CUDA of this torch": torch.version.cuda or "none",
        "NVIDIA GPUs": "; ".join(gpus) or "none found",
        "System": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores",
    }


def _failure(run: subprocess.CompletedProcess[str], summary: str = "") -> Verdict:
    ends = [line for log in (run.stdout, run.stderr) for line in log.splitlines()[-LOG_LINES:]]
    return Verdict("failed", summary or f"exit status {run.returncode}", "\n".join(ends))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda", help="cuda, cuda:N, mps or cpu")
    parser.add_argument("--suite", default="small", help="for `speed` and the two cells")
    parser.add_argument("--model", type=Path, help="a MiniLM folder; the hub is then not asked")
    parser.add_argument("--report", type=Path, default=Path("results/gpu-check.md"))
    given = parser.parse_args()
    if given.device == "auto":
        parser.error("name the device: `auto` could pass on the CPU and prove nothing")
    if (model := given.model and given.model.expanduser().resolve()) and not model.is_dir():
        parser.error(f"{given.model} is no folder")

    with TemporaryDirectory() as folder:
        stages = Check(given.device, given.suite, model, Path(folder)).stages()
        results = [attempt(name, stage) for name, stage in stages.items()]
    around_model = model and model.parent  # its own name stays
    places = (folder, around_model, os.environ.get("ZSRE_BENCH_DATA"), REPOSITORY, Path.home())
    report = render(facts(given.device, given.suite), results)
    given.report.parent.mkdir(parents=True, exist_ok=True)
    given.report.write_text(without_private(report, [str(p) for p in places if p]), "utf-8")
    print(f"\n{outcome(results)} The report is {given.report}")
    return int(any(result.verdict.status == "failed" for result in results))


if __name__ == "__main__":
    sys.exit(main())
