# Runs a command such as ./configure, or puts in place what it wrote when the cache was filled. For that, its
# arguments and variables, the names of all files, and the content of those that it read or changed must be as they were.
kit=$CACHE_KIT
export CACHE_BUSY=yes
case "$1 $2" in 'cmake -E' | 'cmake -P' | 'cmake --build' | 'cmake --install') exec "$@" ;; esac
IFS=: read -ra folders <<<"$CACHE_FOLDERS"
sorted() { LC_ALL=C sort -z "$@"; }
names() { find "${folders[@]}" -mindepth 1 -print0 | sorted; }

key=$({ printf '%s\0' "$PWD" "$@" && env -0 | sorted && find "${folders[@]}" -printf '%p %y %l\0' | sorted; } | sha256sum)
entry=$kit/setups/${key%% *}

if [ ! -e "$kit/filling" ]; then
	if [ ! -f "$entry/inputs" ] || ! sha256sum --status --check "$entry/inputs" 2>/dev/null; then exec "$@"; fi
	xargs -0r rm -rf <"$entry/removed" && tar -xPpmf "$entry/written.tar" --no-same-owner --no-overwrite-dir || exit
	cat "$entry/stdout" && cat "$entry/stderr" >&2
	exit
fi

if [ ! -x "$kit/tracer" ] || ! mkdir "$entry" 2>/dev/null; then exec "$@"; fi
names >"$entry/before"
find "${folders[@]}" -type f -print0 | xargs -0r sha256sum -z >"$entry/hashes"
"$kit/tracer" "$entry/trace" "" "$1" "$@" >"$entry/stdout" 2>"$entry/stderr"
status=$?
if ((status == 0)); then
	names >"$entry/after"
	LC_ALL=C comm -z -23 "$entry/before" "$entry/after" >"$entry/removed"
	{
		LC_ALL=C comm -z -13 "$entry/before" "$entry/after"
		find "${folders[@]}" -mindepth 1 ! -type d -cnewer "$entry/before" -print0
	} | sorted -u >"$entry/written"
	# They get new times in their old order, so that make finds nothing to do again.
	xargs -0r stat --printf '%.9Y %n\0' <"$entry/written" | sorted -sn | cut -z -d' ' -f2- |
		tar -cPf "$entry/written.tar" --no-recursion --null -T - && : >"$entry/whole"
fi
cat "$entry/stdout" && cat "$entry/stderr" >&2
exit $status
