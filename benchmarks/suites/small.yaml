summary: MiniLM, 40 training and 200 test rows per relation, one epoch; the default without a GPU
train_rows: 40
test_rows: 200
models:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  prototype_encoder: sentence-transformers/all-MiniLM-L6-v2
  reranker: sentence-transformers/all-MiniLM-L6-v2
  nli: cross-encoder/nli-MiniLM2-L6-H768
  generator: distilbert/distilgpt2
  extractor: google-t5/t5-small
  llm: google/flan-t5-small
budget: {epochs: 1, batch_size: 32, learning_rate: 1.0e-4, warmup: 0.1, decay: true}
# Each learning rate below is the best of 3e-5, 1e-4 and 3e-4 on a tuning split: see docs/protocol.md.
methods:
  alignre:
    options: {alignre.learning_rate: 1.0e-4}
  ceda:
    options: {ceda.learning_rate: 3.0e-4}
  twinre:
    options: {twinre.learning_rate: 3.0e-4}
  zsbert:
    options: {zsbert.learning_rate: 3.0e-4}
  rbert:
    options: {rbert.learning_rate: 3.0e-5}
  rematching:
    options: {rematching.learning_rate: 3.0e-4}
  emma:
    options: {emma.learning_rate: 3.0e-4}
  promptmatch:
    options: {promptmatch.learning_rate: 3.0e-4}
  relationprompt:  # it writes as many sentences as a seen relation has rows
    options: {relationprompt.learning_rate: 3.0e-4, relationprompt.samples: 40}
