// A static site on nginx, for Debian and Ubuntu.

node default {
  class { 'website':
    domain => 'example.com',
  }
}

class website($domain, $port = 80) {
  $root = "/var/www/$domain"

  // It starts below, once it has its real configuration.
  package { 'nginx':
    start => false,
  }

  user { 'deploy':
    comment => 'Owns the pages',
  }

  file { $root:
    ensure => 'directory',
    owner => 'deploy',
    parents => true,
  }

  file { "$root/index.html":
    source => 'site/index.html',
    owner => 'deploy',
    mode => '0644',
  }

  // nginx validates the new file first. If that fails, the old file stays and nothing is reloaded.
  file { '/etc/nginx/nginx.conf':
    content => template('templates/nginx.conf', {
      'domain' => $domain,
      'port' => $port,
      'root' => $root,
    }),
    mode => '0644',
    validate => ['nginx', '-t', '-q', '-c', '%'],
    depends => package['nginx'],
    notify => service['nginx'],
  }

  service { 'nginx':
    enable => true,
    reload => true,
  }
}
