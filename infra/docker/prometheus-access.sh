#!/bin/sh
# Arguments: a controller's address, its data directory, and the directory that Prometheus reads.
set -eu
install -m 644 "$2/authority.crt" "$3/authority.crt"
if [ ! -s "$3/mosa.token" ]; then
  MOSA_URL=$1 MOSA_TOKEN=$(cat "$2/admin.token") mosa token create --role metrics > "$3/mosa.token"
fi
