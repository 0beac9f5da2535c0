import pytest
import torch
import transformers as hf
from torch.testing import assert_close

from zsre_bench import Generator
from zsre_bench.engine.device import pick_device
from zsre_bench.engine.hub import find_model
from zsre_bench.engine.random_models import random_tokenizer, save_random

PROMPTS = ["the river flows through the old city", "a film", "a film"]
TEXTS = ["of", "was made in the north", "is long"]


@pytest.fixture(scope="module", params=["gpt2", "t5", "bart"])
def generator(request, tmp_path_factory, tiny, texts):
    folder = tiny["generator"]
    if request.param != "gpt2":
        tokenizer = random_tokenizer(texts, 1000)
        tokenizer.eos_token = "[SEP]"
        common = {"vocab_size": 1000, "d_model": 32, "eos_token_id": 3, "decoder_start_token_id": 0}
        model, config = {
            "t5": (hf.T5ForConditionalGeneration, hf.T5Config(**common, d_ff=32, num_layers=1)),
            "bart": (
                hf.BartForConditionalGeneration,
                hf.BartConfig(**common, encoder_layers=1, decoder_layers=1, init_std=0.2),
            ),
        }[request.param]
        folder = save_random(tmp_path_factory.mktemp("lm"), model, config, tokenizer)
    return Generator(find_model(str(folder)), pick_device("cpu", "fp32"))


@pytest.mark.parametrize("learning", [True, False])
@pytest.mark.parametrize("forced", [["", "", ""], ["the city", "it is old and", "it is old and"]])
def test_likelihoods_equal_the_stock_models_loss(generator, learning, forced):
    with torch.set_grad_enabled(learning):
        found, counts = generator.log_likelihood(PROMPTS, TEXTS, forced)
    for *texts, value, count in zip(PROMPTS, forced, TEXTS, found, counts, strict=True):
        source, given, answer = generator.tokenizer(texts, add_special_tokens=False).input_ids
        answer += [3]
        inputs = {"labels": [-100] * len(given) + answer}
        if generator.is_causal:
            inputs["input_ids"] = source + given + answer
            inputs["labels"] = [-100] * len(source) + inputs["labels"]
        else:
            inputs |= {"input_ids": [*source, 3], "decoder_input_ids": [0, *given, *answer[:-1]]}
        loss = generator.model(**{name: torch.tensor([ids]) for name, ids in inputs.items()}).loss
        assert count == len(answer)
        assert_close(value, -loss * len(answer), atol=1e-3, rtol=1e-4)


def test_a_sample_depends_on_its_seed_and_not_on_its_companions(generator):
    together = generator.sample(PROMPTS, [1, 2, 3], max_tokens=6)
    alone = [generator.sample([p], [n], max_tokens=6)[0] for n, p in enumerate(PROMPTS, 1)]
    assert together == alone
    assert together[1] != together[2]
