summary: "AlignRE, Table 4: prompts"
variants:
  - {label: P1, published: 76.07, method: alignre, set: {alignre.prompt: "[MASK] {head} [MASK] [MASK] {tail}"}}
  - {label: P2, published: 76.11, method: alignre, set: {alignre.prompt: "[MASK] {head} is [MASK] of [MASK] {tail}"}}
  - label: P3 (no entity masks)
    published: 76.87
    method: alignre
    set: {alignre.prompt: 'The relation between {head} and {tail} is "[MASK]"', alignre.mask_weights: [1.0]}
  - label: P4 (no entity names)
    published: 75.25
    method: alignre
    set: {alignre.prompt: 'The relation between [MASK] and [MASK] is "[MASK]"'}
  - {label: P5 (no markers), published: 77.28, method: alignre, set: {alignre.markers: false}}
  - {label: P6, published: 77.31, method: alignre}
