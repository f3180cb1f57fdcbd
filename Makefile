# A front for CMake. Every target installs what it needs first.
.PHONY: all client test lint format bench demo install clean test-build
.NOTPARALLEL:

# One compiler needs up to 1 GiB, and Ninja's default is two more than there are cores.
JOBS ?= $(shell nproc)
AS_ROOT := $(if $(filter 0,$(shell id -u)),,sudo)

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
	@cmake --preset test --log-level=WARNING >/dev/null
	@ninja -C build -j$(JOBS)

test: test-build client
	@cmake --preset sanitize --log-level=WARNING >/dev/null
	@ninja -C build/sanitize -j$(JOBS) unit-tests
	ctest --test-dir build/sanitize --label-regex unit --no-tests=error --output-on-failure -j$(JOBS)
	$(AS_ROOT) ctest --test-dir build --no-tests=error --output-on-failure -j3

lint:
	@tools/install-packages lint
	@cmake --preset test --log-level=WARNING >/dev/null
	@ninja -C build protocol
	tools/lint

format:
	@tools/install-packages lint
	tools/lint --format

bench: test-build
	build/bench/attribution
	$(AS_ROOT) tools/cluster run bench/hub-load.sh $(abspath build/bench/hub-load)

demo:
	@tools/demo

install: all
	$(AS_ROOT) cmake --install build

clean:
	rm -rf build
