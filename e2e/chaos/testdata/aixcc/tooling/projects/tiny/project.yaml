language: c
sanitizers: [address]
