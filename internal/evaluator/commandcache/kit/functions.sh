# Bash reads this before a script. A function may be named by a path, and is then called in that program's place.
if [[ -z ${CACHE_BUSY-} && $0 != "$CACHE_KIT"/* ]]; then
	for cache_name in autoreconf cmake {.,..,"$CACHE_START"}/{configure,autogen.sh,bootstrap,bootstrap.sh,buildconf}; do
		if [[ $cache_name != *[^[:alnum:]./_+-]* ]] && { [[ $cache_name == */* ]] || type -P "$cache_name" >/dev/null; }; then
			eval "function $cache_name { \"\$BASH\" \"\$CACHE_KIT/setup.sh\" $cache_name \"\$@\"; }"
		fi
	done
	unset cache_name
fi
