// nginx, for Debian and Ubuntu. Include it beside any website::site.
class website($connections: number) {
  // It starts below, once it has its real configuration.
  package { 'nginx':
    start => false,
  }

  file { '/etc/nginx/nginx.conf':
    content => template('templates/nginx.conf.j2', { 'connections' => $connections }),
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

// One site, named after its domain. It serves files, or with an upstream passes requests on.
define single website::site($name, $port: number = 80, $upstream: string = undef) {
  $root = lookup('website.root') + "/$name"

  if $upstream == undef {
    file { $root:
      ensure => 'directory',
      mode => '0755',
      parents => true,
    }
  }

  file { "/etc/nginx/conf.d/$name.conf":
    content => template('templates/site.conf.j2', {
      'name' => $name,
      'port' => $port,
      'root' => $root,
      'upstream' => $upstream,
    }),
    mode => '0644',
    depends => package['nginx'],
    notify => service['nginx'],
  }
}
