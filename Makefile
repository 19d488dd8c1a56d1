.DEFAULT_GOAL := build
.PHONY: build
build: ## Write bin/scoreline
	go build -o bin/scoreline ./cmd/scoreline
