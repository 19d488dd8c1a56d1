#!/bin/bash -eu
$CC $CFLAGS -I. minicfg.c fuzz/parse_fuzzer.c $LIB_FUZZING_ENGINE -o "$OUT/parse_fuzzer"
