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
    fail(
      "ensure is 'installed', 'absent', 'purged', 'latest' or an exact version, not '$ensure'.",
      'ensure',
    )
  }
  $state = $ensure in ['absent', 'purged'] ? 'absent' : 'installed'
  if $ensure in ['installed', 'absent', 'purged'] {
    $wanted_version = undef
  } else if $manager == 'apt' {
    $wanted_version = capture($ensure, '^(?:0:)?(.*)')[1]
  } else {
    // For dnf, the epoch and the release are optional.
    $wanted_version = capture($ensure, '^(?:\d+:)?([^-]*)')[1]
  }
  $machine = $facts.architecture ?? ''
  $debian_names = { 'x86_64' => 'amd64', 'aarch64' => 'arm64', 'ppc64le' => 'ppc64el' }
  $native = [$machine, $debian_names[$machine] ?? $machine]
  for $name in $names {
    // To apt, a final dash means "remove".
    if !match($name, '^[A-Za-z0-9][\w.+-]*(?<!-)(:[a-z0-9]+)?$') {
      fail("${to_json($name)} is not a package's name. Give several as an array, and a version as ensure.")
    }
    // A name means the same with and without the node's own architecture.
    $parts = capture($name, '^(.+)(?::|\.(?=noarch|x86_64|aarch64|ppc64le|s390x|riscv64))(\w+)$')
    $is_native = $parts != undef && ($parts[2] in ['all', 'any', 'native', 'noarch'] || $parts[2] in $native)
    $package = $is_native ? $parts[1] : $name
    claim('package', $package, { 'state' => $state })
    if $wanted_version != undef {
      claim('package', $package, { 'version' => $wanted_version })
    }
    if $manager == 'apt' {
      package::apt { $name:
        ensure => $ensure,
        start => $start,
        recommends => $recommends,
        timeout => $timeout,
      }
    } else {
      package::dnf { $name:
        ensure => $ensure,
        recommends => $recommends,
        timeout => $timeout,
      }
    }
  }
}

define single package::apt($name, $ensure, $start, $recommends = undef, $timeout = undef) {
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
    $version = $ensure in ['installed', 'latest'] ? undef : capture($ensure, '^(?:0:)?(.*)')[1]
    $installed = probe('deb', $name, { 'installed' => true, 'version' => $version })
    $flags = {
      '--no-start' => !$start,
      '--install-recommends' => $recommends == true,
      '--no-install-recommends' => $recommends == false,
    }

    // Installing refreshes a stale index by itself, but only a fresh one tells whether there is a newer version.
    if $ensure == 'latest' {
      package::index { 'apt':
        before => exec["install package $name"],
      }
    }
    exec { "install package $name":
      command => ['mosa:apt', 'install'] + [for $flag in keys($flags) if $flags[$flag]: $flag],
      batch => [$version == undef ? $name : "$name=$version"],
      unless => $ensure == 'latest' ? probe('deb_update', $name, { 'latest' => true }) : $installed,
      timeout => $timeout,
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
  $dnf = ['dnf', '--assumeyes'] + ($recommends == undef ? [] : ["--setopt=install_weak_deps=$recommends"])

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
      batch => [$parts == [] ? $name : "$name-$ensure"],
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
