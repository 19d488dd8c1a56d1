#!/bin/sh
# Usage: pair.sh WORDS --first=COMPILER FLAGS --twin FLAGS
# Builds the program that WORDS describe, and then PROGRAM.msan if it can.
build() {
    wanted=$1 part= output= last=
    shift
    for word; do
        shift
        case $word in
        --first=*) part=first compiler=${word#--first=} ;;
        --twin) part=twin ;;
        *) [ "${part:-$wanted}" != "$wanted" ] || set -- "$@" "$word" ;;
        esac
        [ "$last" != -o ] || output=$word
        last=$word
    done
    if [ "$wanted" = first ]; then
        "$compiler" "$@"
    else
        "${0%/*}/msan.sh" "$@" -o "$output.msan" || true
    fi
}
build first "$@" && build twin "$@"
