summary: Each paper's own models and settings, on all rows; the default on a GPU
timed_sentences: 2048
# There is no budget: a plugin's defaults are its paper's settings.
models:
  encoder: google-bert/bert-base-uncased
  prototype_encoder: sentence-transformers/stsb-bert-base
  reranker: google-bert/bert-base-uncased
  nli: facebook/bart-large-mnli
  generator: openai-community/gpt2
  extractor: facebook/bart-base
  llm: openai:gpt-3.5-turbo
methods:
  zsbert:
    models:
      encoder: google-bert/bert-large-cased
      prototype_encoder: sentence-transformers/bert-large-nli-mean-tokens
