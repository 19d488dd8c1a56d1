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
        the-engine-names-no-track:
          files: ["**/internal/**", "**/producers/**", "**/processors/**", "**/sinks/**", "**/schemas/**"]
          deny:
            - { pkg: github.com/scoreline/scoreline/tracks, desc: ask through internal/track }
        tracks-see-only-what-is-lent:
          files: ["**/tracks/**", "!$test"]
          deny:
            - { pkg: github.com/scoreline/scoreline/internal/cli$, desc: use internal/cli/console }
            - { pkg: github.com/scoreline/scoreline/internal/server/api, desc: use internal/server/route }
            - { pkg: github.com/scoreline/scoreline/internal/organiser, desc: add a hook to track.Track }
        decisions-are-pure:
          files: ["**/tracks/*/rules/**", "**/tracks/*/event/**", "**/processors/grading/**", "**/processors/view/**", "**/schemas/**", "!$test"]
          deny:
            - { pkg: os, desc: no I/O }
            - { pkg: net/http, desc: no I/O }
            - { pkg: math/rand, desc: a replay must give the same bits }
            - { pkg: crypto/rand, desc: a replay must give the same bits }
            - { pkg: github.com/scoreline/scoreline/internal/stream, desc: rules know no topic }
            - { pkg: github.com/scoreline/scoreline/internal/blob, desc: rules know files by hash }
            - { pkg: github.com/scoreline/scoreline/internal/evaluator, desc: use Jobs.Ask }
            - { pkg: github.com/scoreline/scoreline/producers, desc: rules publish nothing }
        stages-know-no-face:
          files: ["**/producers/**", "**/processors/**", "**/sinks/**", "!$test"]
          deny:
            - { pkg: github.com/scoreline/scoreline/internal/cli, desc: imports point down }
            - { pkg: github.com/scoreline/scoreline/internal/server, desc: imports point down }
            - { pkg: github.com/scoreline/scoreline/internal/deployment, desc: imports point down }
            - { pkg: github.com/scoreline/scoreline/internal/track, desc: imports point down }
        foundations-know-no-stage:
          files: ["**/internal/stream/**", "**/internal/evaluator/**", "**/internal/sandbox/**", "**/internal/blob/**", "**/internal/chdb/**", "**/internal/format/**", "!$test"]
          deny:
            - { pkg: github.com/scoreline/scoreline/producers, desc: imports point down }
            - { pkg: github.com/scoreline/scoreline/processors, desc: imports point down }
            - { pkg: github.com/scoreline/scoreline/sinks, desc: imports point down }
            - { pkg: github.com/scoreline/scoreline/internal/deployment, desc: imports point down }
        one-home-for-kafka:
          files: ["$all", "!**/internal/stream/kafkalog/**", "!**/internal/testkit/**", "!**/bench/**", "!$test"]
          deny:
            - { pkg: github.com/segmentio/kafka-go, desc: use stream.Log }
        one-home-for-clickhouse:
          files: ["$all", "!**/sinks/clickhouse/**", "!$test"]
          deny:
            - { pkg: github.com/ClickHouse, desc: use sinks/clickhouse }
        no-test-helpers-in-the-product:
          files: ["$all", "!$test", "!**/*test/**", "!**/internal/testkit/**", "!**/bench/**", "!**/tools/**"]
          deny:
            - { pkg: testing$, desc: only tests and their helpers }
            - { pkg: github.com/scoreline/scoreline/internal/testkit, desc: only tests and their helpers }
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

issues:
  max-same-issues: 0
  max-issues-per-linter: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/scoreline/scoreline]
