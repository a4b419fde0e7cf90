# Stands in for an init system: `control.sh status`, `control.sh stop`, or `control.sh restart NODE_PROGRAM`.
cd "$(dirname "$0")" || exit

is_running() {
  [ -s app.pid ] && grep -qsF "$PWD/server.mjs" "/proc/$(cat app.pid)/cmdline"
}

stop() {
  if is_running; then kill "$(cat app.pid)"; fi
  while is_running; do sleep 0.05; done
  rm -f app.pid
}

restart() {
  stop
  # The app writes app.pid once it listens.
  "$1" "$PWD/server.mjs" < /dev/null > app.log 2>&1 &
  until [ -s app.pid ]; do
    kill -0 $! 2> /dev/null || { cat app.log; exit 1; }
    sleep 0.05
  done
}

case $1 in
  status) is_running ;;
  stop) stop ;;
  restart) restart "$2" ;;
  *) exit 2 ;;
esac
