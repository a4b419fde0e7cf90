define single git(
  $name,
  $ensure: 'present' | 'absent' = 'present',
  $repository: string = undef,
  $revision: string = 'HEAD',
  $owner: string = undef,
  $force: boolean = false,
  $env: map = {},
  $timeout: string | number = undef,
) {
  if !match($name, '^/.*[^/]$') {
    fail('Name a checkout after the absolute path of its directory, without a final slash.')
  }
  if !match($revision, '^\w[\w./+@-]*$') {
    fail("${to_json($revision)} is not a branch, a tag or a commit.", 'revision')
  }
  $pinned = match($revision, '^[0-9a-f]{7,64}$')
  $settings = merge({ 'GIT_TERMINAL_PROMPT' => '0' }, $env)
  $environment = merge($settings, {
    'directory' => $name,
    'repository' => $repository ?? '',
    'revision' => $revision,
    'pinned' => "$pinned",
    'force' => "$force",
  })

  if $ensure == 'absent' {
    exec { "remove checkout $name":
      command => ['sh', '-ec', '
        if ! $force; then
          work=$(git -C "$directory" status --porcelain)
          [ -z "$work" ] || { printf "Local changes would be lost; force discards them:\n%s\n" "$work"; exit 1; }
        fi
        find "$directory" -xdev -mindepth 1 -delete
      '],
      env => $environment,
      user => $owner,
      unless => probe('path', "$name/.git", { 'exists' => false }),
    }
    file { $name:
      ensure => 'absent',
      depends => exec["remove checkout $name"],
    }
  } else {
    if !match($repository ?? '', '^[^-\p{Cc}]\P{Cc}*$') {
      fail(
        "A checkout needs a repository, such as 'https://git.example.com/app.git'.",
        'repository',
      )
    }
    $checkout = {
      'path' => $name,
      'repository' => $repository,
      'revision' => $revision,
      'user' => $owner,
      'env' => $settings,
      'status' => $force,
    }
    $prerequisites = [
      package['git', 'ca-certificates'],
      file[[$name] + ancestors($name)],
      file::home[ancestors($name)],
      user[$owner ?? []],
    ]
    $needs = { 'type' => 'directory', 'repository' => $repository, 'revision' => $revision }
    claim_path($name, $needs, true)
    claim_path("$name/.git", { 'type' => ['directory', 'file', 'link'] })
    if $owner != undef {
      claim('user', $owner, { 'state' => 'present' })
      exec { "make the directory of checkout $name":
        command => ['mosa:directory', $name, "owner=$owner", 'parents=true'],
        creates => $name,
        before => exec["check out $revision in $name"],
        after => $prerequisites,
      }
    }
    exec { "check out $revision in $name":
      command => ['sh', '-ec', '
        [ -e "$directory/.git" ] || git clone --quiet --no-checkout -- "$repository" "$directory"
        cd "$directory"
        git remote set-url -- origin "$repository"
        if $pinned; then
          git cat-file -e "$revision^{commit}" 2> /dev/null || git fetch --quiet --force --tags origin
        else
          git fetch --quiet origin "$revision"
          revision=FETCH_HEAD
        fi
        commit=$(git rev-parse --verify "$revision^{commit}")
        if $force; then git checkout --force --detach "$commit"; else git checkout --detach "$commit"; fi
        [ ! -e .gitmodules ] || git submodule update --init --recursive
      '],
      unless => probe('git', $checkout, {
        'exists' => true,
        'repository' => $repository,
        'revision' => $revision,
        'modified' => $force ? false : undef,
      }),
      env => $environment,
      user => $owner,
      timeout => $timeout,
      after => $prerequisites,
    }
  }
}
