// The one host that is open to the internet. People jump through it to the others.
class role::bastion {
  include 'base'

  class { 'ssh':
    forwarding => true,
  }
}
