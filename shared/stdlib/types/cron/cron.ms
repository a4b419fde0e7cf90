define single cron(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $command: string = '',
  $schedule: string = '',
  $user: string = 'root',
  $env: map = {},
) {
  // cron passes over a file with any other character in its name.
  if match($name, '^\w[\w-]{0,199}$') {
    $path = "/etc/cron.d/$name"
  } else {
    $stem = capture(replace(replace($name, ' ', '-'), '.', '-'), '\w[\w-]{0,63}')[0] ?? 'job'
    $path = "/etc/cron.d/$stem-${capture(sha256($name), '.{8}')[0]}"
  }

  if $ensure == 'absent' {
    file { $path:
      ensure => 'absent',
    }
  } else {
    if trim($command) == '' {
      fail('A job needs a command.', 'command')
    }
    if !match($user, '^\w[\w.-]*\$?$') {
      fail("${to_json($user)} is not a user's name.", 'user')
    }
    claim('user', $user, { 'state' => 'present' })
    cron::schedule { $name:
      schedule => $schedule,
    }
    for $variable, $value in $env {
      if !match($variable, '^[A-Za-z_]\w*$') || type_of($value) != 'string' || match(
        $value,
        '["\r\n]',
      ) {
        fail(
          "env maps names to strings without '\"' or a line break, and ${to_json($variable)} does not fit.",
          'env',
        )
      }
    }

    // A crontab has no room for a line break, and crons disagree on a backslash before '%' or another backslash.
    if match(trim($command), '[\r\n]|\\([\\%]|$)') {
      $text = "eval \"$(echo ${base64($command)} | base64 -d)\""
    } else {
      $text = replace(trim($command), '%', '\%')
    }
    if length($text) > 900 {
      fail('The command is too long for cron. Put it in a script, and run that.', 'command')
    }

    $variables = join([for $variable in keys($env): "$variable=\"${env[$variable]}\"\n"], '')
    file { $path:
      content => "# Managed by Mosa: ${to_json($name)}\n$variables$schedule $user $text\n",
      mode => '0644',
      owner => 'root',
      parents => true,
      after => [user[$user], package['cron', 'cronie']],
    }
  }
}

// cron ignores a whole file over one bad schedule, and says so only in its log.
define single cron::schedule($name, $schedule) {
  $fields = [for $field in split(lower($schedule), ' ') if $field != '': $field]
  $kinds = [
    ['minute', range(60), []],
    ['hour', range(24), []],
    ['day of the month', range(1, 32), []],
    ['month', range(1, 13), split('jan feb mar apr may jun jul aug sep oct nov dec', ' ')],
    ['day of the week', range(8), split('sun mon tue wed thu fri sat', ' ')],
  ]
  if length($fields) == 5 {
    for $index in range(5) {
      $kind = $kinds[$index]
      for $item in split($fields[$index], ',') {
        // A value, or '*' or a range with an optional step.
        $parts = capture($item, '^(?:(\w+)|(?:\*|(\w+)-(\w+))(?:/[1-9]\d?)?)$') ?? [$item, $item]
        for $value in [for $place in [1, 2, 3] if ($parts[$place] ?? undef) != undef: $parts[$place]] {
          if !($value in $kind[2] || match($value, '^\d\d?$') && to_int($value) in $kind[1]) {
            fail("${to_json($item)} is not a valid ${kind[0]}.", 'schedule')
          }
        }
      }
    }
  } else if !match($schedule, '^@(reboot|hourly|daily|midnight|weekly|monthly|yearly|annually)$') {
    fail(
      "A job needs a schedule of five fields, such as '30 4 * * mon', or a word such as '@daily'.",
      'schedule',
    )
  }
}
