# Every step, hook and health check of the campaign. Usage: step.sh STEP NODE VERSION
# FAULT_HOST comes from the agent's environment, so it names the host that really ran the step.
step=$1 node=$2 version=$3
cd "$FAULT_HOST" || exit 2

# Sets $disk to the configuration's version and the secret's serial number, and $loaded to what the last restart read.
look() {
  config=0 serial=0 loaded=0/0
  [ -s config ] && read -r config < config
  [ -s secret ] && IFS=- read -r serial _ < secret
  [ -s loaded ] && read -r loaded < loaded
  disk=$config/$serial
}

log() {
  look
  echo "$1 ${FAULT_HOST##*/} $MOSA_RUN $step $node $version $disk $loaded" >> ../../trace
}

log start
# Three steps print the secret, which Mosa must redact.
case $step in
  left) echo "$SECRET"; sleep 0.1 ;;
  right) sleep 0.1 ;;
  configure) echo "$version" > config; sleep 0.1 ;;
  restart) sleep 0.1; echo "$disk" > loaded; cat secret ;;
  health) cat secret; [ ! -e "unhealthy-${loaded%/*}" ] || { log fail; exit 1; } ;;
esac
log end
