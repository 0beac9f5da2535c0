summary: BERT-base, all rows and five epochs for every method; the like-for-like table, on a GPU
timed_sentences: 2048
models:
  encoder: google-bert/bert-base-uncased
  prototype_encoder: sentence-transformers/stsb-bert-base
budget: {epochs: 5}
