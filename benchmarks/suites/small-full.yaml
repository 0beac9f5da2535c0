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
revisions:
  sentence-transformers/all-MiniLM-L6-v2: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  cross-encoder/nli-MiniLM2-L6-H768: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d
  distilbert/distilgpt2: 2290a62682d06624634c1f46a6ad5be0f47f38aa
  google-t5/t5-small: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
  google/flan-t5-small: 0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab
budget: {epochs: 5, batch_size: 64, learning_rate: 2.0e-5, warmup: 0.1, decay: true}
# Each learning rate below is the best of four on a tuning split: see docs/protocol.md.
methods:
  alignre:
    options: {alignre.learning_rate: 8.0e-5}
  ceda:
    options: {ceda.learning_rate: 8.0e-5}
  twinre:
    options: {twinre.learning_rate: 2.0e-5}
