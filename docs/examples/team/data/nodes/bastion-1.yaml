people:
  ops: { shell: /bin/sh }
