metadata_spec_version: v1
name: minicfg
fuzz_tooling_project_name: minicfg
challenge_type: full
vulnerabilities:
  - long-name
  - stale-value
harnesses:
  - parse_fuzzer
