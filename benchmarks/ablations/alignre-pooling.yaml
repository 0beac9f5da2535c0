summary: "AlignRE, Table 3: which tokens are pooled"
variants:
  - {label: "[CLS]", published: 73.27, method: alignre+readout}
  - {label: mean of the sentence, published: 73.85, method: alignre+readout, set: {readout.positions: [sentence]}}
  - {label: mean of sentence and prompt, published: 73.94, method: alignre+readout, set: {readout.positions: [all]}}
  - {label: mean of the masks, published: 77.31, method: alignre}
