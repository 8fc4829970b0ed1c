.DEFAULT_GOAL := help
.DELETE_ON_ERROR:
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c

ARCH ?= arm64
PREFIX ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
BENCH ?= .
OUT ?= cdk.out
RUNS ?= 100000
SEED ?= 1

# The EC2 client is slow to compile, once for each set of compiler flags and platform.
# So every target but race shares one set, and differs only in what it tells the linker.
export CGO_ENABLED := 0
STRIP := -s -w
BUILD_CLI := go build -ldflags '$(STRIP) -X main.version=$(VERSION)'

TOOLS := $(CURDIR)/.tools
LINT_VERSION := v2.15.0
CDK_VERSION := 2.1149.0
EMULATOR_VERSION := v0.0.0-20261030222936-bef5c4ba774d
MOTO_VERSION := 5.1.22
CFN_LINT_VERSION := 1.47.1
LINT := $(TOOLS)/golangci-lint-$(LINT_VERSION)/golangci-lint
CDK := $(TOOLS)/cdk-$(CDK_VERSION)/node_modules/.bin/cdk
EMULATOR := $(TOOLS)/emulator-$(EMULATOR_VERSION)/aws-lambda-rie
PYTHON := $(TOOLS)/moto-$(MOTO_VERSION)-cfn-lint-$(CFN_LINT_VERSION)/bin/python

export JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION := 20
export CDK_DISABLE_CLI_TELEMETRY := true
export CDK_DISABLE_VERSION_CHECK := true

FUNCTIONS := $(patsubst functions/%/main.go,%,$(wildcard functions/*/main.go))
# The packages that start goroutines or are shared between them.
CONCURRENT := ./events/... $(addprefix ./shared/,$(addsuffix /...,alert cloud credentials deadletter doctor engine handlers inventory launch ledger metrics org remedy sandbox))

.PHONY: help demo build install functions synth bootstrap deploy destroy test race e2e simulate guards lint fmt bench dist clean

help: ## Show this list
	@awk -F ':.*## ' '/^##@/ { printf "\n%s\n", substr($$0, 5) } /^[a-z0-9-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

##@ Use (needs Go)

demo: build ## Play a cleanup on a made-up account, without AWS
	@bin/clustersweep demo

build: ## Build bin/clustersweep
	$(BUILD_CLI) -o bin/clustersweep ./cmd/clustersweep

install: build ## Install clustersweep into PREFIX/bin (default ~/.local/bin)
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/clustersweep '$(DESTDIR)$(PREFIX)/bin/'

##@ Deploy (needs Go and Node; reads clustersweep.yaml, or CONFIG=FILE)

functions: ## Build dist/functions/NAME/bootstrap, for arm64 unless ARCH=amd64
	for name in $(FUNCTIONS); do \
		GOOS=linux GOARCH=$(ARCH) go build -tags lambda.norpc -ldflags '$(STRIP)' -o dist/functions/$$name/bootstrap ./functions/$$name; \
	done

synth: functions $(CDK) ## Write the templates to cdk.out/; needs no credentials
	rm -f '$(OUT)'/*.template.json
	AWS_EC2_METADATA_DISABLED=true $(CDK) synth --no-notices --quiet --output '$(OUT)' --context arch=$(ARCH) $(if $(CONFIG),--context config='$(CONFIG)')

bootstrap: synth ## Prepare the home region for CDK; needed once
	source '$(OUT)/deployment.env'; $(CDK) bootstrap --no-notices --app '$(OUT)' "aws://*/$$AWS_REGION" $(CDK_FLAGS)

# Importing is how a reinstall finds the ledger that the last installation left.
deploy: synth build ## Deploy every stack, then run doctor; CDK_FLAGS go to the CDK CLI
	$(CDK) deploy --no-notices --app '$(OUT)' --all --import-existing-resources $(CDK_FLAGS)
	source '$(OUT)/deployment.env'; bin/clustersweep doctor --stack "$$STACK" $(if $(CONFIG),--config '$(CONFIG)')

destroy: synth ## Delete every stack, and list what remains
	$(CDK) destroy --no-notices --app '$(OUT)' --all $(CDK_FLAGS)
	@cat '$(OUT)/retained.txt'

##@ Develop

test: ## Run the tests, CDK assertions included (needs Go and Node)
	go test ./...

race: ## Run the race detector over the concurrent packages (needs a C compiler)
	CGO_ENABLED=1 go test -race $(CONCURRENT)
	CGO_ENABLED=1 go test -race ./test/simulation -runs 40

e2e: $(CDK) $(EMULATOR) $(PYTHON) ## Deploy to moto and run the function binaries (needs Linux, Node, micromamba, Chromium)
	E2E_EMULATOR='$(EMULATOR)' E2E_PYTHON='$(PYTHON)' go test -tags e2e -count 1 -timeout 30m $(E2E_FLAGS) ./test/e2e
	go test -tags e2e -count 1 -run Browser ./shared/report

simulate: ## Run RUNS random histories (default 100000) from SEED
	go test ./test/simulation -v -run TestHistories -timeout 0 -runs $(RUNS) -seed $(SEED)

guards: ## Remove each safety guard in turn, and see a test fail
	go test ./test/guards -v -count 1 -timeout 0 -remove

lint: $(LINT) ## Check style, formatting and the import rules
	$(LINT) run ./...

fmt: $(LINT) ## Format the code
	$(LINT) fmt ./...

bench: ## Run the benchmarks, or those that match BENCH
	go test -run '^$$' -bench '$(BENCH)' -benchmem -p 1 ./...

dist: ## Write archives for Linux and macOS, and their checksums, to dist/release/
	rm -rf dist/release
	for platform in $(PLATFORMS); do \
		name=clustersweep_$(VERSION)_$${platform/\//_}; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(BUILD_CLI) -o dist/release/$$name/clustersweep ./cmd/clustersweep; \
		cp LICENSE README.md dist/release/$$name; \
		tar -C dist/release -czf dist/release/$$name.tar.gz $$name; \
		rm -r dist/release/$$name; \
	done
	cd dist/release && shasum -a 256 *.tar.gz > checksums.txt

clean: ## Remove what was built, and the fetched tools
	rm -rf bin dist cdk.out '$(TOOLS)'

$(LINT):
	GOBIN='$(@D)' go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(LINT_VERSION)

$(EMULATOR):
	GOBIN='$(@D)' go install github.com/aws/aws-lambda-runtime-interface-emulator/cmd/aws-lambda-rie@$(EMULATOR_VERSION)

$(CDK):
	npm install --prefix '$(TOOLS)/cdk-$(CDK_VERSION)' --no-audit --no-fund --no-save aws-cdk@$(CDK_VERSION)

$(PYTHON):
	micromamba create --quiet --yes --prefix '$(dir $(@D))' --override-channels --channel conda-forge \
		python=3.12 moto=$(MOTO_VERSION) cfn-lint=$(CFN_LINT_VERSION) flask flask-cors jsonpath-ng
