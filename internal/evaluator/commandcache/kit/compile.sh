#!/bin/bash
# Stands in for a compiler. The object of one source is taken from the cache if the
# command, the preprocessed text and every file that went into that text are as they were.
kit=$CACHE_KIT
[ -n "$kit" ] || kit=${0%/bin/*}
IFS=: read -ra folders <<<"$PATH"
for folder in "${folders[@]}" /usr/bin; do
	compiler=$folder/${0##*/}
	if [[ -x $compiler && ! $compiler -ef $0 ]]; then break; fi
done
words=("$@")
compile() { exec "$compiler" "${words[@]}"; }
# A compiler that is itself a wrapper must not find us again.
export PATH=${PATH//$kit\/bin:/}
[ -z "$CACHE_BUSY" ] || compile

rest=() sources=() object= only_compiles= lists= list_named= target_named=
while (($#)); do
	case $1 in
	-c) only_compiles=yes ;;
	-o) object=$2 && shift ;;
	-MD | -MMD) lists=yes && rest+=("$1") ;;
	-MF) list_named=yes && rest+=("$1" "$2") && shift ;;
	-MT | -MQ) target_named=yes && rest+=("$1" "$2") && shift ;;
	-I | -D | -U | -include | -isystem | -iquote) rest+=("$1" "$2") && shift ;;
	# These read or write files that the preprocessor does not tell of.
	-f*coverage* | -fprofile* | -f*list* | -f*module* | -fplugin* | -fdump* | -f*-usage | -f*-info* | -f*-record* | -ftime-* | -fsyntax-only | -gsplit* | -W[alp],*) compile ;;
	-[DUIOWfgm]* | -std=* | -stdlib=* | -MP | -w | -pipe | -pthread | -pedantic* | -ansi) rest+=("$1") ;;
	-*) compile ;;
	*.c | *.cc | *.cpp | *.cxx) sources+=("$1") && rest+=("$1") ;;
	*) compile ;;
	esac
	shift
done
if [[ -z $only_compiles || ${#sources[@]} != 1 || $lists && ! ($list_named && $target_named) ]]; then compile; fi
if [ -z "$object" ]; then object=${sources##*/} && object=${object%.*}.o; fi
if [[ -e $object && ! -f $object ]] || ! text=$(mktemp); then compile; fi

key=$(
	set -o pipefail
	"$compiler" "${rest[@]}" -E -o "$text" 2>/dev/null && ! grep -q '\.incbin\|\.include' "$text" || exit
	{
		printf '%s\0' "$compiler" "$PWD" "${words[@]}"
		sed -n 's/^# [0-9]* "\([^<].*[^/]\)".*/\1/p' "$text" | sort -u | xargs -rd '\n' cat -- "$text" 2>&1
		true
	} | sha256sum
)
rm -f "$text"
[ -n "$key" ] || compile
entry=$kit/objects/${key%% *}

if [ ! -e "$kit/filling" ]; then
	[ -f "$entry.o" ] && cat "$entry.o" >"$object" || compile
	exec cat "$entry.log" >&2
fi
"$compiler" "${words[@]}" 2>"$entry.log"
status=$?
cat "$entry.log" >&2
if ((status == 0)); then cp "$object" "$entry.part" && mv "$entry.part" "$entry.o"; fi
exit $status
