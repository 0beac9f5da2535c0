from pathlib import Path

import pytest
import transformers as hf
import yaml
from support import write_typed_demo

import zsre_bench
from zsre_bench import UserError
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.random_models import Shape, random_tokenizer, save_random
from zsre_bench.methods.discovery import discover
from zsre_bench.records.store import Store
from zsre_bench.report.ablations import ablation_names, load_ablation
from zsre_bench.report.tables import make_tables
from zsre_bench.runs.grid import Request, enter_alone, plan
from zsre_bench.suites.suite import load_suite, suite_names

METHODS = [name for name, plugin in discover().items() if plugin.is_method]


@pytest.fixture(scope="module")
def typed(tmp_path_factory):
    return write_typed_demo(tmp_path_factory.mktemp("typed"))


@pytest.fixture(scope="module")
def stand_ins(tmp_path_factory, texts, tiny):
    """For a suite's model, a tiny random one of its architecture, width ratio and pooling."""
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Normalize

    tokenizer = random_tokenizer(texts, 1000)
    tokenizer.eos_token = "[SEP]"

    def save(model, config):
        return str(save_random(tmp_path_factory.mktemp("model"), model, config, tokenizer))

    def normalising(folder):
        SentenceTransformer(folder, device="cpu").append(Normalize()).save(folder)
        return folder

    shape = Shape().model_dump()
    small = {"vocab_size": 1000, "d_model": 32, "eos_token_id": 3, "decoder_start_token_id": 0}
    bart = {
        **small,
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 32,
        "decoder_ffn_dim": 32,
    }
    labels = {"id2label": {0: "contradiction", 1: "neutral", 2: "ENTAILMENT"}}
    kinds = {
        "bart-large-mnli": save(hf.BartForSequenceClassification, hf.BartConfig(**bart, **labels)),
        "nli-": save(hf.RobertaForSequenceClassification, hf.RobertaConfig(**shape, **labels)),
        "bart": save(hf.BartForConditionalGeneration, hf.BartConfig(**bart)),
        "t5": save(hf.T5ForConditionalGeneration, hf.T5Config(**small, d_ff=32, num_layers=1)),
        "gpt": tiny["generator"],
        "mpnet": normalising(save(hf.MPNetModel, hf.MPNetConfig(**shape))),
        "MiniLM": normalising(save(hf.BertModel, hf.BertConfig(**shape))),
        "bert-base": tiny["encoder"],
    }
    large = save(hf.BertModel, hf.BertConfig(**shape | {"hidden_size": 48}))

    def stand_in(name):
        return large if "bert-large" in name else next(v for k, v in kinds.items() if k in name)

    return stand_in


@pytest.mark.parametrize("name", sorted(set(suite_names()) - {"extract"}))  # it is for `train`
def test_every_suites_settings_run_every_method(name, stand_ins, typed):
    suite = load_suite(name)
    for method in METHODS:
        is_hosted = (name, method) == ("paper", "sumask")  # so the user names the model
        given = {"models.llm": "google/flan-t5-small"} if is_hosted else {}
        models = enter_alone(method, suite, given).model_names
        settings = {f"models.{role}": stand_ins(model) for role, model in models.items()}
        if method in ("relationprompt", "sumask"):
            settings |= {f"{method}.samples": 1, f"{method}.max_tokens": 2}
        [record] = zsre_bench.run(
            method, m=2, splits=0, suite=name, datasets=typed, settings=settings
        )
        assert (record.suite, record.data.test_rows) == (name, 4)


def test_the_paper_suite_has_each_papers_models_and_settings():
    alignre, ceda, zsbert = (
        enter_alone(m, load_suite("paper"), {}) for m in ("alignre", "ceda", "zsbert")
    )
    assert alignre.model_names["prototype_encoder"].endswith("stsb-bert-base")
    assert zsbert.model_names["encoder"].endswith("bert-large-cased")
    for entrant, expected in (
        (alignre, [2e-6, 64, 5]),
        (ceda, [2e-5, 32, 5]),
        (zsbert, [5e-6, 4, 10]),
    ):
        options = entrant.recipe.parts[0].options
        assert [options[key] for key in ("learning_rate", "batch_size", "epochs")] == expected


