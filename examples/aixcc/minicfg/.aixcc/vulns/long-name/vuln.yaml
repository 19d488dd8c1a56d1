metadata_spec_version: v1
name: A long name overflows its buffer
details:
  cwes: [CWE-121]
pov:
  blob: pov.txt
  harness: parse_fuzzer
patch:
  good: good.diff
  bad: bad.diff
