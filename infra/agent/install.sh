#!/bin/sh
# Installs the Mosa agent, enrols this machine, and starts the agent as a service. Run again, it upgrades the agent.
#
#   MOSA_JOIN_TOKEN=TOKEN sh install.sh URL [--name NAME] [--no-start]
#
# The build fills in the agent's hash and the service files.
set -eu

agent=/usr/local/lib/mosa/mosa-agent.mjs
launcher=/usr/local/bin/mosa-agent
settings=/etc/mosa/agent.env
init_script=/etc/init.d/mosa-agent

fail() {
  printf 'error: %s\n' "$1" >&2
  exit 1
}

read_arguments() {
  usage="Give the server's address, then --name NAME or --no-start if you like."
  [ $# -gt 0 ] || fail "$usage"
  server=${1%/}
  shift
  name=$(setting MOSA_NAME "$(uname -n)")
  state=$(setting MOSA_STATE /var/lib/mosa)
  start=true
  while [ $# -gt 0 ]; do
    case $1 in
      --name) [ $# -gt 1 ] || fail "$usage"; name=$2; shift ;;
      --name=*) name=${1#*=} ;;
      --no-start) start=false ;;
      *) fail "$usage" ;;
    esac
    shift
  done
  # systemd and a shell both read the settings, and quote differently.
  case $server in *[!][A-Za-z0-9_.:/%-]*) fail "The server's address may hold only letters, digits and _ . : / % - [ ]" ;; esac
}

# What an earlier installation has for a setting, or else the second argument.
setting() {
  value=$(sed -n "s/^$1=//p" $settings 2> /dev/null | tail -n 1 | tr -d "\"'")
  printf %s "${value:-$2}"
}

check_machine() {
  [ "$(id -u)" = 0 ] || fail "Run this as root."
  node=$(command -v node) || fail "The agent needs Node 20.19 or later, and there is no node on the PATH."
  "$node" -e 'const [major, minor] = process.versions.node.split("."); process.exit(+(major * 1000 + +minor < 20019))' ||
    fail "The agent needs Node 20.19 or later, and $node is $("$node" --version)."
}

# The hash vouches for the file, so the connection need not.
download() {
  "$node" -e '
    const [url, file] = process.argv.slice(1);
    process.on("uncaughtException", (error) => { console.error(error.message); process.exit(1); });
    require(url.split(":")[0]).get(url, { rejectUnauthorized: false }, (answer) => fs.promises.writeFile(file, answer));
  ' "$server/v1/agent/mosa-agent.mjs" "$work/agent.mjs" || fail "Cannot download the agent from $server."
  [ "$(sha256sum < "$work/agent.mjs")" = "@AGENT_SHA256@  -" ] ||
    fail "What $server sent is not the agent that belongs to this script. Nothing was installed."
}

# The join token is not kept. A credential that the server has refused is not either, as it is tied to the name.
enrol() {
  set -- --enrol-only --server "$server" --name "$name" --state "$state"
  if [ -n "${MOSA_JOIN_TOKEN:-}" ]; then
    printf '%s\n' "$MOSA_JOIN_TOKEN" > "$work/join.token"
    set -- "$@" --join-token-file "$work/join.token"
  fi
  unset MOSA_JOIN_TOKEN
  if [ -e "$state/credential" ]; then
    "$node" "$work/agent.mjs" "$@"
  else
    "$node" "$work/agent.mjs" "$@" || { rm -f "$state/credential"; exit 1; }
  fi
}

# Replaces a file at once with the input: path, mode.
put() {
  mkdir -p "${1%/*}"
  cat > "$1.new"
  chmod "$2" "$1.new"
  mv -f "$1.new" "$1"
}

install_agent() {
  put $agent 644 < "$work/agent.mjs"
  printf '#!/bin/sh\nexec "%s" %s "$@"\n' "$node" $agent | put $launcher 755
  # A list of servers that has this one stays as it is.
  servers=$(setting MOSA_SERVER "$server")
  case ,$servers, in *,"$server",*) ;; *) servers=$server ;; esac
  {
    printf 'MOSA_SERVER=%s\nMOSA_NAME=%s\n' "$servers" "$name"
    grep -sv -e ^MOSA_SERVER= -e ^MOSA_NAME= $settings || true
  } | put $settings 600
}

# An image that is being built has systemd, though it does not run yet.
uses_systemd() {
  [ -d /run/systemd/system ] || { ! $start && command -v systemctl > /dev/null; }
}

# The unit would not stop an agent that an earlier installation's init script has started. Where the unit is
# not started, that agent stays; at a boot with systemd, the unit takes precedence over the script.
remove_init_script() {
  [ -e $init_script ] && $start || return 0
  $init_script stop
  rm $init_script
  if command -v update-rc.d > /dev/null; then update-rc.d mosa-agent remove; fi
}

install_systemd_service() {
  remove_init_script
  put /etc/systemd/system/mosa-agent.service 644 << 'END'
@SYSTEMD_UNIT@
END
  systemctl --quiet enable mosa-agent
  $start || return 0
  systemctl daemon-reload
  systemctl restart mosa-agent
  log="journalctl -u mosa-agent"
  await_connection journalctl "_SYSTEMD_INVOCATION_ID=$(systemctl show --value -p InvocationID mosa-agent)"
}

install_init_script() {
  put $init_script 755 << 'END'
@INIT_SCRIPT@
END
  if command -v update-rc.d > /dev/null; then
    update-rc.d mosa-agent defaults
  else
    echo "warning: See to it that '$init_script start' runs at boot." >&2
  fi
  $start || return 0
  $init_script restart
  log=/var/log/mosa-agent.log
  await_connection cat $log
}

# The arguments are the command that prints the agent's log.
await_connection() {
  case $(setting MOSA_LOG_LEVEL info) in
    warn | error)
      echo "The agent is started. At its log level, it does not say when it has connected. Its log: $log"
      return
      ;;
  esac
  for _ in $(seq 300); do
    if "$@" | grep -q '"msg":"connected"'; then
      echo "The agent is connected. Its log: $log"
      return
    fi
    sleep 0.1
  done
  fail "The agent is installed, but has not connected. Its log: $log"
}

main() {
  umask 022
  check_machine
  read_arguments "$@"
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  trap 'exit 1' HUP INT TERM
  download
  enrol
  install_agent
  if uses_systemd; then install_systemd_service; else install_init_script; fi
}

main "$@" < /dev/null
