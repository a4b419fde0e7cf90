data:
  - data/common.yaml
