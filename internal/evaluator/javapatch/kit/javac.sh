#!/bin/bash
# Stands in for javac while a build is watched. It alone sees the true sources, and the classes that it
# hands on cannot be run, so a build that succeeds does nothing with either but compile and pack them.
# Each call leaves a folder with its compiler, options, class path and classes.
kit=$JAVAC_KIT
javac=$(PATH=${PATH//$kit\/bin:/} command -v javac)
if [[ $0 == */maven-javac && -x $JAVA_HOME/bin/javac ]]; then javac=$JAVA_HOME/bin/javac; fi
unset JAVA_TOOL_OPTIONS

words=()
for word; do
	if [[ $word == @* ]]; then
		mapfile -d '' -O ${#words[@]} words < <(xargs -r printf '%s\0' <"${word#@}")
	else
		words+=("$word")
	fi
done

options=() passed=() class_path=${CLASSPATH:-.} destination= compiles=
set -- "${words[@]}"
while (($#)); do
	case $1 in
	-d) destination=$2 && shift ;;
	-cp | -classpath | --class-path) class_path=$2 && passed+=("$1" "$2") && shift ;;
	-s | -h | -sourcepath | --source-path) passed+=("$1" "$2") && shift ;;
	*.java) compiles=yes && passed+=("$1") ;;
	*) options+=("$1") && passed+=("$1") ;;
	esac
	shift
done
if [ -z "$compiles" ]; then exec "$javac" "${words[@]}"; fi

exec 9>"$kit/lock"
flock 9
call=$(mktemp -d "$kit/calls/XXXXXX") && mkdir "$call/classes" || exit
printf '%s\0' "$javac" "${options[@]}" >"$call/command"

shopt -s nullglob
IFS=: read -ra entries <<<"$class_path"
for entry in "${entries[@]}"; do
	found=("${entry:-.}")
	if [[ $entry == '*' || $entry == */'*' ]]; then found=("${entry%?}"*.jar); fi
	for path in "${found[@]}"; do
		if [ -d "$path" ]; then
			copy=$(mktemp -d "$kit/paths/XXXXXX") || exit
			(cd "$path" && find -L . -name '*.class' -print0 | xargs -0r cp -L --parents -t "$copy") || exit
		elif [ -f "$path" ]; then
			copy=$kit/paths/$(sha256sum <"$path" | cut -c-32).jar
			[ -f "$copy" ] || cp -L "$path" "$copy" || exit
		else
			continue
		fi
		printf ':%s' "$copy"
	done
done >"$call/path"

# lay copies a folder of the kit over the sources that were decoys when this call began.
lay() { (cd "$kit/$1" && xargs -0r cp --parents --preserve=timestamps -t "$JAVAC_SOURCE" <"$call/decoys"); }
(cd "$JAVAC_SOURCE" && xargs -0r grep -lsZxFf "$kit/decoy" -- <"$kit/names") >"$call/decoys"
lay sources || exit
"$javac" -J-XX:TieredStopAtLevel=1 -XprintRounds -d "$call/classes" "${passed[@]}" >"$call/log" 2>&1
status=$?
grep -v '^Round [0-9]*:\|^	\(input files\|annotations\|last round\):' "$call/log" >&2
if ((status == 0)) && [ -n "$destination" ]; then
	mkdir -p "$destination" && cp -r "$call/classes/." "$destination" || exit
elif ((status == 0)); then
	"$javac" -J-XX:TieredStopAtLevel=1 "${passed[@]}" || exit
fi
lay decoys || exit

# A JVM refuses a class with bytes past its end, and javac does not.
find "${destination:-$JAVAC_SOURCE}" -name '*.class' -newer "$call/command" -print0 |
	while IFS= read -rd '' class; do printf spoilt >>"$class"; done
exit $status
