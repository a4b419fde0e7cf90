define single sysctl(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $value: string | number = undef,
) {
  if !match($name, '^\w+(\.[\w-]+(/[\w-]+)*)+$') {
    fail("${to_json($name)} is not a kernel setting's name, such as 'net.ipv4.ip_forward'.")
  }
  // The last file by name wins at boot.
  $path = "/etc/sysctl.d/zz-mosa-${replace($name, '/', '_')}.conf"

  if $ensure == 'absent' {
    file { $path:
      ensure => 'absent',
    }
  } else {
    if $value == undef || match("$value", '[\r\n]') {
      fail('A setting needs a value, on one line.', 'value')
    }
    $words = join(
      [for $word in split(replace("$value", "\t", ' '), ' ') if $word != '': $word],
      ' ',
    )
    $setting = $name == 'net.ipv4.conf.all.forwarding' ? 'net.ipv4.ip_forward' : $name
    claim('sysctl', $setting, { 'value' => $words })
    // These limits are either a size or a ratio, and the kernel zeroes the one when the other is set.
    $limit = capture($name, '^(vm\.(?:dirty|dirty_background|overcommit))_k?bytes$')
    if $limit != undef && $words != '0' {
      claim('sysctl', "${limit[1]}_ratio", { 'value' => '0' })
    }
    exec { "set sysctl $name":
      command => ['mosa:sysctl', $name, $words],
      unless => probe('sysctl', $name, { 'value' => $words }),
    }
    // Only what the kernel took is kept for the next boot.
    file { $path:
      content => "$name = $words\n",
      mode => '0644',
      parents => true,
      depends => exec["set sysctl $name"],
    }
  }
}
