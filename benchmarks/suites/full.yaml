summary: BERT-base, all rows and five epochs for every method; the like-for-like table, on a GPU
timed_sentences: 2048
models:
  encoder: google-bert/bert-base-uncased
  prototype_encoder: sentence-transformers/stsb-bert-base
  reranker: google-bert/bert-base-uncased
  nli: facebook/bart-large-mnli
  generator: openai-community/gpt2
  extractor: facebook/bart-base
  llm: google/flan-t5-base
budget: {epochs: 5}
