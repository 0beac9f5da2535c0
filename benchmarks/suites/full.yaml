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
revisions:
  google-bert/bert-base-uncased: 86b5e0934494bd15c9632b12f734a8a67f723594
  google/flan-t5-base: 7bcac572ce56db69c1ea7c8af255c5d7c9672fc2
  facebook/bart-large-mnli: d7645e127eaf1aefc7862fd59a17a5aa8558b8ce
  openai-community/gpt2: 607a30d783dfa663caf39e06633721c8d4cfcd7e
  facebook/bart-base: aadd2ab0ae0c8268c7c9693540e9904811f36177
budget: {epochs: 5}
