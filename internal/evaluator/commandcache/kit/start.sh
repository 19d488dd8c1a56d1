# Runs a command with the cache before its compilers and set-up scripts. $1 lists its writable folders.
export CACHE_KIT=${0%/*} CACHE_FOLDERS=$1
shift
if [ -e "$CACHE_KIT/filling" ]; then
	for name in cc c++ gcc g++ clang clang++ "$CC" "$CXX"; do
		if [[ $name != */* ]] && type -P "$name" >/dev/null; then ln -sf ../compile.sh "$CACHE_KIT/bin/$name"; fi
	done
fi
export PATH=$CACHE_KIT/bin:$PATH BASH_ENV=$CACHE_KIT/functions.sh CACHE_START=$PWD
exec "$@"
