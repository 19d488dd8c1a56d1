#!/bin/bash -eu
$CC -I. minicfg.c tests/parse_test.c -o "$WORK/parse_test"
"$WORK/parse_test"
