LINT_VERSION := 2.12.2
LINT := bin/tools/golangci-lint-$(LINT_VERSION)/bin/golangci-lint
TSC := internal/server/dashboard/node_modules/.bin/tsc
PREFIX ?= $(HOME)/.local
BIN := bin
DEMO := $(BIN)/scoreline --data $(BIN)/demo

.DEFAULT_GOAL := build
.PHONY: build install dist demo demo-live test test-quick test-race fuzz lint lint-sandboxed xterm chaos kafka bench help

build: ## Write bin/scoreline
	go build -o $(BIN)/scoreline ./cmd/scoreline

install: build ## Copy the program, and completion for bash, zsh and fish, under PREFIX (default ~/.local)
	install -d "$(DESTDIR)$(PREFIX)"/bin "$(DESTDIR)$(PREFIX)"/share/bash-completion/completions \
		"$(DESTDIR)$(PREFIX)"/share/zsh/site-functions "$(DESTDIR)$(PREFIX)"/share/fish/vendor_completions.d
	install $(BIN)/scoreline "$(DESTDIR)$(PREFIX)/bin/scoreline"
	$(BIN)/scoreline completion bash >"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/scoreline"
	$(BIN)/scoreline completion zsh >"$(DESTDIR)$(PREFIX)/share/zsh/site-functions/_scoreline"
	$(BIN)/scoreline completion fish >"$(DESTDIR)$(PREFIX)/share/fish/vendor_completions.d/scoreline.fish"

dist: ## Write a release archive into dist/
	@tools/dist.sh

# The packages come first: Go cannot build with a gcc that lacks its headers.
demo: ## Score an example round, with real builds and crashes
	@tools/needs.sh demo
	@$(MAKE) --no-print-directory build
	go run ./tools/packround examples/aixcc $(BIN)/demo-round
	$(DEMO) score audit $(BIN)/demo-round/audit.jsonl --objects $(BIN)/demo-round/objects
	$(DEMO) sql "SELECT entrant, submission, verdict, reason FROM submission_results WHERE contest = 'demo' ORDER BY kind DESC, entrant, submission"
	@echo 'For the crashes and the arithmetic: $(DEMO) explain demo cedar'

demo-live: build ## Play a two-minute round into the dashboard, until interrupted
	rm -rf $(BIN)/demo-live
	go run ./bench generate -seed 1 -scale 0.2 $(BIN)/demo-live/round 2>/dev/null
	@tools/demo-live.sh $(BIN)/scoreline $(BIN)/demo-live

test: ## Run every test, installing packages and fetching Kafka and the ClickHouse engine if need be
	@tools/needs.sh test
	go test -vet=off -timeout 21m ./...

test-quick: ## Run the tests that need no Kafka, browser, image or compiler
	go test -short -vet=off $$(go list ./... | grep -Ev '/e2e|/bench|/internal/sandbox(/image)?$$')

CONCURRENT := ./internal/stream ./internal/stream/locallog ./processors/... ./internal/evaluator ./internal/evaluator/fair ./internal/remote/... \
	./internal/server/access
# The largest libraries are built without the detector, which saves minutes.
UNWATCHED := -gcflags='modernc.org/...=-race=false' \
	-gcflags='github.com/aws/...=-race=false -N -l' -gcflags='github.com/apache/...=-race=false -N -l'
test-race: ## Run the quick tests of the concurrent packages under the race detector
	go test -short -vet=off -race $(UNWATCHED) $(CONCURRENT)

FUZZTIME ?= 30s
# By default, shrinking one new input may take longer than the whole run.
FUZZFLAGS ?= -fuzzminimizetime 20x
fuzz: ## Run each fuzz target for FUZZTIME; FUZZFLAGS go to go test
	@grep -rHo --include='*_test.go' '^func Fuzz[A-Za-z0-9]*' . | sort | { status=0; while IFS=': ' read -r file _ target; do \
		echo "$${file%/*} $$target"; \
		go test "$${file%/*}" -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $(FUZZFLAGS) || status=1; \
	done; exit $$status; }

# The linter's cache holds absolute paths, so each clone has its own.
lint: lint-sandboxed $(LINT) $(TSC) ## Vet, lint and type-check all code
	GOLANGCI_LINT_CACHE=$(abspath bin/lint-cache) $(LINT) run
	$(TSC) --project internal/server/dashboard
	$(call xterm,cmp)

lint-sandboxed: ## Lint and type-check the Python, Java and C that run in sandboxes
	@tools/needs.sh lint
	tools/lint/run.sh

# Runs a command on each file of the xterm.js packages that we embed, and on our copy of it.
xterm = cd internal/server/dashboard && for pair in xterm/lib/xterm.mjs:xterm.mjs xterm/css/xterm.css:xterm.css xterm/LICENSE:LICENSE \
	addon-fit/lib/addon-fit.mjs:addon-fit.mjs addon-fit/LICENSE:addon-fit.LICENSE; do \
	$(1) node_modules/@xterm/$${pair%:*} $(CURDIR)/tracks/lab/web/xterm/$${pair\#*:} || exit 1; done

xterm: $(TSC) ## Copy the pinned xterm.js into the lab's pages; lint checks that the copy is unchanged
	$(call xterm,cp)

$(TSC): internal/server/dashboard/package-lock.json
	cd internal/server/dashboard && npm ci --ignore-scripts --no-audit --no-fund
	touch $@

# Building the linter takes minutes, so conda-forge's build comes first. It includes go vet.
$(LINT):
	{ command -v micromamba >/dev/null && micromamba create -q -y -p $(abspath $(@D)/..) --override-channels -c conda-forge golangci-lint=$(LINT_VERSION); } || \
		GOBIN=$(abspath $(@D)) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION)

chaos: ## Inject FAULTS faults into a cluster, picked by SEED from the kinds that match ONLY; see docs/performance.md
	go test -c -o bin/chaos.test ./e2e/chaos
	cd e2e/chaos && ../../bin/chaos.test -test.v -seed $(or $(SEED),1) -faults $(or $(FAULTS),200) -only "$(ONLY)"

kafka: ## Start Apache Kafka on loopback, until interrupted
	go run ./tools/kafka

bench: build ## Measure the figures in docs/performance.md
	go run ./bench audit
	go run ./bench correct
	go run ./bench throughput
	go run ./bench workers
	go run ./bench fair
	go run ./bench history
	go run ./bench handin
	go run ./bench live
	go run ./bench pages
	go run ./bench patches
	go run ./bench rebuild
	go run ./bench swebench
	go run ./bench lab
	go run ./bench unit
	go run ./bench similar
	go run ./bench predictions

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / { printf "%-10s %s\n", $$1, $$2 }' Makefile
