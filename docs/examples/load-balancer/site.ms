// HAProxy in front of any number of app servers, for Debian and Ubuntu.
// It needs a fleet: the balancer learns its back ends from the server.

node 'app-*' {
  include 'app'
}

node 'lb-*' {
  include 'balancer'
}

class app($port = 8080) {
  package { 'nginx':
    start => false,
  }

  file { '/srv/app/index.html':
    content => "Hello from ${node.name}\n",
    parents => true,
  }

  file { '/etc/nginx/nginx.conf':
    content => template('templates/nginx.conf', { 'port' => $port }),
    validate => ['nginx', '-t', '-q', '-c', '%'],
    depends => package['nginx'],
    notify => service['nginx'],
  }

  service { 'nginx':
    enable => true,
    reload => true,
  }
}

class balancer($port = 80, $app_port = 8080) {
  // The app servers of this environment. With none, the run fails rather than leave the balancer empty.
  $servers = [for $app in nodes('name=app-*', ['network.ip']): {
    'name' => $app.name,
    'ip' => $app.facts.network.ip,
  }]

  package { 'haproxy':
    start => false,
  }

  file { '/etc/haproxy/haproxy.cfg':
    content => template('templates/haproxy.cfg', {
      'port' => $port,
      'app_port' => $app_port,
      'servers' => $servers,
    }),
    validate => ['haproxy', '-c', '-q', '-f', '%'],
    depends => package['haproxy'],
    notify => service['haproxy'],
  }

  service { 'haproxy':
    enable => true,
    reload => true,
  }
}