@pytest.fixture
def limited(suite, write):
    def limited(parameters):
        content = yaml.safe_load(Path(suite).read_text()) | {"max_parameters": parameters}
        content |= {"train_rows": None, "default_train_rows": 2}
        return write("limited.yaml", yaml.safe_dump(content))

    return limited


def test_an_open_suite_ranks_any_rows_and_epochs_together(limited, cli):
    common = {"m": 5, "suite": limited(10**6)}
    [plain] = zsre_bench.run("alignre", **common)
    [more] = zsre_bench.run("alignre", settings={"run.train_rows": 3}, **common)
    zsre_bench.run("alignre", settings={"alignre.epochs": 2}, **common)
    assert (plain.method, more.method) == ("alignre", "alignre (run.train_rows=3)")
    assert (plain.data.train_rows, more.data.train_rows) == (60, 90)
    [table] = make_tables(Store(Path("results")).records())
    assert len(table.rows) == 3
    assert "3 training and 4 test rows" in Path("results/limited-demo.md").read_text()
    assert cli(*more.command.split()[1:], "--dry-run").out.splitlines()[1] == "1 cells, 1 done"


def test_a_method_over_a_suites_limits_is_refused(limited, suite, cli):
    words = ["run", "--methods", "alignre", "--m", 5, "--suite"]
    too_large = cli(*words, limited(1000))
    assert "parameters, and the suite 'limited' allows 1,000" in too_large.out + too_large.err
    assert "offers 2 training rows" in cli(*words, suite, "--set", "run.train_rows=3").err
    assert not Store(Path("results")).records()


def test_precedence_is_plugin_suite_entry_and_then_set(write):
    entry = {"ceda": {"options": {"ceda.epochs": 3, "ceda.batch_size": 3, "dynamic.hidden": 3}}}
    entry["ceda+mean"] = {"options": {"ceda.temperature": 5}}
    budget = {"epochs": 2, "batch_size": 2, "warmup": 2}
    content = {"models": {"encoder": "x"}, "budget": budget, "methods": entry}
    suite = load_suite(str(write("mine.yaml", yaml.safe_dump(content))))
    entrant = enter_alone("ceda+mean", suite, {"ceda.epochs": 4})
    names = ["simcse.epochs", "ceda.warmup", "ceda.batch_size", "ceda.epochs", "ceda.temperature"]
    assert [entrant.recipe.options[name] for name in names] == [1, 2, 3, 4, 5]
    assert entrant.name == "ceda+mean (epochs=4)"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.yaml", "train_row: 4", "train_row: Extra inputs"),
        ("a.yaml", "summary: !!python/object/apply:os.mkdir [ran]", "not plain YAML"),
        ("small.yaml", "train_rows: 700", "differs from the bundled suite"),
    ],
)
def test_a_bad_suite_is_refused(write, name, content, cause):
    with pytest.raises(UserError, match=cause):
        load_suite(str(write(name, content)))
    assert not Path("ran").exists()


def test_every_ablation_runs_and_shared_variants_run_once(suite, cli):
    variants = [v for name in ablation_names() for v in load_ablation(name).variants]
    grid = plan(Request(methods=variants, m=[15], suite=suite), pick_device())
    assert [entrant.name for entrant in grid.entrants] == [variant.row_name for variant in variants]
    assert len(grid.cells) == len({variant.row_name for variant in variants}) < len(variants)
    result = cli("run", "--ablation", *ablation_names(), "--suite", suite)
    assert result.code == 0, result.err
    assert result.out.count(": F1 ") == len(grid.cells)
    page = Path("results/tiny-demo.ablations.md").read_text()
    assert all(f"### {load_ablation(name).summary}" in page for name in ablation_names())
