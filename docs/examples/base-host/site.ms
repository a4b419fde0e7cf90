// What every Debian or Ubuntu server gets: administrators, SSH by key only, safer network settings, housekeeping.

node default {
  include 'admins'
  include 'ssh'
  include 'network'
  include 'housekeeping'
}

class admins {
  package { 'sudo': }
  group { 'admins': }

  for $login, $admin in data('admins.yaml') {
    user { $login:
      ensure => $admin.ensure ?? 'present',
      shell => '/bin/bash',
      groups => ['admins'],
      ssh_keys => $admin.keys ?? [],
    }
  }

  file { '/etc/sudoers.d/admins':
    content => "%admins ALL=(ALL:ALL) NOPASSWD: ALL\n",
    mode => '0440',
    validate => ['visudo', '--check', '--file', '%'],
    depends => package['sudo'],
  }
}

class ssh {
  package { 'openssh-server': }

  service { 'ssh':
    enable => true,
    reload => true,
    depends => package['openssh-server'],
  }

  $present = [for $admin in values(data('admins.yaml')) if ($admin.ensure ?? 'present') == 'present': $admin]
  if flatten([for $admin in $present: $admin.keys ?? []]) == [] {
    warn('Nobody in admins.yaml has a key, so sshd is left as it is: locking it down would lock you out.')
  } else {
    // sshd needs this even to check a file, and makes it only as it starts.
    file { '/run/sshd':
      ensure => 'directory',
      mode => '0755',
    }

    // sshd keeps the first value that it reads, hence the low number. The keys are in place before it applies.
    file { '/etc/ssh/sshd_config.d/00-hardening.conf':
      source => 'sshd.conf',
      mode => '0644',
      validate => ['sshd', '-t', '-f', '%'],
      depends => [package['openssh-server'], file['/run/sshd'], class['admins']],
      notify => service['ssh'],
    }
  }
}

class network {
  sysctl { [
    'net.ipv4.conf.all.accept_redirects',
    'net.ipv4.conf.all.accept_source_route',
    'net.ipv4.conf.all.send_redirects',
    'net.ipv4.conf.default.accept_redirects',
    'net.ipv4.conf.default.send_redirects',
  ]:
    value => 0,
  }

  sysctl { 'net.ipv4.tcp_syncookies':
    value => 1,
  }
}

class housekeeping {
  package { 'cron': }

  service { 'cron':
    enable => true,
  }

  // spread() gives each node a minute of its own, the same on every run.
  cron { 'save-package-list':
    command => 'dpkg --get-selections > /var/backups/packages-$(date +%a)',
    schedule => "${spread(60)} 3 * * *",
  }
}
