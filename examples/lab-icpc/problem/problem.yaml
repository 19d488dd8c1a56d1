name: Split
validation: custom
limits:
  memory: 512
