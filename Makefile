# A front for CMake. Every target installs what it needs first.
.PHONY: all client check test test-build lint lint-quick tidy format bench fuzz demo install clean
.PHONY: package package-plugin tarball rpm test-rpm test-slurm test-packages test-clone results
.NOTPARALLEL:

# One compiler needs up to 1 GiB, and Ninja's default is two more than there are cores.
JOBS ?= $(shell nproc)
# Some unit tests wait for a server, and the cluster's suites wait most of the time.
UNIT_JOBS ?= $(shell echo $$((2 * $(JOBS))))
SUITE_JOBS ?= 6
CTEST := ctest --no-tests=error --output-on-failure
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

NODE_MODULES := node_modules/.package-lock.json

all:
	@tools/install-packages build
	@cmake --preset release --log-level=WARNING >/dev/null
	@ninja -C build -j$(JOBS) src/all packaging/all tests/simulated/all

client:
	@tools/install-packages client
	@cmake --preset client --log-level=WARNING >/dev/null
	@ninja -C build/client -j$(JOBS)

check:
	@tools/install-packages check
	@cmake --preset test --log-level=WARNING >/dev/null
	@ninja -C build -j$(JOBS) unit-tests
	$(CTEST) --test-dir build --label-regex unit --progress -j$(UNIT_JOBS)

# Listing the tests makes CTest's files now. If `sudo ctest` made them first, the user's next `make check` would fail.
test-build:
	@tools/install-packages test
	@$(MAKE) --silent $(NODE_MODULES)
	@cmake --preset test --log-level=WARNING >/dev/null
	@ninja -C build -j$(JOBS)
	@ctest --test-dir build --show-only >/dev/null

# The command line alone and the packages are built beside build/. There, ccache knows their objects by the same
# relative paths, and only the files that name a prefix or a Slurm are compiled again.
test: check test-build
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	@ninja -C build/sanitize -j$(JOBS) unit-tests
	$(CTEST) --test-dir build/sanitize --label-regex unit -j$(UNIT_JOBS)
	@cmake --preset client -B build-client --log-level=WARNING >/dev/null
	@ninja -C build-client -j$(JOBS)
	@$(MAKE) --silent package
	$(AS_ROOT) $(CTEST) --test-dir build --label-exclude 'unit|newer-slurm' -j$(SUITE_JOBS)

lint: lint-quick tidy

lint-quick:
	@tools/install-packages lint
	@$(MAKE) --silent $(NODE_MODULES)
	tools/lint

tidy:
	@tools/install-packages tidy
	@cmake --preset lint --log-level=WARNING >/dev/null
	@ninja -C build/lint protocol_headers bpf_program
	tools/tidy

format:
	@tools/install-packages lint
	@$(MAKE) --silent $(NODE_MODULES)
	tools/lint --format

BENCHMARKS := agent loaded memory srun lammps series hub wide running replay store export ledger slurm attribution health plan site carbon sacct jobs shapes counters files views workflow saving
.PHONY: $(BENCHMARKS:%=bench-%)
BUILD := $(abspath build)
IN_CLUSTER := $(AS_ROOT) tools/cluster run
POWER_LOGS := $(abspath $(wildcard ../shared/data/power/emmy-*))

bench: $(BENCHMARKS:%=bench-%)
$(BENCHMARKS:%=bench-%): test-build
bench-agent:
	$(IN_CLUSTER) --simulate --profile --config bench/agent-cost.toml --slurm-conf bench/crowded.conf bench/agent-cost.sh $(BUILD) \
	    8x1x60 128x1x20 1x128x20
bench-loaded:
	$(IN_CLUSTER) --vm --simulate --config bench/agent-cost.toml bench/agent-loaded.sh $(BUILD) 128 60
bench-memory:
	$(IN_CLUSTER) --config bench/defaults.toml --slurm-conf bench/crowded.conf bench/agent-memory.sh 10000
bench-srun:
	$(IN_CLUSTER) --config bench/defaults.toml bench/job-cost.sh srun 30
bench-lammps:
	$(IN_CLUSTER) --config bench/defaults.toml bench/job-cost.sh lammps 30
bench-series:
	build/bench/series-size $(POWER_LOGS)
bench-hub:
	$(IN_CLUSTER) --config bench/defaults.toml bench/hub-load.sh $(BUILD)/bench/hub-load
bench-running:
	$(IN_CLUSTER) --config bench/defaults.toml bench/running-jobs.sh $(BUILD) 60 3 5000 50000
bench-wide:
	build/bench/wide-merge
	$(IN_CLUSTER) --config bench/wide-job.toml bench/wide-job.sh $(BUILD) 7 100 1000 10000
bench-store:
	$(IN_CLUSTER) --config bench/defaults.toml bench/store-speed.sh $(BUILD) 1000000 10000000
bench-export:
	$(IN_CLUSTER) --config bench/defaults.toml bench/export-speed.sh $(BUILD) 100000 1000000
