summary: MiniLM, 40 training and 200 test rows per relation, one epoch; the default without a GPU
train_rows: 40
test_rows: 200
models:
  encoder: sentence-transformers/all-MiniLM-L6-v2
  prototype_encoder: sentence-transformers/all-MiniLM-L6-v2
budget: {epochs: 1, batch_size: 32, learning_rate: 1.0e-4, warmup: 0.1, decay: true}
