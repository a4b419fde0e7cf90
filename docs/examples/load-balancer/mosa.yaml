name: load-balancer
prune: true
