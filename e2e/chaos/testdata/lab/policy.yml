name: sum
memcheck: off
limits: {wall_time: 3}
compile: {gcc: gcc, source_file: sum.c}
run:
  test_cases:
    - {name: sum, input: "20 22\n", expected_output_file: sum.txt}
