#!/usr/bin/env bash
# Builds the command line against glibc 2.17 with conda-forge's compiler, and packs it to run from any folder.
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build/tarball
# shellcheck source=packaging/conda.sh
source packaging/conda.sh

prepare 2.17
compile client

name=$("$work/build/bin/sjoule" --version | tr ' ' -)-linux-x86_64
root=$work/$name
rm -rf "$root"
cmake --install "$work/build" --prefix "$root" --strip >/dev/null
mkdir -p "$root/lib" build/packages
cp "$work"/build/lib/* "$root/lib/"
"$compiler-strip" "$root"/lib/*
# The compiler adds its own folder to the path. An RPATH, unlike a RUNPATH, comes before the modules in LD_LIBRARY_PATH.
# shellcheck disable=SC2016 # The loader expands it.
patchelf --force-rpath --set-rpath '$ORIGIN/../lib' "$root/bin/sjoule"
copy_licenses "$root/share/doc/sjoule/licenses"
tar -C "$work" --owner=0 --group=0 --mode=go=u-w -czf "build/packages/$name.tar.gz" "$name"

# libcurl and what it needs must be as old as the C library, so conda-forge's stands in for the host's.
create "$work/old-host" libcurl=7.61
glibc=$tools/x86_64-conda-linux-gnu/sysroot/lib64
# That loader, when it is run as a command, leaves a position-independent program's copied data empty.
patchelf --set-interpreter "$glibc/ld-2.17.so" --force-rpath --set-rpath "$glibc:$root/lib:$work/old-host/lib" "$root/bin/sjoule"
"$root/bin/sjoule" run -- true 2>&1 | grep '^Energy ' >/dev/null ||
    { echo "The tarball's sjoule does not run under glibc 2.17." >&2 && exit 1; }
echo "build/packages/$name.tar.gz"
