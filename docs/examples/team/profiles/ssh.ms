class ssh($service: string, $forwarding: boolean = false) {
  $keys = flatten([for $account in values(lookup('people')): $account.ssh_keys ?? []])

  package { 'openssh-server': }

  // sshd needs this even to check a file, and makes it only as it starts.
  file { '/run/sshd':
    ensure => 'directory',
    mode => '0755',
  }

  // sshd keeps the first value that it reads, hence the low number.
  file { '/etc/ssh/sshd_config.d/00-team.conf':
    content => template('templates/sshd.conf.j2', {
      'keys_only' => $keys != [],
      'forwarding' => $forwarding,
    }),
    mode => '0644',
    validate => ['sshd', '-t', '-f', '%'],
    depends => [package['openssh-server'], file['/run/sshd'], class['people']],
    notify => service[$service],
  }

  service { $service:
    enable => true,
    reload => true,
    depends => package['openssh-server'],
  }
}
