// Delete somebody from the data, and the next rollout takes their account and their keys off every node.
class people {
  package { 'sudo': }
  group { 'admins': }

  for $login, $account in lookup('people') {
    user { $login:
      * => merge({ 'shell' => '/bin/bash', 'groups' => [] }, $account),
    }
  }

  file { '/etc/sudoers.d/admins':
    content => "%admins ALL=(ALL:ALL) NOPASSWD: ALL\n",
    mode => '0440',
    validate => ['visudo', '--check', '--file', '%'],
    depends => package['sudo'],
  }
}
