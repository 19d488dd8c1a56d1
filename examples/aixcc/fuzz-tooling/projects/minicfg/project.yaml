language: c
sanitizers:
  - address
