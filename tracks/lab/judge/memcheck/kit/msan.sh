#!/bin/sh
# Does what clang would with the same words. Loading clang takes longer than compiling,
# and it loads itself again if it also has to link. So a program of one source is only
# compiled by clang, and linked by gcc to a runtime that --prelink has made one object.
runtime=${0%/*}/runtime.o

if [ "$1" = --prelink ]; then
    command -v gcc >/dev/null || exit
    archive=$(clang -### -fsanitize=memory begin.o 2>&1 | grep -o '/[^"]*/libclang_rt\.msan[^"/]*\.a"' | head -n 1)
    echo 'SECTIONS { .text : { *(.text .text.*) } .rodata : { *(.rodata .rodata.*) } .bss : { *(.bss .bss.*) } }' >merge.ld
    exec ld -r -S -x --force-group-allocation -T merge.ld --whole-archive "${archive%?}" -o "$runtime"
fi

link() {
    for word; do
        shift
        case $word in
        -fsanitize* | -fno-sanitize*) ;;
        *.c) set -- "$@" "$output.o" ;;
        *) set -- "$@" "$word" ;;
        esac
    done
    gcc "$runtime" "$@" -pie -rdynamic -Wl,--build-id=none,--no-as-needed -lpthread -lrt -lm -ldl
}

sources=0 output= last=
for word; do
    case $word in *.c | -x) sources=$((sources + 1)) ;; esac
    [ "$last" != -o ] || output=$word
    last=$word
done
if [ $sources = 1 ] && [ -f "$runtime" ]; then
    { clang "$@" -Qunused-arguments -fPIE -c -o "$output.o" && link "$@"; } 2>/dev/null && exit
fi
exec clang "$@"
