fuzz_tooling_project_name: tiny
challenge_type: full
vulnerabilities: [overflow]
harnesses: [fuzzer]
