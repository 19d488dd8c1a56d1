# Usage: sh -c SCRIPT sh DIR keep|crash|discard JVM_OPTION...
#
# Runs a broker in DIR until standard input closes. The kernel closes it however
# the parent ends, so not even kill -9 leaves a broker or a temporary folder.
dir=$1 mode=$2
shift 2
cd "$dir" || exit

signal=KILL
if [ "$mode" = keep ]; then
	signal=TERM
elif [ "$mode" = discard ]; then
	trap 'cd / && rm -rf "$dir"' EXIT
fi

if [ ! -f logs/meta.properties ]; then
	java "$@" kafka.tools.StorageTool format --config server.properties --cluster-id c2NvcmVsaW5lLWthZmthAA || exit
fi

# A background job's own standard input is /dev/null.
exec 3<&0
java "$@" kafka.Kafka server.properties &
broker=$!
{
	read -r _ <&3
	kill -s "$signal" "$broker"
} &
watcher=$!

wait "$broker"
status=$?
kill "$watcher" 2>/dev/null
exit "$status"
