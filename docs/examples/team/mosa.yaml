name: team
prune: true

# Most specific first.
data:
  - data/nodes/${node.name}.yaml
  - data/env/${node.environment}.yaml
  - data/os/${facts.os.family}.yaml
  - data/common.yaml

# It could as well come from git, and would then be pinned in mosa.lock.
modules:
  website: { path: modules/website }

ignore: [README.md, tests/**]
