"""SemEval-2010 task 8: entities tagged within the text, and the direction within the label."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from zsre_bench.data.files import Located
from zsre_bench.data.mentions import Characters
from zsre_bench.errors import UserError

SENTENCE = re.compile(r'(\d+)\s+("?)(?=.*<e[12]>)([^\t]*)\2')
_TAG = re.compile(r"(</?e[12]>)")
_DIRECTED = re.compile(r"(.*)\(\s*(e[12])\s*,\s*e[12]\s*\)")


def read_records(path: Path, lines: Iterable[str]) -> Iterator[Located]:
    """Each is a numbered sentence, and then perhaps its label and a comment."""
    record = None
    for number, line in enumerate(map(str.strip, lines), 1):
        if match := SENTENCE.fullmatch(line):
            if record:
                yield record
            record = Located(f"{path}, line {number}", {"id": match[1], "text": match[3]})
        elif line and not line.casefold().startswith("comment"):
            if record is None or "relation" in record.value or re.match(r"\d+\s", line):
                raise UserError(f"{path}, line {number}: expected a sentence with <e1> and <e2>.")
            record.value["relation"] = line
    if record:
        yield record


def untagged(text: str, label: str | None) -> tuple[str, Characters, Characters, str | None]:
    """The bare text, head, tail and relation. In `Cause-Effect(e2,e1)`, the head is e2."""
    parts = _TAG.split(text)
    if sorted(parts[1::2]) != ["</e1>", "</e2>", "<e1>", "<e2>"]:
        raise ValueError("the text needs each of <e1>, </e1>, <e2> and </e2> once")
    place = {parts[n]: len("".join(parts[:n:2])) for n in range(1, len(parts), 2)}
    first, second = ((place[f"<{name}>"], place[f"</{name}>"]) for name in ("e1", "e2"))
    if directed := _DIRECTED.fullmatch(label or ""):
        label = directed[1].strip()
        first, second = (second, first) if directed[2] == "e2" else (first, second)
    return "".join(parts[::2]), first, second, label
