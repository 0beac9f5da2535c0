import pytest
import transformers as hf

from zsre_bench.engine.hub import find_model
from zsre_bench.engine.random_models import Shape, random_tokenizer, save_random

# Windows and buckets are small, so that short sentences reach past them.
CONFIGS = {
    "Bert": {},
    "Roberta": {},
    "XLMRoberta": {"type_vocab_size": 1},
    "MPNet": {},
    "DebertaV2": {
        **dict.fromkeys(["relative_attention", "share_att_key"], True),
        "pos_att_type": ["p2c", "c2p"],
        "position_buckets": 8,
        "position_biased_input": False,
        "norm_rel_ebd": "layer_norm",
        "pooler_hidden_size": 32,
    },
    "ModernBert": {
        "local_attention": 8,
        **{f"{n}_token_id": 2 for n in ("bos", "eos", "cls", "sep")},
    },
    "Electra": {},  # it takes the general path
}


@pytest.fixture(scope="module", params=CONFIGS)
def files(request, tmp_path_factory, texts):
    shape = Shape().model_dump() | {"initializer_range": 0.2, "pad_token_id": 1}
    config = getattr(hf, f"{request.param}Config")(**shape, **CONFIGS[request.param])
    model = getattr(hf, f"{request.param}ForSequenceClassification")
    folder = tmp_path_factory.mktemp("model")
    tokenizer = random_tokenizer(texts, 1000)
    tokenizer = hf.BertTokenizer({**tokenizer.vocab, "[PAD]": 1, "[UNK]": 0})
    return find_model(str(save_random(folder, model, config, tokenizer)))
