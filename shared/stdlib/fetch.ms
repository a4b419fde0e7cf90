define single download(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $url: string | secret = undef,
  $sha256: string = undef,
  $headers: map = {},
  $mode: string = undef,
  $owner: string = undef,
  $group: string = undef,
  $parents: boolean = false,
  $timeout: string | number = undef,
) {
  if $ensure == 'absent' {
    file { $name: ensure => 'absent' }
  } else {
    fetch::check { "download $name": url => $url ?? '', sha256 => $sha256 ?? '' }
    $options = { 'sha256' => lower($sha256 ?? ''), 'mode' => $mode, 'owner' => $owner, 'group' => $group, 'parents' => $parents }
    exec { "download $name":
      command => ['mosa:download', $name, to_json($options)],
      stdin => join([$url ?? ''] + [for $header in keys($headers): "$header: ${headers[$header]}"], "\n"),
      unless => probe('checksum', $name, { 'sha256' => $options.sha256 }),
      timeout => $timeout,
      parallel => true,
      after => [package['curl', 'ca-certificates'], file[ancestors($name)], user[$owner ?? []], group[$group ?? []]],
    }
    file { $name: mode => $mode, owner => $owner, group => $group, depends => exec["download $name"] }
  }
}

define single archive(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $directory: string = $name,
  $path: string = undef,
  $url: string | secret = undef,
  $sha256: string = undef,
  $headers: map = {},
  $strip: number = 0,
  $owner: string = undef,
  $timeout: string | number = undef,
) {
  if !starts_with($directory, '/') {
    fail('Name an archive after the absolute path of the directory to unpack it in, or give that as directory.')
  }
  $receipt = "$directory/.mosa-archive-${capture(sha256($name), '.{8}')[0]}"

  if $ensure == 'absent' {
    exec { "remove archive $name":
      command => ['mosa:remove-unpacked', $receipt],
      unless => probe('archive', { 'receipt' => $receipt }, { 'unpacked' => false }),
    }
  } else {
    if ($path == undef) == ($url == undef) {
      fail('An archive needs either a url and its sha256, or the path of a file on the node.')
    }
    if !starts_with($path ?? '/', '/') {
      fail('path is the absolute path of a file on the node.', 'path')
    }
    if !match("$strip", '^\d+$') {
      fail('strip is a whole number, 0 or more.', 'strip')
    }
    if $url != undef || $sha256 != undef {
      fetch::check { "archive $name": url => $url, sha256 => $sha256 ?? '' }
      $sum = lower($sha256 ?? '')
      $done = probe('archive', { 'receipt' => $receipt }, { 'sha256' => $sum })
    } else {
      $sum = undef
      $done = probe('archive', { 'receipt' => $receipt, 'path' => $path }, { 'unpacked' => true })
    }
    file::kept { $receipt: }
    exec { "unpack archive $name":
      command => ['mosa:unpack', $receipt, to_json({ 'path' => $path, 'sha256' => $sum, 'strip' => $strip, 'owner' => $owner })],
      stdin => join([$url ?? ''] + [for $header in keys($headers): "$header: ${headers[$header]}"], "\n"),
      unless => $done,
      timeout => $timeout,
      after => [
        package['curl', 'ca-certificates', 'tar', 'unzip', 'xz-utils', 'xz', 'bzip2', 'zstd'],
        file[[$directory, $path ?? $directory] + ancestors($directory)],
        user[$owner ?? []],
      ],
    }
  }
}

define single fetch::check($name, $sha256, $url = undef) {
  if type_of($url) == 'string' && !match($url, '^(https?|ftps?|file)://\S+$') {
    fail('url starts with https://, http://, ftp:// or file://, and holds no space.', 'url')
  }
  if !match($sha256, '^[0-9a-fA-F]{64}$') {
    fail("sha256 is required: the 64 digits that 'sha256sum' prints for the file.", 'sha256')
  }
}
