summary: "CE-DA, Figure 4: the first stage's dropout"
# The figure's values were not at hand. The one given is from Table 1.
variants:
  - {label: dropout 0.1, method: ceda, set: {simcse.dropout: 0.1}}
  - {label: dropout 0.2, published: 83.31, method: ceda}
  - {label: dropout 0.3, method: ceda, set: {simcse.dropout: 0.3}}
  - {label: dropout 0.4, method: ceda, set: {simcse.dropout: 0.4}}
  - {label: dropout 0.5, method: ceda, set: {simcse.dropout: 0.5}}
