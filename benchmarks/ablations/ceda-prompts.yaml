summary: "CE-DA, Table 4: prompts"
variants:
  - label: P1 (in parentheses)
    published: 81.80
    method: ceda
    set: {ceda.prompt: "", ceda.head_marking: "{} (Subject)", ceda.tail_marking: "{} (Object)"}
  - label: P2 (a sentence)
    published: 81.63
    method: ceda
    set: {ceda.prompt: '{head} and {tail} have a "relation" in this sentence'}
  - {label: P3 (subject and object), published: 83.31, method: ceda}
