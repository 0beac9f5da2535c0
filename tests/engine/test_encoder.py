import pytest
import torch
import transformers as hf
from support import batch_of
from torch.testing import assert_close

from zsre_bench import Classifier, Encoder, Template
from zsre_bench.engine import backbone
from zsre_bench.engine.batching import Limits
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.hub import find_model
from zsre_bench.engine.random_models import Shape, random_tokenizer, save_random

PAIR = Template("{sentence} [SEP] {head} [MASK] {tail}")


@pytest.fixture(scope="module", params=["Bert", "Roberta", "MPNet"])
def files(request, tmp_path_factory, texts):
    """The first two are packed; the last takes the general path."""
    shape = Shape().model_dump() | {"initializer_range": 0.2, "pad_token_id": 1}
    config = getattr(hf, f"{request.param}Config")(**shape)
    model = getattr(hf, f"{request.param}Model")
    folder = tmp_path_factory.mktemp("model")
    tokenizer = random_tokenizer(texts, 1000)
    tokenizer = hf.BertTokenizer({**tokenizer.vocab, "[PAD]": 1, "[UNK]": 0})
    return find_model(str(save_random(folder, model, config, tokenizer)))


def stock_masks(files, examples):
    model, tokenizer = files.load(hf.AutoModel)
    pairs = [(e.text(), f"{e.text(e.head)} [MASK] {e.text(e.tail)}") for e in examples]
    inputs = tokenizer(pairs, padding=True, return_tensors="pt")
    if model.config.model_type == "mpnet":
        del inputs["token_type_ids"]
    return model, model(**inputs).last_hidden_state[inputs.input_ids == tokenizer.mask_token_id]


def test_states_and_gradients_equal_the_stock_models(files, demo, monkeypatch):
    monkeypatch.setattr(backbone, "_CPU_TRAINING", Limits(padding=12, tokens=300, multiple=64))
    examples = batch_of(demo, 10, 3).examples
    encoder = Encoder(files, pick_device("cpu", "fp32"))
    model, expected = stock_masks(files, examples)
    [masks] = encoder.read(examples, PAIR, "masks")
    assert_close(masks.first(), expected, atol=1e-4, rtol=0)
    with torch.no_grad():
        assert_close(encoder.read(examples, PAIR, "masks")[0].first(), expected, atol=1e-4, rtol=0)

    direction = torch.randn_like(expected)
    for states in (masks.first(), expected):
        (states * direction).sum().backward()
    for name, weight in encoder.model.named_parameters():
        assert_close(weight.grad, model.get_parameter(name).grad, atol=2e-3, rtol=1e-3)


@torch.no_grad()
def test_a_classifiers_logits_equal_the_stock_models(files, demo, tmp_path, monkeypatch):
    monkeypatch.setattr(backbone, "_CPU_INFERENCE", Limits(padding=12, tokens=300, multiple=64))
    model, tokenizer = files.load(hf.AutoModelForSequenceClassification)
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path)
    examples = batch_of(demo, 10, 3).examples
    inputs = tokenizer([e.text() for e in examples], padding=True, return_tensors="pt")
    classifier = Classifier(find_model(str(tmp_path)), pick_device("cpu", "fp32"))
    found = classifier.logits(examples, Template(), [{}] * len(examples))
    assert_close(found, model(inputs.input_ids, inputs.attention_mask).logits, atol=1e-4, rtol=0)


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
