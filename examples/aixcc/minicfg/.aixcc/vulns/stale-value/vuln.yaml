metadata_spec_version: v1
name: A key that refers to itself reads its freed value
details:
  cwes: [CWE-416]
pov:
  blob: pov.txt
  harness: parse_fuzzer
patch:
  good: good.diff
