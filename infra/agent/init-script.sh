#!/bin/sh
### BEGIN INIT INFO
# Provides:          mosa-agent
# Required-Start:    $remote_fs $network
# Required-Stop:     $remote_fs $network
# Default-Start:     2 3 4 5
# Default-Stop:      0 1 6
# Short-Description: Mosa agent
### END INIT INFO
pid_file=/run/mosa-agent.pid
log=/var/log/mosa-agent.log

is_running() {
  [ -s $pid_file ] && grep -qs 'bin/mosa-agent\|mosa-agent\.mjs' "/proc/$(cat $pid_file)/cmdline"
}

start() {
  is_running && return
  [ ! -e $log ] || mv -f $log $log.1
  (umask 077 && : > $log)
  cd / || exit
  env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root \
    setsid sh -c 'set -a; . /etc/mosa/agent.env; exec /usr/local/bin/mosa-agent' < /dev/null >> $log 2>&1 &
  echo $! > $pid_file
}

# Only the agent is signalled: its steps outlive it.
stop() {
  if is_running; then kill "$(cat $pid_file)"; fi
  while is_running; do sleep 0.1; done
  rm -f $pid_file
}

case ${1:-} in
  start) start ;;
  stop) stop ;;
  restart | force-reload) stop && start ;;
  reload) is_running && kill -HUP "$(cat $pid_file)" ;;
  status) is_running || exit 3 ;;
  *) echo "Usage: $0 start|stop|restart|reload|status" >&2; exit 2 ;;
esac
