summary: "CE-DA, Figure 3: aggregators"
# The figure's values were not at hand. The one given is from Table 1.
variants:
  - {label: description, method: ceda+description}
  - {label: label, method: ceda+label}
  - {label: mean, method: ceda+mean}
  - {label: align, method: ceda+align}
  - {label: dynamic, published: 83.31, method: ceda}
