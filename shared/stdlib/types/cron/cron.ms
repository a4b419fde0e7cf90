define single cron(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $command: string = '',
  $schedule: string = '',
  $user: string = 'root',
  $env: map = {},
) {
  // cron ignores a file with any other character in its name.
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
    if match($command, '\x00') {
      fail('A command cannot hold a NUL character.', 'command')
    }
    if !match($user, '^\w[\w.-]*\$?$') {
      fail("${to_json($user)} is not a user's name.", 'user')
    }
    claim('user', $user, { 'state' => 'present' })
    // cron ignores a whole file if a command, or the line of a variable, has more bytes than this.
    $limit = 998
    for $variable, $value in $env {
      if !match($variable, '^[A-Za-z_]\w*$') || type_of($value) != 'string' || match(
        $value,
        '["\r\n\x00]',
      ) {
        fail(
          "env maps names to strings without '\"' or a line break, and ${to_json($variable)} does not fit.",
          'env',
        )
      }
      if byte_length("$variable=\"$value\"") > $limit {
        fail("$variable is too long for cron. Set it in a script, and run that.", 'env')
      }
    }

    // cron overrides LOGNAME, and strips final blanks and enclosing quotes from a value. The shell sets those again.
    $altered = [for $key in keys($env) if $key == 'LOGNAME' || match($env[$key], "^'.*'$|\\s$"): $key]
    $script = join([for $key in $altered: "export $key=${quote($env[$key])}; "], '') + $command

    // A crontab has no room for a line break, and crons disagree on a backslash before '%' or another backslash.
    if match(trim($script), '[\r\n]|\\([\\%]|$)') {
      $decoder = 'PATH' in keys($env) ? 'command -p base64' : 'base64'
      $text = "eval \"$(echo ${base64($script)} | $decoder -d)\""
    } else {
      $text = replace(trim($script), '%', '\%')
    }
    if byte_length($text) > $limit {
      fail('The command is too long for cron. Put it in a script, and run that.', 'command')
    }

    cron::table { $name:
      path => $path,
      variables => join([for $key in keys($env): "$key=\"${env[$key]}\"\n"], ''),
      schedule => $schedule,
      user => $user,
      text => $text,
    }
    if $user != 'root' && agent_has('passwd') {
      cron::user { $name:
        user => $user,
        before => cron::table[$name],
      }
    }
    if agent_has('crontab') {
      // cron ignores a file that has a second name. Writing it anew leaves the other name as it is.
      exec { "unlink cron job $name":
        command => ['mosa:remove', $path],
        unless => probe('crontab', $path, { 'hard_linked' => false }),
        before => cron::table[$name],
      }
    }
  }
}

// cron ignores a whole file over one bad schedule, and says so only in its log.
define single cron::table($name, $path, $variables, $schedule, $user, $text) {
  $fields = [for $field in split(lower($schedule), ' ') if $field != '': $field]
  $kinds = [
    { 'name' => 'minute', 'first' => 0, 'last' => 59 },
    { 'name' => 'hour', 'first' => 0, 'last' => 23 },
    { 'name' => 'day of the month', 'first' => 1, 'last' => 31 },
    { 'name' => 'month', 'first' => 1, 'last' => 12, 'words' => $months },
    { 'name' => 'day of the week', 'first' => 0, 'last' => 7, 'words' => $days },
  ]
  $months = {
    'jan' => 1,
    'feb' => 2,
    'mar' => 3,
    'apr' => 4,
    'may' => 5,
    'jun' => 6,
    'jul' => 7,
    'aug' => 8,
    'sep' => 9,
    'oct' => 10,
    'nov' => 11,
    'dec' => 12,
  }
  $days = { 'sun' => 0, 'mon' => 1, 'tue' => 2, 'wed' => 3, 'thu' => 4, 'fri' => 5, 'sat' => 6 }
  $numbers = merge($months, $days)
  // A value, or '*' or a range with an optional step.
  $item_pattern = '^(?:(\w+)|(?:\*|(\w+)-(\w+))(?:/([1-9]\d?))?)$'

  if length($fields) == 5 {
    for $index, $kind in $kinds {
      for $item in split($fields[$index], ',') {
        $parts = capture($item, $item_pattern) ?? [$item, $item]
        $words = [for $place in [1, 2, 3] if ($parts[$place] ?? undef) != undef: $parts[$place]]
        $values = [for $word in $words: $kind.words[$word] ?? (match($word, '^\d\d?$') ? to_int($word) : -1)]
        for $value in $values {
          if $value < $kind.first || $value > $kind.last {
            fail("${to_json($item)} is not a valid ${kind.name}.", 'schedule')
          }
        }
        if $parts[4] != undef {
          if length($values) == 2 && $values[0] > $values[1] {
            fail(
              "${to_json($item)} has a step in a range that wraps around. List its values.",
              'schedule',
            )
          }
          if to_int($parts[4]) > $kind.last - $kind.first + 1 {
            warn(
              "${to_json($item)} matches only its first ${kind.name}: a step does not carry over.",
              'schedule',
            )
          }
        }
      }
    }
    if match(join($fields, ' '), ' (3[01] (0?2|feb)|31 (0?[469]|11|apr|jun|sep|nov)) \*$') {
      warn('That month has no such day, so the job never runs.', 'schedule')
    }

    // To cron a range such as '22-2' is empty, so it is written as '22-23,0-2'.
    $items = [for $field in $fields: split($field, ',')]
    $ranges = [for $item in flatten($items) if match($item, '^\w+-\w+$'): $item]
    $ends = [for $range in $ranges: [for $end in split($range, '-'): $numbers[$end] ?? to_int($end)]]
    $wrapping = [for $at in range(length($ranges)) if $ends[$at][0] > $ends[$at][1]: $ranges[$at]]
    $turns = [for $kind in $kinds: "-${kind.last},${kind.first}-"]
    $unwrapped = [for $at in range(5): join(
      [for $item in $items[$at]: $item in $wrapping ? replace($item, '-', $turns[$at]) : $item],
      ',',
    )]
    $times = $wrapping == [] ? $schedule : join($unwrapped, ' ')
  } else if match($schedule, '^@(reboot|hourly|daily|midnight|weekly|monthly|yearly|annually)$') {
    $times = $schedule
  } else {
    fail(
      "A job needs a schedule of five fields, such as '30 4 * * mon', or a word such as '@daily'.",
      'schedule',
    )
  }

  file { $path:
    content => "# Managed by Mosa: ${to_json($name)}\n$variables$times $user $text\n",
    mode => '0644',
    owner => 'root',
    parents => true,
    after => [user[$user], package['cron', 'cronie']],
  }
}

// cron ignores the job of a user that it does not know. One that the policy does not declare may come with a package.
define single cron::user($name, $user) {
  if !($user in declared('user', $user)) {
    exec { "find the user of cron job $name":
      command => ['id', '-u', $user],
      unless => probe('passwd', $user, { 'exists' => true }),
      after => package[],
    }
  }
}
