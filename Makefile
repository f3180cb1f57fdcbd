# A front for CMake. Every target installs what it needs first.
.PHONY: all client test lint format bench fuzz demo install clean test-build
.NOTPARALLEL:

# One compiler needs up to 1 GiB, and Ninja's default is two more than there are cores.
JOBS ?= $(shell nproc)
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

NODE_MODULES := node_modules/.package-lock.json

all:
	@tools/install-packages build
	@cmake --preset release --log-level=WARNING >/dev/null
	@ninja -C build -j$(JOBS)

client:
	@tools/install-packages client
	@cmake --preset client --log-level=WARNING >/dev/null
	@ninja -C build/client -j$(JOBS)

test-build:
	@tools/install-packages test
	@$(MAKE) --silent $(NODE_MODULES)
	@cmake --preset test --log-level=WARNING >/dev/null
	@ninja -C build -j$(JOBS)

# The command line alone is built beside build/, where ccache knows its objects by the same relative paths.
test: test-build
	@cmake --preset client -B build-client -DSJOULE_WERROR=ON --log-level=WARNING >/dev/null
	@ninja -C build-client -j$(JOBS)
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	@ninja -C build/sanitize -j$(JOBS) unit-tests
	ctest --test-dir build/sanitize --label-regex unit --no-tests=error --output-on-failure -j$(JOBS)
	$(AS_ROOT) ctest --test-dir build --no-tests=error --output-on-failure -j3

lint:
	@tools/install-packages lint
	@$(MAKE) --silent $(NODE_MODULES)
	@cmake --preset test --log-level=WARNING >/dev/null
	@ninja -C build protocol bpf_program
	tools/lint

format:
	@tools/install-packages lint
	@$(MAKE) --silent $(NODE_MODULES)
	tools/lint --format

bench: test-build
	build/bench/attribution
	build/bench/plan-speed
	bench/carbon.sh build ../shared/data
	bench/sacct-speed.sh build
	$(AS_ROOT) tools/cluster run bench/counters-cost.sh 200
	$(AS_ROOT) tools/cluster run --vm bench/file-watch-cost.sh $(abspath build) 200
	$(AS_ROOT) tools/cluster run --simulate bench/job-views.sh $(abspath build) 21 $(abspath $(wildcard ../shared/data/power/emmy-*))
	$(AS_ROOT) tools/cluster run bench/hub-load.sh $(abspath build/bench/hub-load)

# For each fuzzer.
FUZZ_SECONDS ?= 60

fuzz:
	@tools/install-packages fuzz
	@cmake --preset fuzz --log-level=WARNING >/dev/null
	@ninja -C build/fuzzers -j$(JOBS) fuzz-cells fuzz-dump
	@for name in cells dump; do \
	    mkdir -p build/fuzzers/corpus/$$name && \
	    build/fuzzers/bin/fuzz-$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
	        -artifact_prefix=build/fuzzers/$$name- build/fuzzers/corpus/$$name fuzz/seeds/$$name || exit; \
	done

demo:
	@tools/demo

install: all
	$(AS_ROOT) cmake --install build

$(NODE_MODULES): package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

clean:
	rm -rf build build-client node_modules
