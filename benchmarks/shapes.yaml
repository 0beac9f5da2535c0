# The suites' encoders, for `speed --random-weights`.
sentence-transformers/all-MiniLM-L6-v2:
  {vocab_size: 30522, hidden_size: 384, num_hidden_layers: 6, num_attention_heads: 12, intermediate_size: 1536}
google-bert/bert-base-uncased:
  {vocab_size: 30522, hidden_size: 768, num_hidden_layers: 12, num_attention_heads: 12, intermediate_size: 3072}
