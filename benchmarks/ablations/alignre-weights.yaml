summary: "AlignRE, section 4.1: the weights α, β, γ of the three masks"
# The paper names these values, and prints a figure only for its choice.
variants:
  - {label: "α = β = 0, γ = 1", method: alignre, set: {alignre.mask_weights: [0.0, 0.0, 1.0]}}
  - {label: "α = β = 0.1, γ = 0.8", method: alignre, set: {alignre.mask_weights: [0.1, 0.1, 0.8]}}
  - {label: "α = β = 0.2, γ = 0.6", method: alignre, set: {alignre.mask_weights: [0.2, 0.2, 0.6]}}
  - {label: "α = β = 0.33, γ = 0.33", published: 77.31, method: alignre}
  - {label: "α = β = 0.4, γ = 0.2", method: alignre, set: {alignre.mask_weights: [0.4, 0.4, 0.2]}}
  - {label: "α = β = 0.5, γ = 0", method: alignre, set: {alignre.mask_weights: [0.5, 0.5, 0.0]}}
