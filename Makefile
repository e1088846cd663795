# Each target does its own set-up, given Go. Tests that need a program that is missing are skipped loudly, and under
# CI=true they fail.

.PHONY: test test-go test-js test-browser fuzz lint lint-go lint-js dist package cluster compare

# $(call missing,PROGRAM,WHAT) is a recipe line.
ifeq ($(CI),true)
missing = @echo "FAILED: $(2) cannot run without $(1)" >&2; exit 1
else
missing = @printf '\n*** SKIPPED: %s cannot run without %s ***\n\n' "$(2)" "$(1)" >&2
endif

NODE := $(shell command -v node >/dev/null && command -v npm)
RACE := $(shell [ "$$(go env CGO_ENABLED)" = 1 ] && command -v $$(go env CC | cut -d' ' -f1))
BROWSER := $(or $(CHROMIUM),$(shell command -v chromium || command -v chromium-browser || command -v google-chrome))
PEBBLE := $(shell command -v pebble >/dev/null && command -v pebble-challtestsrv)
MODULES := $(if $(NODE),node_modules/.package-lock.json)

test: test-go test-js test-browser

lint: lint-go lint-js

# Three nodes of Delve on this machine, with PostgreSQL and NATS, until Ctrl-C.
cluster:
	go build -o bin/delve ./examples/delve
	deploy/cluster.sh bin/delve

# Orrery against Colyseus and a server with no game in it: see bench/compare/README.md.
compare:
	@go build -o bin/ ./bench/crowd ./bench/compare
	@bin/compare $(ARGS)

test-go: $(MODULES)
ifeq ($(RACE),)
	$(call missing,a C compiler and cgo,the race detector)
	go test ./...
else
	go test -race -timeout 30m ./...
	go test -timeout 30m ./deploy
endif
	go test -C deploy/check -count=1 .
ifeq ($(PEBBLE),)
	$(call missing,pebble and pebble-challtestsrv,the tests that get certificates)
endif

test-js: $(MODULES)
ifeq ($(NODE),)
	$(call missing,node and npm,the TypeScript tests)
else
	node_modules/.bin/vitest run --project sdk
endif

test-browser: $(MODULES)
ifeq ($(NODE),)
	$(call missing,node and npm,the browser tests)
else ifeq ($(BROWSER),)
	$(call missing,chromium on PATH or in CHROMIUM,the browser tests)
else
	CHROMIUM="$(BROWSER)" node_modules/.bin/vitest run --project browser
endif

# Each fuzzer in turn, for FUZZTIME. Go keeps an input that fails in its package's testdata, where it is a test.
FUZZTIME ?= 10m
fuzz: $(MODULES)
	@failed=; for package in $$(go list ./...); do \
		for name in $$(cd $$(go list -f '{{.Dir}}' $$package) && grep -hos '^func Fuzz[A-Za-z]*' *_test.go | cut -c6-); do \
			echo "$$package $$name"; \
			go test -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $$package || failed="$$failed $$name"; \
		done; \
	done; [ -z "$$failed" ] || { echo "FAILED:$$failed" >&2; exit 1; }
ifeq ($(NODE),)
	$(call missing,node and npm,the TypeScript fuzzer)
else
	FUZZTIME=$(FUZZTIME) node_modules/.bin/vitest run --project sdk fuzz
endif

lint-go: bin/golangci-lint
	bin/golangci-lint run
	cd bench/compare/floor && ../../../bin/golangci-lint run

lint-js: $(MODULES)
ifeq ($(NODE),)
	$(call missing,node and npm,Biome and tsc)
else
	node_modules/.bin/biome check --error-on-warnings
	node_modules/.bin/tsc
endif

# Static programs, in dist/PLATFORM/.
PROGRAMS ?= ./cmd/orrery ./examples/hello
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64 windows-arm64
dist:
	for platform in $(PLATFORMS); do \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} go build -trimpath -ldflags=-s -o dist/$$platform/ $(PROGRAMS) || exit 1; \
	done

# The client, as a file that npm installs.
package: node_modules/.package-lock.json
	mkdir -p dist
	npm pack ./sdk/js --pack-destination dist --silent

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --no-audit --no-fund

bin/golangci-lint: tools/go.mod tools/go.sum
	go build -C tools -o ../$@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint
	@touch $@
