const $domain = lookup('domain')

node 'web-*' {
  include 'role::web'
}

node 'db-*' {
  include 'role::db'
}

node 'bastion-*' {
  include 'role::bastion'
}

node default {
  fail("${node.name} has no role. Its name must start with web-, db- or bastion-.")
}

// The address of each node with a tag, in this environment.
function addresses($tag: string) {
  return [for $peer in nodes("tag=$tag", ['network.ip'], 0): $peer.facts.network.ip]
}
