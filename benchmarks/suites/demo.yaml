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
revisions:
  sentence-transformers/all-MiniLM-L6-v2: 1110a243fdf4706b3f48f1d95db1a4f5529b4d41
  cross-encoder/nli-MiniLM2-L6-H768: b95119ce93d3e065de6214e38cd4a97b0f2f2c6d
  distilbert/distilgpt2: 2290a62682d06624634c1f46a6ad5be0f47f38aa
  google-t5/t5-small: df1b051c49625cf57a3d0d8d3863ed4d13564fe4
  google/flan-t5-small: 0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab
budget: {epochs: 1, batch_size: 16, learning_rate: 1.0e-4, warmup: 0.1, decay: true}
methods:
  relationprompt:
    options: {relationprompt.samples: 16}  # as many as a seen relation has rows
