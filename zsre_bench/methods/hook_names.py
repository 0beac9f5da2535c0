"""The hooks by name, apart from their signatures, so that listing plugins needs no torch."""

PROTOTYPE_HOOKS = ("encode_sentence", "build_prototype", "aggregate", "score")
OWNED_HOOKS = (*PROTOTYPE_HOOKS, "score_pairs")  # one part each; a later part takes it over
HOOKS = (*OWNED_HOOKS, "loss", "training_stages", "after_training", "adapt")
