summary: MiniLM, all rows, five epochs; a quick all-rows table on a GPU
timed_sentences: 2048
models:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  prototype_encoder: sentence-transformers/all-MiniLM-L6-v2
  reranker: sentence-transformers/all-MiniLM-L6-v2
  nli: cross-encoder/nli-MiniLM2-L6-H768
  generator: distilbert/distilgpt2
  extractor: google-t5/t5-small
  llm: google/flan-t5-small
budget: {epochs: 5, batch_size: 64, learning_rate: 2.0e-5, warmup: 0.1, decay: true}
