define single download(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $url: string | secret = undef,
  $sha256: string = '',
  $headers: map = {},
  $mode: string = undef,
  $owner: string = undef,
  $group: string = undef,
  $parents: boolean = false,
  $timeout: string | number = undef,
) {
  if $ensure == 'absent' {
    file { $name:
      ensure => 'absent',
    }
  } else {
    fetch::check { "download $name":
      url => $url ?? '',
      sha256 => $sha256,
      headers => $headers,
    }
    claim_path($name, { 'sha256' => lower($sha256), 'content' => { 'unknown' => true } })
    exec { "download $name":
      command => [
        'mosa:download',
        $name,
        "sha256=${lower($sha256)}",
        "mode=${mode ?? ''}",
        "owner=${owner ?? ''}",
        "group=${group ?? ''}",
        "parents=$parents",
      ],
      stdin => join(
        [$url ?? ''] + [for $header in keys($headers): "$header: ${headers[$header]}"],
        "\n",
      ),
      unless => probe('checksum', $name, { 'sha256' => lower($sha256) }),
      timeout => $timeout,
      parallel => true,
      after => [
        package['curl', 'ca-certificates'],
        file[ancestors($name)],
        file::home[ancestors($name)],
        user[$owner ?? []],
        group[$group ?? []],
      ],
    }
    file { $name:
      mode => $mode,
      owner => $owner,
      group => $group,
      depends => exec["download $name"],
    }
  }
}

define single archive(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $directory: string = $name,
  $path: string = undef,
  $url: string | secret = undef,
  $sha256: string = '',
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
      unless => probe('archive', $receipt, { 'unpacked' => false }),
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
    if $url != undef || $sha256 != '' {
      fetch::check { "archive $name":
        url => $url,
        sha256 => $sha256,
        headers => $headers,
      }
    }
    $matches_file = probe('archive', [$receipt, $path], { 'unpacked' => true })
    claim_path($directory, { 'type' => 'directory' }, true)
    if $path != undef && $sha256 == '' {
      claim_path($path, { 'type' => 'file' }, true)
    }
    if $owner != undef {
      claim('user', $owner, { 'state' => 'present' })
    }
    file::kept { $receipt: }
    exec { "unpack archive $name":
      command => [
        'mosa:unpack',
        $receipt,
        "path=${path ?? ''}",
        "sha256=${lower($sha256)}",
        "strip=$strip",
        "owner=${owner ?? ''}",
      ],
      stdin => join(
        [$url ?? ''] + [for $header in keys($headers): "$header: ${headers[$header]}"],
        "\n",
      ),
      unless => $sha256 == '' ? $matches_file : probe('archive', $receipt, { 'sha256' => lower($sha256) }),
      timeout => $timeout,
      after => [
        package['curl', 'ca-certificates', 'tar', 'unzip', 'xz-utils', 'xz', 'bzip2', 'zstd'],
        file[[$directory, $path ?? $directory] + ancestors($directory)],
        file::home[[$directory] + ancestors($directory)],
        user[$owner ?? []],
      ],
    }
  }
}

define single fetch::check($name, $sha256, $headers, $url = undef) {
  for $header, $value in $headers {
    if !match($header, '^[\w-]+$') || type_of($value) == 'string' && match($value, '[\r\n]') {
      fail(
        "${to_json($header)} is not a header's name, or its value holds a line break.",
        'headers',
      )
    }
  }
  if type_of($url) == 'string' && !match($url, '^(https?|ftps?|file)://\S+$') {
    fail('url starts with https://, http://, ftp:// or file://, and holds no space.', 'url')
  }
  if !match($sha256, '^[0-9a-fA-F]{64}$') {
    fail("sha256 is required: the 64 digits that 'sha256sum' prints for the file.", 'sha256')
  }
}
