define single service(
  $name,
  $ensure: 'running' | 'stopped' = 'running',
  $enable: boolean = undef,
  $reload: boolean = false,
  $restart_on: reference | array = [],
) {
  if !match($name, '^\w[\w.:@\\-]*$') {
    fail("${to_json($name)} is not a service's name.")
  }
  $short_name = capture($name, '^(.*?)(\.service)?$')[1]
  claim('service', $short_name, { 'state' => $ensure, 'start at boot' => $enable })
  $init = $facts.init ?? 'systemd'
  if $init == 'systemd' {
    $before_verb = ['systemctl']
    $after_verb = [$name]
    $turn_on = ['systemctl', 'enable', $name]
    $turn_off = ['systemctl', 'disable', $name]
  } else if $init == 'sysv' {
    $script = capture($name, '^(.*?)(\.service)?$')[1]
    $before_verb = ['service', $script]
    $after_verb = []
    $turn_on = ['sh', '-c', 'update-rc.d "$0" defaults && update-rc.d "$0" enable', $script]
    $turn_off = ['update-rc.d', $script, 'disable']
  } else {
    fail("Services are managed with systemd or SysV scripts, and this node's init system is '$init'.")
  }
  $prerequisites = [package[$name], systemd_unit::present[]]
  $running = probe('service', $name, { 'state' => 'running' })
  $stopped = probe('service', $name, { 'state' => 'stopped' })

  if $enable != undef {
    exec { "${enable ? 'enable' : 'disable'} service $name":
      command => $enable ? $turn_on : $turn_off,
      onlyif => probe('service', $name, { 'static' => false }),
      unless => probe('service', $name, { 'enabled' => $enable }),
      after => $prerequisites,
    }
  }

  if $ensure == 'stopped' {
    exec { "stop service $name":
      command => $before_verb + ['stop'] + $after_verb,
      unless => $stopped,
      after => $prerequisites,
    }
  } else {
    // Refreshes come before the start and pass over a stopped service, so none follows a start in the same run.
    if !$reload || $restart_on != [] {
      exec { "restart service $name":
        command => $before_verb + ['restart'] + $after_verb,
        refresh_only => $reload ? 'direct' : true,
        unless => $stopped,
        subscribe => $restart_on,
        settles => $reload ? exec["reload service $name"] : undef,
        after => $prerequisites,
      }
    }
    if $reload {
      exec { "reload service $name":
        command => $before_verb + ['reload'] + $after_verb,
        refresh_only => true,
        onlyif => $running,
        after => [$prerequisites, exec["restart service $name"]],
      }
    }
    exec { "start service $name":
      command => $before_verb + ['start'] + $after_verb,
      unless => $running,
      after => exec["restart service $name", "reload service $name"],
    }
  }
}

define single systemd_unit(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $content: string | bytes | secret = undef,
  $mode: string = '0644',
) {
  $unit = split($name, '.d/')[0]
  $is_unit = match($unit, '^\w[\w.:@\\-]*\.(service|socket|timer|target|path|(auto)?mount|swap|slice)$')
  if !$is_unit || $name != $unit && !match($name, '^[^/]+/[\w.-]+\.conf$') {
    fail("Name a unit with its suffix, such as 'app.service', or a drop-in, such as 'app.service.d/limits.conf'.")
  }
  $path = "/etc/systemd/system/$name"

  if $ensure == 'absent' {
    file { $path:
      ensure => 'absent',
      after => service[$unit, replace($unit, '.service', '')],
    }
  } else if $content == undef {
    fail('A unit needs content.')
  } else {
    file { $path:
      content => $content,
      mode => $mode,
      parents => true,
      before => systemd_unit::present[$name],
    }
    systemd_unit::present { $name:
      after => exec["reload systemd for $name"],
    }
  }

  if ($facts.init ?? 'systemd') == 'systemd' {
    exec { "reload systemd for $name":
      command => ['systemctl', 'daemon-reload'],
      batch => [],
      refresh_only => true,
      subscribe => file[$path],
    }
  }
}

// Marks the moment when a unit is loaded. Services follow these, and come before the removal of a unit.
define single systemd_unit::present($name) {}
