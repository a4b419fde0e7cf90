define multiple package(
  $names,
  $ensure: string = 'installed',
  $start: boolean = true,
  $recommends: boolean = undef,
  $provider: 'apt' | 'dnf' = undef,
  $timeout: string | number = undef,
) {
  $family = $facts.os.family ?? 'debian'
  $manager = $provider ?? { 'debian' => 'apt', 'redhat' => 'dnf' }[$family] ?? ''
  if $manager == '' {
    fail("Packages are managed with apt or dnf, and this node's family is '$family'.")
  }
  if !($ensure in ['installed', 'absent', 'purged', 'latest'] || match($ensure, '^\d[\w.+:~^-]*$')) {
    fail("ensure is 'installed', 'absent', 'purged', 'latest' or an exact version, not '$ensure'.", 'ensure')
  }
  for $name in $names {
    // To apt, a final dash means "remove".
    if !match($name, '^[A-Za-z0-9][\w.+-]*(?<!-)(:[a-z0-9]+)?$') {
      fail("${to_json($name)} is not a package's name. Give several as an array, and a version as ensure.")
    }
  }

  if $manager == 'apt' {
    package::apt { $names: ensure => $ensure, start => $start, recommends => $recommends, timeout => $timeout }
  } else {
    package::dnf { $names: ensure => $ensure, recommends => $recommends, timeout => $timeout }
  }
}

define single package::apt($name, $ensure, $start, $recommends = undef, $timeout = undef) {
  $install = flatten([
    ['mosa:apt', 'install'],
    [for $flag in ['--no-start'] if !$start: $flag],
    [for $flag in ['--no-install-recommends'] if $recommends == false: $flag],
    [for $flag in ['--install-recommends'] if $recommends == true: $flag],
  ])

  if $ensure == 'absent' {
    exec { "remove package $name":
      command => ['mosa:apt', 'remove'],
      batch => [$name],
      unless => probe('deb', $name, { 'present' => false }),
      timeout => $timeout,
    }
  } else if $ensure == 'purged' {
    exec { "purge package $name":
      command => ['mosa:apt', 'purge'],
      batch => [$name],
      unless => probe('deb', $name, { 'purged' => true }),
      timeout => $timeout,
    }
  } else {
    if $ensure == 'installed' {
      $wanted = $name
      $done = probe('deb', $name, { 'installed' => true })
    } else if $ensure == 'latest' {
      $wanted = $name
      $done = probe('deb_update', $name, { 'latest' => true })
    } else {
      $wanted = "$name=${capture($ensure, '^(?:0:)?(.*)')[1]}"
      $done = probe('deb', $name, { 'installed' => true, 'version' => split($wanted, '=')[1] })
    }
    // Installing refreshes a stale index by itself, but only a fresh one tells whether there is a newer version.
    $index = [for $manager in ['apt'] if $ensure == 'latest': $manager]
    package::index { $index: }
    exec { "install package $name":
      command => $install,
      batch => [$wanted],
      unless => $done,
      timeout => $timeout,
      depends => package::index[$index],
      after => apt_repository[],
    }
  }
}

define multiple package::index($names) {
  exec { 'refresh the package index':
    command => ['mosa:apt', 'update'],
    unless => probe('apt_index', '', { 'fresh' => true }),
    after => apt_repository[],
  }
}

define single package::dnf($name, $ensure, $recommends = undef, $timeout = undef) {
  $dnf = flatten([
    ['dnf', '--assumeyes'],
    [for $weak in [$recommends] if $weak != undef: "--setopt=install_weak_deps=$weak"],
  ])

  if $ensure in ['absent', 'purged'] {
    exec { "remove package $name":
      command => $dnf + ['remove'],
      batch => [$name],
      unless => probe('rpm', $name, { 'present' => false }),
      timeout => $timeout,
    }
  } else {
    // [EPOCH:]VERSION[-RELEASE]; only the parts that are given must match.
    $parts = capture($ensure, '^(?:(\d+):)?(\d[^-]*)(?:-(.+))?$') ?? []
    exec { "install package $name":
      command => $dnf + ['install'],
      batch => [join([$name] + [for $version in [$ensure] if $parts != []: $version], '-')],
      unless => probe('rpm', $name, {
        'installed' => true,
        'epoch' => $parts[1] ?? undef,
        'version' => $parts[2] ?? undef,
        'release' => $parts[3] ?? undef,
      }),
      timeout => $timeout,
    }
    if $ensure == 'latest' {
      exec { "upgrade package $name":
        command => $dnf + ['upgrade'],
        batch => [$name],
        unless => probe('rpm_update', $name, { 'latest' => true }),
        timeout => $timeout,
        depends => exec["install package $name"],
      }
    }
  }
}
