# Runs each argument as a command. These functions stand for a Dockerfile's instructions.

# step NUMBER FOLDER COMMANDS VARIABLE... prints the number and the last words of a step that fails.
step() {
	local words
	if ! words=$(
		exec 2>&1
		mkdir "$2" && cd "$2" && export "${@:4}" && eval "$3"
	); then
		echo "$1 ${words##*$'\n'}"
	fi
}

# The source is in its place from the start, where a step may expect to make its folder.
mkdir() { command mkdir -p "$@"; }

copy() {
	if [ -d "$1" ]; then
		mkdir "$2" && cp -R --preserve=mode,timestamps "$1/." "$2"
	else
		mkdir "${2%/*}/" && cp -f --preserve=mode,timestamps "$1" "$2"
	fi
}

add() {
	if [ -f "$1" ] && [ -n "$(tar tf "$1" 2>/dev/null)" ]; then
		mkdir "$2" && tar xf "$1" -C "$2"
	else
		copy "$@"
	fi
}

# write NAME TARGET TEXT makes the file of a here-document.
write() {
	local file=$2
	if [[ $file == */ || -d $file ]]; then file=${file%/}/$1; fi
	mkdir "${file%/*}/" && printf %s "$3" >"$file" && chmod 755 "$file"
}

for call; do eval "$call"; done
