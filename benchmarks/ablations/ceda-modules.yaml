summary: "CE-DA, Table 2: without each module"
variants:
  - {label: without dropout noise augmentation, published: 82.60, method: ceda-simcse}
  - {label: without entity emphasis prompting, published: 82.04, method: ceda, set: {ceda.prompt: ""}}
  - {label: without dynamic aggregation, published: 81.09, method: ceda+mean}
  - {label: CE-DA, published: 83.31, method: ceda}
