summary: "TwinRE: without each part"
variants:
  - {label: without the hubness correction, method: twinre-hubness}
  - {label: without pretrained weight, method: twinre-anchor}
  - {label: AlignRE's prompt, method: twinre, set: {twinre.prompt: 'The relation between [MASK] {head} and [MASK] {tail} is "[MASK]"'}}
  - {label: the bare description, method: twinre, set: {twinre.labelled_description: false}}
  - {label: three aliases, method: twinre, set: {twinre.aliases: 3}}
  - {label: with dropout, method: twinre, set: {twinre.dropout: 0.1}}
  - {label: TwinRE, method: twinre}
