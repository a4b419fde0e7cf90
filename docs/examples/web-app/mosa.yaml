name: web-app
prune: true
