summary: "AlignRE, Figure 3: which side information, and how many aliases"
# The figure's values were not at hand. Those given are the same variants' in Table 2.
variants:
  - {label: label, published: 70.58, method: alignre+label}
  - {label: description, published: 68.65, method: alignre+description}
  - {label: 3 aliases, published: 68.41, method: alignre, set: {frozen_views.kinds: [alias]}}
  - {label: label + description, method: alignre, set: {frozen_views.aliases: 0}}
  - {label: label + description + 1 alias, method: alignre, set: {frozen_views.aliases: 1}}
  - {label: label + description + 2 aliases, method: alignre, set: {frozen_views.aliases: 2}}
  - {label: label + description + 3 aliases, published: 77.31, method: alignre}
  - {label: label + description + 5 aliases, method: alignre, set: {frozen_views.aliases: 5}}
