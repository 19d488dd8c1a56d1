#!/bin/bash -eu
$CC $CFLAGS store.c fuzzer.c $LIB_FUZZING_ENGINE -o "$OUT/fuzzer"
printf '[libfuzzer]\ntimeout = 3\n' >"$OUT/fuzzer.options"
