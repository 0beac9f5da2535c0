"""Opening records of format 1, which keyed a plugin on its file's bytes."""

import shlex
from contextlib import suppress
from itertools import pairwise

from pydantic import JsonValue, ValidationError

from zsre_bench.records.invocation import Invocation
from zsre_bench.records.keys import cell_key, method_hash
from zsre_bench.records.schema import FORMAT, PartUsed, Record

# The source hashes of the built-in plugins that are now called version 1.
_VERSION_1 = {
    "align": "952ab87a8c66006f",
    "alignre": "8ddde7582aa1b59a",
    "anchor": "d8600f9a2d1b6659",
    "ceda": "25b0726ed6f25c7d",
    "cosine": "507d4a8c5ee98032",
    "description": "513d3d38e1fd9eb5",
    "dynamic": "31a1485032b5b2ca",
    "emma": "de93fc334ff5cc02",
    "entailment": "19ed26a69ab36008",
    "frozen_views": "0a3b6a1960ec1d44",
    "hubness": "2dd315c123a83bc9",
    "label": "90d857d0e71d5f1c",
    "mean": "a12e4516fcbfdf56",
    "promptmatch": "1116fd8ef057fe19",
    "rbert": "ecfeb67b80f316ef",
    "readout": "b0e00ef298945027",
    "relationprompt": "6bf6a5027c1c1cd1",
    "rematching": "056400ed29f0cb23",
    "rerank": "b73b00c4b754196e",
    "simcse": "afbdde618d580d98",
    "sumask": "bec2c120d1136886",
    "twinre": "7c932f3c56711f85",
    "zsbert": "a5151c223df9be18",
}
# Format 1 did not say which entity types these read, so no run can match their keys.
_READ_ENTITY_TYPES = ("emma", "rematching")
_COSINE = PartUsed(name="cosine", source_hash=_VERSION_1["cosine"], version=1, options={})


def from_format_1(old: Record) -> Record:
    """The same result. It gets today's key if its plugins are known, so that a run reuses it."""
    invocation = _invocation(old.command)
    record = old.model_copy(update={"format_version": FORMAT, "invocation": invocation})
    if invocation is None or not old.setup.parts:
        return record
    record = record.model_copy(update={"terms": _terms(old, invocation)})
    parts = old.setup.parts
    if parts[0].name in _READ_ENTITY_TYPES or any(
        _VERSION_1.get(part.name) != part.source_hash for part in parts
    ):
        return record

    parts = tuple(part.model_copy(update={"version": 1}) for part in parts)
    # `hubness` was a scorer with a cosine of its own, and now wraps the part `cosine`.
    if invocation.method in ("twinre", "twinre-anchor"):
        parts = (*parts[:-1], parts[-1].model_copy(update={"version": 2}), _COSINE)
    elif invocation.method == "twinre-hubness+cosine":
        invocation = invocation.model_copy(update={"method": "twinre-hubness"})
    revision = method_hash(
        invocation.method,
        parts,
        old.setup.models,
        departures=(name[4:] for name in invocation.settings if name.startswith("run.")),
        entity_types=None,
        precision=old.setup.precision,
        protocol=old.protocol,
    )
    changes = {
        "key": cell_key(revision, old.data.hash, old.data.split_kind, old.split, old.seed),
        "method": old.method.replace("twinre-hubness+cosine", invocation.method),
        "invocation": invocation,
        "setup": old.setup.model_copy(update={"hash": revision, "parts": parts}),
    }
    return record.model_copy(update=changes)


def _invocation(command: str) -> Invocation | None:
    """Format 1 kept the flags only as text. An external record has none."""
    with suppress(ValueError, KeyError, ValidationError):
        words = shlex.split(command)
        flags = dict(pairwise(words))
        settings = [text.partition("=") for flag, text in pairwise(words) if flag == "--set"]
        return Invocation(
            method=flags["--methods"],
            suite=flags["--suite"],
            dataset=flags["--datasets"],
            relations=flags.get("--relations"),
            precision=flags["--precision"],
            tuning="--tuning" in words,
            settings={name: value for name, _, value in settings},
        )
    return None


def _terms(old: Record, invocation: Invocation) -> dict[str, JsonValue]:
    """The epochs and models that the suite gave. Only `paper` left them to each method."""
    if old.suite == "paper":
        return {}
    method = old.setup.parts[0]
    terms: dict[str, JsonValue] = {
        role: model.label
        for role, model in old.setup.models.items()
        if f"models.{role}" not in invocation.settings
    }
    if "epochs" in method.options:
        terms["epochs"] = method.options["epochs"]
    return terms
