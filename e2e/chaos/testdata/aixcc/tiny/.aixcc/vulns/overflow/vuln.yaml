pov: {blob: pov.txt, harness: fuzzer}
patch: {good: good.diff}
