summary: BERT-base, 40 training and 200 test rows per relation, one epoch
train_rows: 40
test_rows: 200
models:
  encoder: google-bert/bert-base-uncased
  prototype_encoder: sentence-transformers/all-mpnet-base-v2
  reranker: google-bert/bert-base-uncased
  nli: facebook/bart-large-mnli
  generator: openai-community/gpt2
  extractor: facebook/bart-base
  llm: google/flan-t5-base
stand_ins: {prototype_encoder: sentence-transformers/stsb-bert-base}
budget: {epochs: 1, batch_size: 32, learning_rate: 3.0e-5, warmup: 0.1, decay: true}
# The learning rates below were chosen on a tuning split: see docs/protocol.md.
methods:
  alignre:
    options: {alignre.learning_rate: 1.0e-4}
  ceda:
    options: {ceda.learning_rate: 1.0e-4}
  twinre:
    options: {twinre.learning_rate: 1.0e-4}
  zsbert:
    options: {zsbert.learning_rate: 3.0e-4}
  relationprompt:
    options: {relationprompt.samples: 40}  # as many as a seen relation has rows
