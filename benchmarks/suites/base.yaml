summary: BERT-base, 40 training and 200 test rows per relation, one epoch
train_rows: 40
test_rows: 200
models:
  encoder: google-bert/bert-base-uncased
  prototype_encoder: sentence-transformers/all-mpnet-base-v2  # a stand-in for stsb-bert-base
budget: {epochs: 1, batch_size: 32, learning_rate: 3.0e-5, warmup: 0.1, decay: true}
