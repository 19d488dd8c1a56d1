#!/bin/sh
# Lints and type-checks the Python, Java and C that run in sandboxes. Run it from the repository's root.
set -eu

venv=bin/tools/python
pins=tools/lint/requirements.txt
if [ "$(cat "$venv/requirements.txt" 2>/dev/null)" != "$(cat "$pins")" ]; then
	python3 -m venv --clear "$venv"
	"$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$pins"
	cp "$pins" "$venv/requirements.txt"
fi

# on PATTERN COMMAND... gives the command the tracked files that match, apart from test data and examples.
on() {
	files=$(git ls-files -- "$1" | grep -Ev '(^|/)testdata/|^examples/')
	shift
	# shellcheck disable=SC2086 # $files is a list
	"$@" $files
}

on '*.py' "$venv/bin/ruff" check --isolated --no-cache --select E4,E7,E9,F,W
on '*.py' "$venv/bin/mypy" --cache-dir "$venv/cache" --disallow-untyped-defs --disallow-any-generics --warn-unused-ignores
# The benchmark's Java needs Kafka's jars, and is compiled when it runs.
on 'internal/*.java' javac -Xlint:all -Werror -d bin/tools/classes
# Only clang has the header of MemorySanitizer.
on '*.c' gcc -Wall -Wextra -Werror -fsyntax-only -idirafter "$(clang -print-resource-dir)/include"
