define single line(
  $name,
  $path: string,
  $text: string | secret = undef,
  $match: string = undef,
  $above: string = undef,
  $ensure: 'present' | 'absent' = 'present',
) {
  if !starts_with($path, '/') {
    fail("'$path' is not an absolute path", 'path')
  }
  if $match == '' || $above == '' {
    fail('an empty pattern would match every line', $match == '' ? 'match' : 'above')
  }
  // These report a bad pattern here, and not on the node.
  if $match != undef {
    match('', $match)
  }
  if $above != undef {
    match('', $above)
  }

  $line = $ensure == 'absent' && $match != undef ? $text : $text ?? $name
  if type_of($line) == 'string' && match($line, '\n[\s\S]') {
    fail('text is one line; declare a line for each, or manage the whole file', 'text')
  }

  $file = '/' + join([for $part in split($path, '/') if $part != '' && $part != '.': $part], '/')
  $present = $ensure == 'present'
  $rule = { ($present ? 'with' : 'without') => $line, 'matching' => $match }
  $type = $present ? 'file' : ['file', 'absent']
  if $above == undef {
    claim_path($path, { 'type' => $type, 'content' => $rule }, true)
  } else {
    // It rules lines out only in its own part of the file.
    claim_path($path, { 'type' => $type, 'content' => { 'with' => $present ? $line : undef } }, true)
    claim('part of a file', "$file, above $above", { 'content' => $rule })
  }

  $command = ['mosa:line', $path, "match=${match ?? ''}", "absent=${ensure == 'absent'}"]
  $subject = { 'path' => $path, 'text' => $line, 'match' => $match }

  file::kept { $file: }
  exec { "line $name":
    command => $above == undef ? $command : $command + ["above=$above"],
    stdin => $line,
    unless => probe('line', $above == undef ? $subject : merge($subject, { 'above' => $above }), {
      'present' => $ensure == 'present',
      'others' => 0,
    }),
    after => [file[[$file] + ancestors($file)], file::home[ancestors($file)]],
  }
}
