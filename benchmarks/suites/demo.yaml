summary: MiniLM on the bundled model-written data; for a first run and plugin development
dataset: demo
splits: 1
timed_sentences: 64
models:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  prototype_encoder: sentence-transformers/all-MiniLM-L6-v2
budget: {epochs: 1, batch_size: 16, learning_rate: 1.0e-4, warmup: 0.1, decay: true}
