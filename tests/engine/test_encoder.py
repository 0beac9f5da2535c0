from dataclasses import replace

import pytest
import torch
import transformers as hf
from support import batch_of
from torch.testing import assert_close

from zsre_bench import Classifier, Encoder, Span, Template
from zsre_bench.engine import backbone
from zsre_bench.engine.batching import Limits
from zsre_bench.engine.device import Device, pick_device
from zsre_bench.engine.hub import find_model
from zsre_bench.engine.random_models import random_tokenizer, save_random
from zsre_bench.speed.host_load import Kernels

PAIR = Template("{sentence} [SEP] {head} [MASK] {tail}")
CPU = pick_device("cpu", "fp32")
BART = {"layers": 1, "attention_heads": 2, "ffn_dim": 16}
STYLES = ["cpu", "cuda", "mps"]


@pytest.fixture(autouse=True)
def several_passes(monkeypatch):
    for name in ("_CPU_TRAINING", "_CPU_INFERENCE"):
        monkeypatch.setattr(backbone, name, Limits(padding=12, tokens=300, multiple=64))


def stock_masks(files, examples):
    model, tokenizer = files.load(hf.AutoModel)
    pairs = [(e.text(), f"{e.text(e.head)} [MASK] {e.text(e.tail)}") for e in examples]
    inputs = tokenizer(pairs, padding=True, return_tensors="pt")
    if getattr(model.config, "type_vocab_size", 0) < 2:
        inputs.pop("token_type_ids", None)
    return model, model(**inputs).last_hidden_state[inputs.input_ids == tokenizer.mask_token_id]


def gradients(model, states):
    direction = torch.randn(states.shape, generator=torch.Generator().manual_seed(0))
    (states * direction).sum().backward()
    return {name: w.grad for name, w in model.named_parameters() if "pooler" not in name}


@pytest.mark.parametrize("style", STYLES)
def test_states_and_gradients_equal_the_stock_models(files, demo, style):
    examples = batch_of(demo, 10, 3).examples
    encoder = Encoder(files, Device("cpu", "fp32", imitates=style))
    assert encoder.is_packed == (encoder.model.config.model_type != "electra")
    model, expected = stock_masks(files, examples)
    [masks] = encoder.read(examples, PAIR, "masks")
    assert_close(masks.first(), expected, atol=1e-4, rtol=0)
    with torch.no_grad():
        assert_close(encoder.read(examples, PAIR, "masks")[0].first(), expected, atol=1e-4, rtol=0)
    found = gradients(encoder.model, masks.first())
    assert_close(found, gradients(model, expected), atol=2e-3, rtol=1e-3)


@torch.no_grad()
@pytest.mark.parametrize("style", STYLES)
def test_a_classifiers_logits_equal_the_stock_models(files, demo, style):
    model, tokenizer = files.load(hf.AutoModelForSequenceClassification)
    examples = batch_of(demo, 10, 3).examples
    inputs = tokenizer([e.text() for e in examples], padding=True, return_tensors="pt")
    classifier = Classifier(files, Device("cpu", "fp32", imitates=style))
    assert classifier.is_packed == (model.config.model_type != "electra")
    found = classifier.logits(examples, Template(), [{}] * len(examples))
    assert_close(found, model(inputs.input_ids, inputs.attention_mask).logits, atol=1e-4, rtol=0)


def test_every_gradient_in_bf16_stays_close_to_float32(files, demo):
    examples = batch_of(demo, 10, 3).examples
    encoder = Encoder(files, pick_device("cpu", "bf16"))
    found = gradients(encoder.model, encoder.read(examples, PAIR, "masks")[0].first())
    for name, expected in gradients(*stock_masks(files, examples)).items():
        if expected.norm() > 1e-2:  # a key's bias has none
            assert (found[name] - expected).norm() < 0.1 * expected.norm(), name


