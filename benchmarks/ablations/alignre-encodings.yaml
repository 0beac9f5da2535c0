summary: "AlignRE, Table 2: sentence encodings and prototype sources"
# A1 to A4 concatenate the states that they name, into a new layer; A5 pools the three masks.
variants:
  - {label: A1 label, published: 34.67, method: alignre+readout+layer_rate+label, set: &A1 {readout.positions: [head_marker, tail_marker], readout.prompt: ""}}
  - {label: A1 description, published: 35.61, method: alignre+readout+layer_rate+description, set: *A1}
  - {label: A1 aliases, published: 32.68, method: alignre+readout+layer_rate, set: {<<: *A1, frozen_views.kinds: [alias]}}
  - {label: A1 aggregated, published: 43.71, method: alignre+readout+layer_rate, set: *A1}
  - {label: A2 label, published: 36.23, method: alignre+readout+layer_rate+label, set: &A2 {readout.positions: [cls, head, tail], readout.prompt: ""}}
  - {label: A2 description, published: 36.89, method: alignre+readout+layer_rate+description, set: *A2}
  - {label: A2 aliases, published: 33.14, method: alignre+readout+layer_rate, set: {<<: *A2, frozen_views.kinds: [alias]}}
  - {label: A2 aggregated, published: 52.80, method: alignre+readout+layer_rate, set: *A2}
  - {label: A3 label, published: 39.30, method: alignre+readout+layer_rate+label, set: &A3 {readout.positions: [masks, head_marker, tail_marker]}}
  - {label: A3 description, published: 38.52, method: alignre+readout+layer_rate+description, set: *A3}
  - {label: A3 aliases, published: 28.87, method: alignre+readout+layer_rate, set: {<<: *A3, frozen_views.kinds: [alias]}}
  - {label: A3 aggregated, published: 50.38, method: alignre+readout+layer_rate, set: *A3}
  - {label: A4 label, published: 44.19, method: alignre+readout+layer_rate+label, set: &A4 {readout.positions: [masks, head, tail]}}
  - {label: A4 description, published: 32.86, method: alignre+readout+layer_rate+description, set: *A4}
  - {label: A4 aliases, published: 32.66, method: alignre+readout+layer_rate, set: {<<: *A4, frozen_views.kinds: [alias]}}
  - {label: A4 aggregated, published: 42.74, method: alignre+readout+layer_rate, set: *A4}
  - {label: A5 label, published: 70.58, method: alignre+label}
  - {label: A5 description, published: 68.65, method: alignre+description}
  - {label: A5 aliases, published: 68.41, method: alignre, set: {frozen_views.kinds: [alias]}}
  - {label: A5 aggregated, published: 77.31, method: alignre}
