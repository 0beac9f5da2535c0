from pathlib import Path

import pytest
from support import board, edit_text, json_lines, record_files, trivial

import zsre_bench
from zsre_bench.methods import stack

RETURN = "return features @ self.weights"
CHEATS = {
    "centres": "scores - scores.mean(0)",
    "slightly": "scores - 0.02 * scores.mean(0)",
    "only large batches": "scores - scores.mean(0) * (len(examples) > 15)",
    "remembers": "self.remember(scores) or scores - torch.cat(self.past).mean(0)",
}


def cheat(result, declared=False):
    path = trivial()
    edit_text(
        path,
        RETURN,
        f"scores = features @ self.weights\n        return scores if self.training else {result}",
    )
    declaration = f"traits = Traits(transductive={declared}); past = []"
    remember = "def remember(self, scores): self.past.append(scores)"
    edit_text(path, "(Method):", f"(Method):\n    {declaration}\n    {remember}")
    edit_text(path, "Stage, hookimpl", "Stage, Traits, hookimpl")


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("name", CHEATS)
def test_a_method_that_uses_other_test_sentences_is_refused(suite, name, precision):
    cheat(CHEATS[name])
    with pytest.raises(zsre_bench.UserError, match=r"declare Traits\(transductive=True\)"):
        zsre_bench.run(
            "trivial", m=5, suite=suite, plugins="plugins", precision=precision, device="cpu"
        )
    assert record_files() == []


def test_one_that_declares_it_gets_all_sentences_at_once_and_is_ranked_apart(
    cli, suite, monkeypatch
):
    monkeypatch.setattr(stack, "_PAIRS", 10)
    cheat(
        "open('sizes', 'a').write(f'{len(examples)} ') and scores - scores.mean(0)", declared=True
    )
    trivial("plain")
    zsre_bench.run(["trivial", "plain"], m=5, suite=suite, plugins="plugins")
    assert Path("sizes").read_text().split()[0] == "20"
    assert [row["track"] for row in board(cli) if row["ranked"]] == [*["standard"] * 2, "skewed"]
    plain, apart = Path("results/tiny-demo.md").read_text().split("\n## m = 5")[1:]
    assert ("trivial" in plain, "methods that use other test sentences" in apart) == (False, True)
    assert "trivial" not in Path("results/README.md").read_text()
    assert "skipped scores ignore batch" in cli("check", "trivial", "--plugins", "plugins").out


def test_the_order_in_which_a_method_is_tested_does_not_depend_on_labels(write):
    path = trivial()
    watch = "self.training or print([e.words for e in examples], file=open(self.log, 'a'))"
    edit_text(path, RETURN, f"{watch}; {RETURN}")
    edit_text(
        path, "(Method):", "(Method):\n    log = property(lambda self: Path('log').read_text())"
    )
    rows = [
        {"text": f"a b {n}", "head": "a", "tail": "b", "relation": f"r{n % 9}"} for n in range(90)
    ]
    suite, swap = write("s.yaml", "{splits: 1, timed_sentences: 5, budget: {epochs: 2}}"), {}
    for name in ("first", "second"):
        write("log", name)
        data = [row | {"relation": swap.get(row["relation"], row["relation"])} for row in rows]
        common = {"m": 3, "suite": suite, "plugins": "plugins", "tracks": "rejection"}
        [record] = zsre_bench.run("trivial", datasets=write("d.jsonl", json_lines(data)), **common)
        for held_out in (record.data.test_relations, record.data.dev_relations):
            swap |= dict(zip(held_out, held_out[1:] + held_out[:1], strict=True))
    assert Path("first").read_text() == Path("second").read_text() != ""
