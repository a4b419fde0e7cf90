website:
  connections: 768
  root: /var/www
