summary: "AlignRE, not in the paper: the learning rate of the new layer in Table 2"
# A5 needs no such layer. As a control, naming its masks twice gives it one.
variants:
  - {label: A1 with a layer at the encoder's rate, method: alignre+readout, set: &A1 {readout.positions: [head_marker, tail_marker], readout.prompt: ""}}
  - {label: A1 with a layer at its own rate, method: alignre+readout+layer_rate, set: *A1}
  - {label: A2 with a layer at the encoder's rate, method: alignre+readout, set: &A2 {readout.positions: [cls, head, tail], readout.prompt: ""}}
  - {label: A2 with a layer at its own rate, method: alignre+readout+layer_rate, set: *A2}
  - {label: A3 with a layer at the encoder's rate, method: alignre+readout, set: &A3 {readout.positions: [masks, head_marker, tail_marker]}}
  - {label: A3 with a layer at its own rate, method: alignre+readout+layer_rate, set: *A3}
  - {label: A4 with a layer at the encoder's rate, method: alignre+readout, set: &A4 {readout.positions: [masks, head, tail]}}
  - {label: A4 with a layer at its own rate, method: alignre+readout+layer_rate, set: *A4}
  - {label: A5 with a layer at the encoder's rate, method: alignre+readout, set: &A5 {readout.positions: [masks, masks]}}
  - {label: A5 with a layer at its own rate, method: alignre+readout+layer_rate, set: *A5}
  - {label: A5 with no layer, method: alignre}
