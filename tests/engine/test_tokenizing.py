import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import MINILM
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer

from zsre_bench import Example, Span, Template
from zsre_bench.engine.hub import find_model
from zsre_bench.engine.tokenizing import PieceTokenizer

NLI = "cross-encoder/nli-MiniLM2-L6-H768"
PROMPTED = Template('{sentence} [SEP] [MASK] {head} [MASK] {tail} is "[MASK]"', "# {} #", "@ {} @")
WORDS = [
    "a",
    "unbelievably",
    "București",
    "北京",
    "😀",
    "#",
    "@",
    "[MASK]",
    "[SEP]",
    "{head}",
    "x-y",
]


@pytest.fixture(scope="module")
def stock():
    return AutoTokenizer.from_pretrained(find_model(MINILM).path)


@pytest.fixture(scope="module")
def encode(stock):
    tokenizer = PieceTokenizer(stock, 128)
    return lambda example: tokenizer(PROMPTED.fill([example]))


def pieces(stock, words):
    return stock(" ".join(words), add_special_tokens=False, split_special_tokens=True).input_ids


def at(tokens, name):
    return tokens.ids[tokens.at(name)].tolist()


@st.composite
def examples(draw):
    words = draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=8))
    starts = [draw(st.integers(0, len(words) - 1)) for _ in range(2)]
    spans = [Span(start, draw(st.integers(start + 1, len(words)))) for start in starts]
    return Example((*words, " ", "\n"), *spans)


@given(examples())
def test_positions_are_right_at_word_piece_level(stock, encode, example):
    """Entities may overlap, nest or coincide, and words may look like markers or slots."""
    tokens = encode(example)
    for name, (start, end), marker in (("head", example.head, "#"), ("tail", example.tail, "@")):
        assert at(tokens, name) == pieces(stock, example.words[start:end])
        assert at(tokens, f"{name}_marker") == pieces(stock, marker)
        assert 1 <= tokens.at(name).argmax() - tokens.at(f"{name}_marker").argmax() <= 2
    assert at(tokens, "masks") == [stock.mask_token_id] * 3
    assert [sum(tokens.ids == n) for n in (stock.mask_token_id, stock.sep_token_id)] == [3, 2]
    assert len(at(tokens, "sentence")) == len(pieces(stock, example.words)) + 4


def test_the_input_is_what_the_stock_tokeniser_gives(stock, encode):
    tokens = encode(Example.from_text("In Ulm Einstein was born", "Einstein", "Ulm"))
    expected = stock("In @ Ulm @ # Einstein # was born", '[MASK] Einstein [MASK] Ulm is "[MASK]"')
    assert tokens.ids.tolist() == expected.input_ids
    assert tokens.at("second").tolist() == expected.token_type_ids


@pytest.fixture(scope="module", params=[MINILM, NLI, "google-t5/t5-small"])
def any_stock(request):
    """Word pieces, bytes, and sentence pieces, all framed as BERT's."""
    tokenizer = AutoTokenizer.from_pretrained(find_model(request.param).path)
    frame = [("<open>", 1), ("<sep>", 2)]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(
        single="<open> $A <sep>", pair="<open> $A <sep> $B <sep>", special_tokens=frame
    )
    return tokenizer, PieceTokenizer(tokenizer, 512)


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=8), min_size=1, max_size=4))
def test_word_by_word_gives_each_whole_sentences_tokens(any_stock, sentences):
    stock, tokenizer = any_stock
    batch = [Example(tuple(words), Span(0, 1), Span(0, len(words))) for words in sentences]
    tokens = tokenizer(Template().fill(batch))
    expected = [[1, *pieces(stock, words), 2] for words in sentences]
    assert tokens.lengths.tolist() == list(map(len, expected))
    assert tokens.ids.tolist() == [token for row in expected for token in row]


@pytest.mark.parametrize("head", [Span(3, 5), Span(1990, 1992)])
def test_a_long_row_keeps_both_entities_their_neighbours_and_the_prompt(stock, encode, head):
    words = ["filler"] * 2000
    words[head.start : head.end], words[1499:1502] = (
        ["ada", "lovelace"],
        ["left", "london", "today"],
    )
    tokens = encode(Example(tuple(words), head, Span(1500, 1501)))
    assert tokens.shortened
    assert 120 <= len(tokens.ids) <= 128
    assert stock.decode(at(tokens, "head")) == "ada lovelace"
    assert "left @ london @ today" in stock.decode(tokens.ids)
    assert len(at(tokens, "masks")) == 3


def test_real_rows_have_their_entities_pieces(stock, encode, fewrel):
    for example in (row.example for rows in fewrel.rows.values() for row in rows[:25]):
        tokens = encode(example)
        for name, (start, end) in (("head", example.head), ("tail", example.tail)):
            assert tokens.shortened or at(tokens, name) == pieces(stock, example.words[start:end])


@given(st.lists(examples(), min_size=1, max_size=4))
def test_remembered_words_give_the_same_tokens(any_stock, batch):
    """The tokeniser outlives each example, so a batch mixes known words with new ones."""
    _, tokenizer = any_stock
    filled = Template("{sentence} [SEP] {head} of {tail}", "# {} #").fill(batch)
    remembered, fresh = tokenizer(filled, remember=True), tokenizer(filled)
    for field in ("ids", "flags", "lengths"):
        assert getattr(remembered, field).tolist() == getattr(fresh, field).tolist()
