summary: "CE-DA, Table 3: joint against two-stage training"
variants:
  - {label: joint, published: 82.94, method: ceda, set: {simcse.joint: true}}
  - {label: two-stage, published: 83.31, method: ceda}
