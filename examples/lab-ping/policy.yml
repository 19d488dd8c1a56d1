name: Ping lab
compile: {flags: [-Wall, -g]}
library_files: [wire.c, wire.h]
run:
  multi_process:
    enabled: true
    executables: [{source_file: hub.c}, {source_file: node.c}]
    test_scenarios:
      - name: one message
        process_args: {hub: ["7001"], node: ["7001"]}
        process_inputs: {node: 'ping\n'}
        expected_outputs: {hub: hub_one.txt}
      - name: two messages
        process_args: {hub: ["7002"], node: ["7002"]}
        process_inputs: {node: 'ping\npong\n'}
        process_delays: {node: 100}
        expected_outputs: {hub: hub_two.txt}
