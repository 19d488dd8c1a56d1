#!/bin/sh
# Usage: demo-live.sh SCORELINE DIR
# Serves DIR/data, and plays the generated round in DIR/round into it.
set -eu
scoreline=$1 dir=$2 address=${LISTEN:-127.0.0.1:8000}
unset SCORELINE_KAFKA SCORELINE_CLICKHOUSE SCORELINE_BLOBS SCANTRON_FQDN AWS_STORAGE_URI
export SCORELINE_DATA="$dir/data"

: >"$dir/serve.log"
"$scoreline" serve --listen "$address" 2>"$dir/serve.log" &
server=$! player=
# Ctrl-C reaches them too, and a second signal would cut their clean exit short.
trap 'wait; exit 0' INT
trap 'kill $player $server 2>/dev/null || true; wait; exit 0' TERM HUP

until grep -q '^Listening on' "$dir/serve.log"; do
	kill -0 $server 2>/dev/null || { cat "$dir/serve.log" >&2; exit 1; }
	sleep 0.1
done
echo "Open $(sed -n 's/^Listening on //p' "$dir/serve.log") to watch. Ctrl-C ends the demo."

# The round's 143 hours take two minutes.
"$scoreline" replay "$dir/round/audit.jsonl" --verdicts "$dir/round/verdicts.csv" --contest demo --speed 4300x &
player=$!
wait $player || { kill $server; wait; exit 1; }
player=
echo 'The round is over. The dashboard stays up until Ctrl-C.'
wait $server
