summary: "AlignRE, Table 5: ways to combine side information"
variants:
  - {label: S1 (one text), published: 72.61, method: alignre, set: {frozen_views.joined: "{label} {description} {aliases}"}}
  - label: S2 (one sentence)
    published: 71.52
    method: alignre
    set: {frozen_views.joined: "{label} (also known as {aliases}) is {description}"}
  - {label: S3 (mean), published: 76.88, method: alignre+mean}
  - {label: S4 (align), published: 77.31, method: alignre}
