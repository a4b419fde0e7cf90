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
  $exact = match($ensure, '^\d[\w.+:~^-]*$')
  if !($exact || $ensure in ['installed', 'present', 'absent', 'purged', 'latest']) {
    fail(
      "ensure is 'installed', 'absent', 'purged', 'latest' or an exact version, not '$ensure'.",
      'ensure',
    )
  }
  $state = $ensure in ['absent', 'purged'] ? 'absent' : 'installed'
  if !$exact {
    $version = undef
    $wanted_version = $ensure == 'latest' ? $ensure : undef
  } else if $manager == 'apt' {
    // dpkg leaves out an epoch of 0.
    $version = capture($ensure, '^(?:0:)?(.*)')[1]
    $wanted_version = $version
  } else {
    $version = $ensure
    // For dnf, the epoch and the release are optional.
    $wanted_version = capture($ensure, '^(?:\d+:)?([^-]*)')[1]
  }
  $suffix = $exact ? "=$version" : $state == 'absent' ? '-' : ''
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
      package::deb { "$name$suffix": }
      package::apt { $name:
        ensure => $ensure,
        version => $version,
        start => $start,
        recommends => $recommends,
        timeout => $timeout,
      }
    } else {
      package::rpm { "$name$suffix": }
      package::dnf { $name:
        ensure => $ensure,
        version => $version,
        recommends => $recommends,
        timeout => $timeout,
      }
    }
  }
}

// Every step is given the names of these, so that it undoes no other declaration: NAME, NAME=VERSION or NAME-.
define single package::deb($name) {}

define single package::rpm($name) {}
