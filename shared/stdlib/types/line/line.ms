define single line(
  $name,
  $path: string,
  $text: string | secret = undef,
  $match: string = undef,
  $ensure: 'present' | 'absent' = 'present',
) {
  if !starts_with($path, '/') {
    fail("'$path' is not an absolute path", 'path')
  }
  if $match == '' {
    fail('an empty pattern would match every line', 'match')
  }
  if $match != undef {
    // Reports a bad pattern here, and not on the node.
    match('', $match)
  }

  $line = $ensure == 'absent' && $match != undef ? $text : $text ?? $name
  if type_of($line) == 'string' && match($line, '\n[\s\S]') {
    fail('text is one line; declare a line for each, or manage the whole file', 'text')
  }

  $present = $ensure == 'present'
  $rule = { ($present ? 'with' : 'without') => $line, 'matching' => $match }
  $type = $present ? 'file' : ['file', 'absent']
  claim_path($path, { 'type' => $type, 'content' => $rule }, true)

  file::kept { $path: }
  exec { "line $name":
    command => ['mosa:line', $path, "match=${match ?? ''}", "absent=${ensure == 'absent'}"],
    stdin => $line,
    unless => probe('line', { 'path' => $path, 'text' => $line, 'match' => $match }, {
      'present' => $ensure == 'present',
      'others' => 0,
    }),
    after => [file[$path], file[ancestors($path)], file::home[ancestors($path)]],
  }
}
