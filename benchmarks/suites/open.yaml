summary: Any open models of up to 400M parameters, and any training rows and epochs
max_parameters: 400_000_000
default_train_rows: 40
test_rows: 200
models:
  encoder: google-bert/bert-base-uncased
  prototype_encoder: sentence-transformers/bert-base-nli-mean-tokens
  reranker: google-bert/bert-base-uncased
  nli: cross-encoder/nli-deberta-v3-base
  generator: openai-community/gpt2
  extractor: facebook/bart-base
  llm: google/flan-t5-base
revisions:
  google-bert/bert-base-uncased: 86b5e0934494bd15c9632b12f734a8a67f723594
  sentence-transformers/bert-base-nli-mean-tokens: 160a52b38a51ae87295ec3eabcf11755e5d27a8d
  google/flan-t5-base: 7bcac572ce56db69c1ea7c8af255c5d7c9672fc2
  cross-encoder/nli-deberta-v3-base: 6c749ce3425cd33b46d187e45b92bbf96ee12ec7
  openai-community/gpt2: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  facebook/bart-base: aadd2ab0ae0c8268c7c9693540e9904811f36177
stand_ins: {prototype_encoder: sentence-transformers/stsb-bert-base}
budget: {epochs: 1, batch_size: 32, learning_rate: 3.0e-5, warmup: 0.1, decay: true}
# The learning rates below are those that were tuned for `base`.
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
