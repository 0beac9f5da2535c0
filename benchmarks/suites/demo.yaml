summary: MiniLM on the bundled model-written data; for a first run and plugin development
dataset: demo
splits: 1
timed_sentences: 64
models:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  prototype_encoder: sentence-transformers/all-MiniLM-L6-v2
  reranker: sentence-transformers/all-MiniLM-L6-v2
  nli: cross-encoder/nli-MiniLM2-L6-H768
  generator: distilbert/distilgpt2
  extractor: google-t5/t5-small
  llm: google/flan-t5-small
budget: {epochs: 1, batch_size: 16, learning_rate: 1.0e-4, warmup: 0.1, decay: true}
methods:
  relationprompt:
    options: {relationprompt.samples: 16}  # as many as a seen relation has rows
