// A small web app, as `mosa demo` rolls it out. It needs no root.
// Each node's `normal.app` gives its directory, and may give another greeting or a port.

node 'web-*' {
  include 'app'
}

class app($directory, $port = 0, $greeting = 'Hello', $runtime = 'node') {
  $control = ['sh', "$directory/control.sh"]
  $files = ["$directory/server.mjs", "$directory/config.json"]

  file { $directory:
    ensure => 'directory',
  }

  file { "$directory/control.sh":
    source => 'app/control.sh',
  }

  file { "$directory/server.mjs":
    source => 'app/server.mjs',
  }

  file { "$directory/config.json":
    content => template('templates/config.json', {
      'port' => $port,
      'message' => "$greeting from ${node.name}",
    }),
  }

  file { "$directory/NOTICE":
    content => "The demo ends by taking this file out of the policy.\n",
  }

  exec { 'restart the app':
    command => $control + ['restart', $runtime],
    refresh_only => true,
    subscribe => file[$files],
    depends => file["$directory/control.sh"],
    timeout => '1m',
  }

  exec { 'keep the app running':
    command => $control + ['restart', $runtime],
    unless => $control + ['status'],
    undo => $control + ['stop'],
    depends => exec['restart the app'],
    timeout => '1m',
  }
}
