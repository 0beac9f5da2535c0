summary: MiniLM, 40 training and 200 test rows per relation, one epoch; the default on a CPU or a Mac
train_rows: 40
test_rows: 200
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
budget: {epochs: 1, batch_size: 32, learning_rate: 1.0e-4, warmup: 0.1, decay: true}
# Each learning rate below is the best of 3e-5, 1e-4 and 3e-4 on a tuning split: see docs/protocol.md.
methods:
  alignre:
    options: {alignre.learning_rate: 1.0e-4}
  ceda:
    options: {ceda.learning_rate: 3.0e-4}
  twinre:
    options: {twinre.learning_rate: 3.0e-4}
  twinre+verifier:  # the budget, which a part does not get by itself
    options: {verifier.batch_size: 32, verifier.learning_rate: 1.0e-4}
  zsbert:
    options: {zsbert.learning_rate: 3.0e-4}
  rbert:
    options: {rbert.learning_rate: 3.0e-5}
  rematching:
    options: {rematching.learning_rate: 3.0e-4}
  emma:
    options: {emma.learning_rate: 3.0e-4}
  promptmatch:
    options: {promptmatch.learning_rate: 3.0e-4}
  relationprompt:  # it writes as many sentences as a seen relation has rows
    options: {relationprompt.learning_rate: 3.0e-4, relationprompt.samples: 40}
