define single file(
  $name,
  $ensure: 'file' | 'directory' | 'link' | 'absent' = 'file',
  $content: string | bytes | secret = undef,
  $source: string | bytes = undef,
  $target: string = undef,
  $mode: string = undef,
  $owner: string | number = undef,
  $group: string | number = undef,
  $parents: boolean = false,
  $validate: [string] = undef,
  $purge: boolean = false,
  $force: boolean = false,
  $sensitive: boolean = false,
) {
  if match($name, '^(?!/)|[^/]/$|//|/\.\.?(/|$)|\x00') {
    fail("'$name' is not a plain absolute path: it must start with '/' and have no '//', '.', '..' or final '/'")
  }
  if $ensure != 'file' && ($content ?? $source ?? $validate) != undef {
    fail("content, source and validate are for a regular file, but ensure is '$ensure'", 'ensure')
  }
  if $ensure == 'link' {
    if ($target ?? '') == '' {
      fail('a link needs a target', 'ensure')
    }
    if $mode != undef {
      fail('a link has no mode of its own', 'mode')
    }
  } else if $target != undef {
    fail("target needs ensure => 'link'", 'target')
  }
  if $owner == '' || $group == '' {
    fail('owner and group cannot be empty; leave them out to keep them as they are')
  }
  if $purge {
    if $ensure != 'directory' {
      fail("purge needs ensure => 'directory'", 'purge')
    }
    file::purge { $name: depends => exec["file $name"], }
  }

  if $mode == undef || match($mode, '^[0-7]{4}$') {
    $bits = $mode
  } else if match($mode, '^[0-7]{3}$') {
    $bits = "0$mode"
  } else {
    fail("mode is three or four octal digits, such as '0644', not '$mode'", 'mode')
  }

  if $source == undef {
    $data = $content
  } else if $content != undef {
    fail('give content or source, not both', 'source')
  } else if type_of($source) == 'string' {
    $data = source($source)
  } else {
    $data = $source
  }

  if $owner != undef && match("$owner", '^[0-9]+$') {
    $user_name = undef
    $uid = to_int("$owner")
  } else {
    $user_name = $owner
    $uid = undef
  }
  if $group != undef && match("$group", '^[0-9]+$') {
    $group_name = undef
    $gid = to_int("$group")
  } else {
    $group_name = $group
    $gid = undef
  }

  if $data == undef {
    $kind = 'path'
  } else {
    $kind = 'file'
  }

  if $ensure == 'absent' {
    exec { "file $name":
      command => ['mosa:remove', $name, "force=$force"],
      unless => probe('path', $name, { 'type' => 'absent' }),
    }
  } else {
    $options = [
      "mode=${bits ?? ''}",
      "owner=${owner ?? ''}",
      "group=${group ?? ''}",
      "parents=$parents",
      "force=$force",
    ]
    if $ensure == 'directory' {
      $command = ['mosa:directory', $name] + $options
    } else if $ensure == 'link' {
      $command = ['mosa:link', $name, "target=$target"] + $options
    } else if $validate == undef {
      $command = ['mosa:write', $name] + $options
    } else {
      $command = ['mosa:write', $name] + $options + ['--'] + $validate
    }
    exec { "file $name":
      command => $command,
      stdin => $data,
      sensitive => $sensitive,
      unless => probe($kind, $name, {
        'type' => $ensure,
        'target' => $target,
        'content' => $data,
        'mode' => $bits,
        'owner' => $user_name,
        'uid' => $uid,
        'group' => $group_name,
        'gid' => $gid,
      }),
      after => [file[ancestors($name)], user[$user_name ?? []], group[$group_name ?? []]],
    }
  }
}

// Marks paths that another type writes, so that a purge of their directory leaves them.
define multiple file::kept($names) {
}

define single file::purge($name) {
  $prefix = replace("$name/", '//', '/')
  $written = [for $exec in declared('exec', "cat > $prefix"): split($exec, ' ')[2]]
  $paths = declared('file', $prefix) + declared('file::kept', $prefix) + $written
  $keep = sort(unique([for $path in $paths if dirname($path) == $name: basename($path)]))
  exec { "purge $name":
    command => ['mosa:purge', $name, '--'] + $keep,
    unless => probe('unmanaged', { 'path' => $name, 'keep' => $keep }, { 'files' => [] }),
  }
}
