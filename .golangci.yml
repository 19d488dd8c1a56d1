version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - forbidigo
    - gocognit
    - gocritic
    - intrange
    - makezero
    - misspell
    - nilerr
    - nolintlint
    - predeclared
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
    - wastedassign
  settings:
    depguard:
      rules:
        decisions-are-pure:
          files: ["**/processors/grading/**", "**/schemas/**", "!$test"]
          deny:
            - { pkg: os, desc: tracks and events do no I/O }
            - { pkg: github.com/scoreline/scoreline/internal/stream, desc: tracks know nothing of topics }
        stages-know-no-service:
          files: ["**/processors/**"]
          deny:
            - { pkg: github.com/segmentio/kafka-go, desc: stages see only stream.Log }
            - { pkg: github.com/ClickHouse, desc: only the sink knows ClickHouse }
    forbidigo:
      forbid:
        - { pattern: ^time\.Sleep$, msg: wait on a condition }
    gocognit:
      min-complexity: 35
    misspell:
      locale: UK
      # Names that formats and libraries fix.
      ignore-rules: [humanize, sanitize, symbolize, sanitizer, sanitizers, artifact, artifacts, color, colors, center, analyze, canceled, canonicalize, authorization, unauthorized, license, dialog, initialize, initialized, uninitialized, optimize, serialize, standardize]
    nolintlint:
      require-explanation: true
      require-specific: true
      allow-unused: true
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/scoreline/scoreline]
