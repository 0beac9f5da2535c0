"""brat's standoff format: a text in NAME.txt, and its annotations in NAME.ann."""

import re
from pathlib import Path

from zsre_bench.data.document_formats import by_id
from zsre_bench.data.documents import Document, Entity, Triple
from zsre_bench.data.files import blaming, open_text
from zsre_bench.data.mentions import check_named

_ENTITY = re.compile(r"(T\S*)\s+(\S+) (\d+) (?:\d+;\d+ )*(\d+)(?:\s(.*))?")
_RELATION = re.compile(r"R\S*\s+(\S+) (\S+):(\S+) (\S+):(\S+)")
_EVENT = re.compile(r"(E\S*)\s+[^\s:]+:(\S+).*")


def annotation_files(path: Path) -> list[Path]:
    """Those of a folder, or that of a text; none if this is not brat's."""
    if path.is_dir():
        return sorted(file for file in path.iterdir() if file.suffix.lower() == ".ann")
    if path.suffix == ".txt" and path.with_suffix(".ann").is_file():
        return [path.with_suffix(".ann")]
    return [path] if path.suffix.lower() == ".ann" else []


def read_document(path: Path) -> Document:
    """An entity in fragments stands for all that it covers, and an event for its trigger."""
    shouted = path.with_suffix(".TXT")
    source = shouted if shouted.is_file() else path.with_suffix(".txt")
    with blaming(f"{source}, the text of {path.name}"), open_text(source) as file:
        text = file.read()
    with blaming(str(path)), open_text(path) as file:
        lines = [(f"{path}, line {n}", line.strip()) for n, line in enumerate(file, 1)]

    entities, triples = {}, []
    for place, line in sorted(lines, key=lambda each: "TE".find(each[1][:1]) % 3):
        with blaming(place):
            if match := _ENTITY.fullmatch(line):
                entities[match[1]] = entity = Entity(int(match[3]), int(match[4]), match[2])
                is_whole = ";" not in line[: match.end(4)]
                check_named(text, entity[:2], match[5] if is_whole else None)
            elif match := _EVENT.fullmatch(line):
                entities[match[1]] = by_id(entities, match[2])
            elif match := _RELATION.fullmatch(line):
                head, tail = match.group(5, 3) if match[2] == "Arg2" else match.group(3, 5)
                triples.append(Triple(by_id(entities, head), match[1], by_id(entities, tail)))
            elif line[:1] not in "AMN#*":  # attributes, links, notes and equivalences
                raise ValueError("this is not one of brat's annotations")
    with blaming(str(path)):
        return Document(text, tuple(dict.fromkeys(entities.values())), tuple(triples))
