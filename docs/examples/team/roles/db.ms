// PostgreSQL, for Debian and Ubuntu. It lets in the nodes that are tagged web.
class role::db($version: string, $settings: map = {}) {
  include 'base'

  $directory = "/etc/postgresql/$version/main"
  $memory = { 'shared_buffers' => "${facts.memory.total_mb / 4}MB" }

  package { "postgresql-$version": }

  file { "$directory/conf.d/team.conf":
    content => template(
      'templates/postgresql.conf.j2',
      { 'settings' => merge($memory, $settings) },
    ),
    mode => '0644',
    depends => package["postgresql-$version"],
    notify => service['postgresql'],
  }

  for $address in addresses('web') {
    line { "hostssl all all $address/32 scram-sha-256":
      path => "$directory/pg_hba.conf",
      depends => package["postgresql-$version"],
      notify => service['postgresql'],
    }
  }

  service { 'postgresql':
    enable => true,
  }
}
