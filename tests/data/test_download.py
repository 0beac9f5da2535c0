from http.server import BaseHTTPRequestHandler

import pytest
from support import serving

from zsre_bench import UserError
from zsre_bench.data import catalog
from zsre_bench.data.datasets import load_dataset
from zsre_bench.data.download import RemoteFile, fetch

# `git hash-object` gives this id for the content.
FILE = RemoteFile(
    repository="a/b", commit="c", path="d/e.json", blob="ce013625030ba8dba906f756967f9e9ca394464a"
)
CONTENT = b"hello\n"


@pytest.fixture
def mirror(monkeypatch):
    class Mirror(BaseHTTPRequestHandler):
        files, requests, faults = {}, [], []

        def do_GET(self):
            self.requests.append(self.path)
            if self.faults:
                self.send_response(fault := self.faults.pop(0))
                self.send_header(*(("Content-Length", 99) if fault == 200 else ("Retry-After", 0)))
                self.end_headers()
                return
            self.send_response(200 if self.path in self.files else 404)
            self.end_headers()
            self.wfile.write(self.files.get(self.path, b""))

    with serving(Mirror) as address:
        monkeypatch.setenv("ZSRE_BENCH_MIRROR", address)
        yield Mirror


def test_a_file_is_fetched_once_and_again_if_damaged(mirror):
    mirror.files["/a/b/c/d/e.json"] = CONTENT
    assert fetch(FILE).read_bytes() == fetch(FILE).read_bytes() == CONTENT
    assert len(mirror.requests) == 1
    fetch(FILE).write_bytes(b"hel")
    assert fetch(FILE).read_bytes() == CONTENT


def test_a_corrupt_or_missing_file_is_refused_and_not_kept(mirror, tmp_path):
    with pytest.raises(UserError, match="404"):
        fetch(FILE)
    mirror.files["/a/b/c/d/e.json"] = b"hallo\n"
    with pytest.raises(UserError, match="corrupt"):
        fetch(FILE)
    assert not list(tmp_path.rglob("*.json"))


def test_a_busy_server_and_a_broken_transfer_are_tried_again_but_not_forever(mirror):
    mirror.files["/a/b/c/d/e.json"] = CONTENT
    mirror.faults += [429] * 5
    with pytest.raises(UserError, match="429"):
        fetch(FILE)
    mirror.faults += [200, 429, 503]  # the first sends less than it promises
    assert (fetch(FILE).read_bytes(), len(mirror.requests)) == (CONTENT, 9)


def test_offline_the_message_names_the_ways_on(monkeypatch):
    with serving(BaseHTTPRequestHandler) as address:
        monkeypatch.setenv("ZSRE_BENCH_MIRROR", address)
    with pytest.raises(UserError, match=r"Could not download.*--data-dir.*--suite demo"):
        load_dataset("fewrel")


def test_the_real_files_pass_their_checksums_and_load(mirror, real_data, fewrel, monkeypatch):
    card, wiki = catalog.dataset_card("fewrel"), catalog.dataset_card("wikizsl")
    copies = {
        card.examples[1]: "upstream/val_wiki.json",
        card.relations: "fewrel/relations.json",
        card.entity_types: "fewrel/entity_types.json",
        catalog.dataset_card(card.transfer).examples[0]: "upstream/val_pubmed.json",
        wiki.relations: "wikizsl-81/relations.json",
        wiki.entity_types: "wikizsl-81/entity_types.json",
    }
    for file, copy in copies.items():
        content = (real_data / copy).read_bytes()
        mirror.files[f"/{file.repository}/{file.commit}/{file.path}"] = content
        assert fetch(file).read_bytes() == content
    # There is no byte-exact copy of the training file to serve.
    without_training = card.model_copy(update={"examples": card.examples[1:]})
    monkeypatch.setattr(catalog, "dataset_card", lambda name: without_training)
    downloaded = load_dataset("fewrel")
    assert len(downloaded) == 16 * 700
    assert downloaded.relations["P177"] == fewrel.relations["P177"]
