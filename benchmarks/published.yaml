# Precision, recall and F1 by m, from Table 1 of the AlignRE paper (Li et al., 2024) or of the
# CE-DA paper (Zhang et al., 2025).
R-BERT:
  source: AlignRE
  note: FewRel at m=10 is a misprint; its P and R give 28.79
  scores:
    fewrel: {5: [42.19, 48.61, 45.17], 10: [25.52, 33.02, 25.52], 15: [16.95, 19.37, 18.08]}
    wikizsl: {5: [39.22, 43.27, 41.15], 10: [26.18, 29.69, 27.82], 15: [17.31, 18.82, 18.03]}
ZS-BERT:
  source: AlignRE
  note: its code reports the best test epoch
  scores:
    fewrel: {5: [76.96, 78.86, 77.9], 10: [56.92, 57.59, 57.25], 15: [35.54, 38.19, 36.82]}
    wikizsl: {5: [71.54, 72.39, 71.96], 10: [60.51, 60.98, 60.74], 15: [34.12, 34.38, 34.25]}
PromptMatch:
  source: CE-DA
  note: AlignRE prints this row as LaVeEntail
  scores:
    fewrel: {5: [91.14, 90.86, 91.0], 10: [83.05, 82.55, 82.8], 15: [72.83, 72.1, 72.46]}
    wikizsl: {5: [77.39, 75.9, 76.63], 10: [71.86, 71.14, 71.5], 15: [62.13, 61.76, 61.95]}
RelationPrompt:
  source: AlignRE
  note: trains on the test relations' names
  scores:
    fewrel: {5: [90.15, 88.5, 89.3], 10: [80.33, 79.62, 79.96], 15: [74.33, 72.51, 73.4]}
    wikizsl: {5: [70.66, 83.75, 76.63], 10: [68.51, 74.76, 71.5], 15: [63.69, 67.93, 65.74]}
RE-Matching:
  source: AlignRE
  scores:
    fewrel: {5: [92.82, 92.34, 92.58], 10: [83.21, 82.64, 82.93], 15: [73.8, 73.52, 73.66]}
    wikizsl: {5: [78.19, 78.41, 78.3], 10: [74.39, 73.54, 73.96], 15: [67.31, 67.33, 67.32]}
SUMASK:
  source: AlignRE
  scores:
    fewrel: {5: [78.27, 72.55, 75.3], 10: [64.77, 60.94, 62.8], 15: [44.76, 41.13, 42.87]}
    wikizsl: {5: [75.64, 70.96, 73.23], 10: [62.31, 61.08, 61.69], 15: [43.55, 40.27, 41.85]}
MICRE:
  source: CE-DA
  note: not rebuilt here
  scores:
    fewrel: {5: [89.34, 91.88, 90.59], 10: [80.67, 82.31, 81.48], 15: [73.74, 75.83, 74.77]}
    wikizsl: {5: [76.46, 78.53, 77.48], 10: [72.36, 74.88, 73.6], 15: [67.14, 68.87, 67.99]}
AlignRE:
  source: AlignRE
  note: its code trains on the dev relations and reports the best test epoch
  scores:
    fewrel: {5: [93.3, 92.9, 93.09], 10: [86.41, 85.14, 85.75], 15: [77.63, 77.0, 77.31]}
    wikizsl: {5: [83.11, 80.3, 81.64], 10: [75.0, 73.26, 74.1], 15: [69.01, 67.52, 68.26]}
EMMA:
  source: CE-DA
  note: splits unknown
  scores:
    fewrel: {5: [94.87, 94.48, 94.67], 10: [87.97, 86.48, 87.22], 15: [80.47, 79.73, 80.1]}
    wikizsl: {5: [91.32, 90.65, 90.98], 10: [86.0, 84.55, 85.27], 15: [78.51, 77.63, 78.07]}
CE-DA:
  source: CE-DA
  scores:
    fewrel: {5: [95.26, 95.08, 95.17], 10: [88.61, 87.6, 88.1], 15: [84.03, 82.6, 83.31]}
    wikizsl: {5: [88.01, 87.02, 87.51], 10: [82.54, 81.82, 82.16], 15: [75.33, 74.94, 75.13]}
