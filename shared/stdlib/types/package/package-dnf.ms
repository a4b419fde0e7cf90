define single package::dnf(
  $name,
  $ensure,
  $version = undef,
  $recommends = undef,
  $timeout = undef,
) {
  $dnf = agent_has('mosa:dnf') ? ['mosa:dnf'] : ['dnf', '--assumeyes']
  $declared = agent_has('mosa:dnf') ? declared_lines('package::rpm') : undef
  $flags = $recommends == undef ? [] : ["--setopt=install_weak_deps=$recommends"]

  if $ensure in ['absent', 'purged'] {
    if agent_has('rpm_removal') {
      $removed = probe('rpm_removal', $name, { 'present' => false, 'also_removed' => [] })
    } else {
      $removed = probe('rpm', $name, { 'present' => false })
    }
    exec { "remove package $name":
      command => $dnf + ['remove'],
      batch => [$name],
      stdin => $declared,
      unless => $removed,
      timeout => $timeout,
    }
    if agent_has('rpm', 'providers') {
      exec { "fail while another package provides $name":
        command => $dnf + ['remove', $name],
        stdin => $declared,
        unless => probe('rpm', $name, { 'providers' => [] }),
        timeout => $timeout,
      }
    }
  } else {
    // [EPOCH:]VERSION[-RELEASE]; only the parts that are given must match.
    $parts = capture($version ?? '', '^(?:(\d+):)?(\d[^-]*)(?:-(.+))?$') ?? []
    $qualified = capture(
      $name,
      '^(.+)\.(noarch|x86_64(?:_v\d)?|i[3-6]86|aarch64|armv7hl|ppc64(?:le)?|s390x|riscv64|loongarch64)$',
    )
    if $version == undef {
      $target = $name
    } else if $qualified == undef {
      $target = "$name-$version"
    } else {
      // The architecture comes last, and only after a release.
      $target = "${qualified[1]}-$version${$parts[3] == undef ? '-*' : ''}.${qualified[2]}"
    }

    // Of a kernel, several versions are installed, and the declared one may be any of them.
    $among_several = $version != undef && agent_has('rpm_version')
    if $among_several {
      exec { "install package $name beside its other versions":
        command => $dnf + ['install'] + $flags,
        batch => [$target],
        stdin => $declared,
        onlyif => probe('rpm', $name, { 'several' => true }),
        unless => probe(
          'rpm_version',
          { 'name' => $name, 'version' => $version },
          { 'installed' => true },
        ),
        timeout => $timeout,
      }
    }
    exec { "install package $name":
      command => $dnf + ['install'] + $flags,
      batch => [$target],
      stdin => $declared,
      onlyif => $among_several ? probe('rpm', $name, { 'several' => false }) : undef,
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
        command => $dnf + ['upgrade'] + $flags,
        batch => [$name],
        stdin => $declared,
        unless => probe('rpm_update', $name, { 'latest' => true }),
        timeout => $timeout,
        depends => exec["install package $name"],
      }
    }
  }
}
