"""Models with random weights, which need no download: for checks, tests and timing."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from string import ascii_lowercase, digits, punctuation
from typing import Any

import torch
from tokenizers.pre_tokenizers import BertPreTokenizer

from zsre_bench.config import Model
from zsre_bench.engine.backbone import Backbone
from zsre_bench.engine.chat import Chat
from zsre_bench.engine.classifier import Classifier
from zsre_bench.engine.generator import Generator
from zsre_bench.engine.hub import quietly


class Shape(Model):
    """The size of a BERT, in transformers' terms. The defaults are as small as is useful."""

    vocab_size: int = 1000
    hidden_size: int = 32
    num_hidden_layers: int = 2
    num_attention_heads: int = 2
    intermediate_size: int = 64


def write_tiny_model(kind: type[Backbone], folder: Path, texts: Iterable[str]) -> Path:
    """A stand-in for a kind of model. Large weights make its output depend clearly on its input."""
    import transformers as hf

    shape = Shape()
    if not issubclass(kind, Generator | Chat | Classifier):
        return write_random_encoder(folder, texts, shape, initializer_range=0.2)
    tokenizer = random_tokenizer(texts, shape.vocab_size)
    if issubclass(kind, Classifier):
        labels = dict(enumerate(["contradiction", "entailment", "neutral"]))
        bert = hf.BertConfig(**shape.model_dump(), initializer_range=0.2, id2label=labels)
        return save_random(folder, hf.BertForSequenceClassification, bert, tokenizer)
    tokenizer.eos_token = tokenizer.sep_token
    gpt = hf.GPT2Config(
        vocab_size=len(tokenizer),
        n_embd=shape.hidden_size,
        n_layer=1,
        n_head=shape.num_attention_heads,
        initializer_range=0.2,
        bos_token_id=tokenizer.cls_token_id,
        eos_token_id=tokenizer.sep_token_id,
    )
    return save_random(folder, hf.GPT2LMHeadModel, gpt, tokenizer)


def write_random_encoder(folder: Path, texts: Iterable[str], shape: Shape, **config: Any) -> Path:
    """Save a BERT whose vocabulary is the commonest words of `texts`, and single characters."""
    from transformers import BertConfig, BertModel

    tokenizer = random_tokenizer(texts, shape.vocab_size)
    return save_random(folder, BertModel, BertConfig(**shape.model_dump(), **config), tokenizer)


def random_tokenizer(texts: Iterable[str], size: int) -> Any:
    from transformers import BertTokenizer

    split = BertPreTokenizer().pre_tokenize_str
    words = Counter(word for text in texts for word, _ in split(text.lower()))
    characters = ascii_lowercase + digits
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *punctuation, *characters]
    tokens += [f"##{character}" for character in characters]
    tokens += [word for word, _ in words.most_common()]
    vocabulary = list(dict.fromkeys(tokens))[:size]
    return BertTokenizer({token: n for n, token in enumerate(vocabulary)}, model_max_length=512)


def save_random(folder: Path, architecture: Any, config: Any, tokenizer: Any) -> Path:
    with quietly(), torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        architecture(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
