class base($packages: [string]) {
  include 'people', 'ssh'

  package { $packages: }

  file { '/etc/motd':
    content => "${node.name}.$domain is in ${node.environment}, and managed by Mosa.\n",
    mode => '0644',
  }
}