def test_frozen_weights_get_no_gradient_in_bf16(tiny, demo):
    encoder = Encoder(find_model(tiny["encoder"]), pick_device("cpu", "bf16"))
    first, last = encoder.model.encoder.layer
    for frozen in (first, last.attention.self.key, last.output):
        frozen.requires_grad_(False)
    gradients(encoder, encoder.read(batch_of(demo).examples, PAIR, "masks")[0].first())
    assert all((w.grad is not None) == w.requires_grad for w in encoder.parameters())


@torch.no_grad()
@pytest.mark.parametrize("change", ["hook", "wrapper"])
def test_a_plugins_change_to_the_model_is_obeyed(tiny, demo, change):
    files, examples = find_model(tiny["encoder"]), batch_of(demo).examples
    encoder, doubled = Encoder(files, CPU), Encoder(files, CPU)
    for weight in doubled.model.encoder.layer[0].output.dense.parameters():
        weight.mul_(2)
    block = encoder.model.encoder.layer[0].output
    if change == "hook":
        block.dense.register_forward_hook(lambda module, inputs, output: 2 * output)
    else:
        block.dense = torch.nn.Sequential(block.dense, torch.nn.Linear(32, 32, bias=False))
        block.dense[1].weight.copy_(2 * torch.eye(32))
    found, expected = (each.read(examples, PAIR, "masks")[0].first() for each in (encoder, doubled))
    assert_close(found, expected, atol=1e-4, rtol=0)


@torch.no_grad()
def test_a_decoder_keeps_no_keys_and_values(texts, demo, tmp_path):
    sizes = {f"{side}_{k}": v for side in ("encoder", "decoder") for k, v in BART.items()}
    config = hf.BartConfig(vocab_size=1000, d_model=16, eos_token_id=3, pad_token_id=0, **sizes)
    save_random(tmp_path, hf.BartForSequenceClassification, config, random_tokenizer(texts, 1000))
    classifier, outputs = Classifier(find_model(str(tmp_path)), CPU), []
    classifier.model.register_forward_hook(lambda _, __, out: outputs.append(out))
    classifier.logits(batch_of(demo).examples, Template(), [{}] * 6)
    assert {name for output in outputs for name in output} == {
        "logits",
        "encoder_last_hidden_state",
    }


@torch.no_grad()
def test_apples_gpus_meet_few_shapes(tiny, demo):
    encoder, shapes = Encoder(find_model(tiny["encoder"]), Device("cpu", "fp32", "mps")), set()
    examples = batch_of(demo, 40, 1).examples

    def watch(name, arguments):
        if "attention" in name:
            shapes.add(arguments[0].shape)

    with Kernels(watch):
        for count in range(1, 33):
            rows = [replace(e, words=e.words + ("a",) * count, tail=Span(0, 1)) for e in examples]
            encoder.read(rows[:count], PAIR, "masks")
    assert 1 <= len(shapes) <= 8


@pytest.mark.parametrize("learning", [True, False])
def test_bf16_stays_close_to_float32(files, demo, learning):
    examples = batch_of(demo).examples
    with torch.set_grad_enabled(learning):
        [masks] = Encoder(files, pick_device("cpu", "bf16")).read(examples, PAIR, "masks")
    assert torch.cosine_similarity(masks.first(), stock_masks(files, examples)[1]).min() > 0.995


@torch.no_grad()
def test_prediction_follows_the_weights_after_training_or_loading(tiny):
    encoder = Encoder(find_model(tiny["encoder"]), pick_device("cpu", "fp32"))
    saved = {name: weight.clone() for name, weight in encoder.state_dict().items()}

    def predict():
        return encoder.eval().read_texts(["a river"], "cls")[0].first()

    before = predict()
    encoder.train().model.encoder.layer[0].output.dense.weight.mul_(2)
    assert not torch.allclose(predict(), before)
    encoder.load_state_dict(saved)
    assert_close(predict(), before)