bench-ledger:
	$(IN_CLUSTER) --config bench/defaults.toml bench/ledger-speed.sh $(BUILD) 1000
bench-slurm:
	$(IN_CLUSTER) --slurm-conf bench/crowded.conf bench/slurm-calls.sh $(BUILD) 5s 42 0 500 50000
bench-attribution:
	build/bench/attribution
bench-replay:
	$(IN_CLUSTER) --config bench/defaults.toml bench/policy-replay.sh $(BUILD) 1000 30
bench-health:
	build/bench/health-limits
bench-plan:
	build/bench/plan-speed
bench-site:
	build/bench/savings-plan truth 10
	build/bench/savings-plan speed 1000000
	bench/site-speed.sh build
bench-carbon:
	bench/carbon.sh build ../shared/data
bench-saving:
	build/bench/saving ../shared/data/savings/curves.csv
bench-sacct:
	bench/sacct-speed.sh build
bench-jobs:
	bench/jobs-speed.sh build
bench-shapes:
	bench/sacct-shapes.sh build
bench-counters:
	$(IN_CLUSTER) bench/counters-cost.sh 200
bench-files:
	$(IN_CLUSTER) --icount bench/file-watch-cost.sh $(BUILD) 5
bench-workflow:
	$(IN_CLUSTER) --config bench/defaults.toml bench/workflow-speed.sh 100000
bench-views:
	$(IN_CLUSTER) --simulate bench/job-views.sh $(BUILD) 21 $(POWER_LOGS)

# For each fuzzer.
FUZZ_SECONDS ?= 60

fuzz:
	@tools/install-packages fuzz
	@cmake --preset fuzz --log-level=WARNING >/dev/null
	@ninja -C build/fuzzers -j$(JOBS) fuzz-cells fuzz-dump fuzz-messages
	@for name in cells dump messages; do \
	    mkdir -p build/fuzzers/corpus/$$name && \
	    build/fuzzers/bin/fuzz-$$name -max_total_time=$(FUZZ_SECONDS) -timeout=10 -verbosity=0 -print_final_stats=1 \
	        -artifact_prefix=build/fuzzers/$$name- build/fuzzers/corpus/$$name fuzz/seeds/$$name || exit; \
	done

demo:
	@tools/demo

install: all
	$(AS_ROOT) cmake --install build

# The packages' revision, and where the Slurm is that the plugin is for.
REVISION ?= 1
SLURM_PREFIX ?= /usr
package: TARGETS := all
package: COMPONENTS := cli;plugin;node;hub
package-plugin: TARGETS := spank_sjoule
package-plugin: COMPONENTS := plugin
package package-plugin:
	@tools/install-packages package
	@test -e $(SLURM_PREFIX)/include/slurm/spank.h || \
	    { echo "Slurm's headers are not in $(SLURM_PREFIX)/include. Say where it is with SLURM_PREFIX=." >&2; exit 1; }
	@cmake --preset package -DSLURM_INCLUDE_DIR=$(abspath $(SLURM_PREFIX))/include --log-level=WARNING >/dev/null
	@rm -rf build-package/staged
	@find build-package/src/programs/spank -name '*.o' -delete
	@ninja -C build-package -j$(JOBS) $(TARGETS)
	@cd build-package && umask 022 && cpack -D CPACK_COMPONENTS_ALL='$(COMPONENTS)' -D CPACK_DEBIAN_PACKAGE_RELEASE=$(REVISION) >/dev/null
	@mkdir -p build/packages
	@for file in build-package/staged/*.deb; do \
	    name=$${file##*/} && rm -f build/packages/$${name%%_*}_*.deb && mv $$file build/packages/ && echo build/packages/$$name; \
	done

tarball:
	@tools/install-packages tarball
	@packaging/tarball.sh

rpm:
	@tools/install-packages rpm
	@packaging/rpm.sh $(REVISION)

test-rpm: test-build rpm
	$(AS_ROOT) tests/packages/old-glibc.sh

# The cluster's suites on the Slurm in SLURM_PREFIX. auth/slurm came with 23.11.
test-slurm: test-build
	$(AS_ROOT) env SJOULE_SLURM_PREFIX=$(abspath $(SLURM_PREFIX)) $(CTEST) --test-dir build -R '^cluster[.]' -j$(SUITE_JOBS) \
	    $(if $(wildcard $(SLURM_PREFIX)/lib*/slurm/auth_slurm.so),,--label-exclude newer-slurm)

test-packages: test-build
	$(AS_ROOT) tests/packages/fresh-host.sh

test-clone:
	@tools/install-packages test
	$(AS_ROOT) tests/packages/fresh-clone.sh

# Pairs of runs for each code, with sjoule and without.
ROUNDS ?= 24

results: test-build
	@tools/install-packages results
	$(IN_CLUSTER) --config bench/results/settings.toml bench/results/run.sh $(abspath docs) $(ROUNDS)

$(NODE_MODULES): package-lock.json
	npm ci --ignore-scripts --no-audit --no-fund

clean:
	rm -rf build build-client build-package build-rpm node_modules
