summary: FewRel 2.0's PubMed set (Gao et al., 2019), 10 relations with names only; for the transfer track
examples:
  - repository: thunlp/FewRel
    commit: 278a2315d2138810a379cd8d5718914dc56e2582
    path: data/val_pubmed.json
    blob: cb7098a24db7cdcc213ffa3e0826967b15e2897b
