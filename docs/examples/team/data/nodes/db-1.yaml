people:
  dev: !remove
