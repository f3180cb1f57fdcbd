#!/usr/bin/env bash
# Runs the core cluster suites with the programs from the RPMs, under glibc 2.28. Only each program's loader and its
# path of libraries are changed. The plugin is loaded by the host's Slurm, and so under the host's glibc.
# Usage: old-glibc.sh [REGEX]
set -euo pipefail
cd "$(dirname "$0")/../.."
work=$PWD/build-rpm
# shellcheck source=packaging/conda.sh
source packaging/conda.sh

# The test logins must be able to reach it.
staged=$(mktemp -d /var/tmp/sjoule-rpm.XXXXXX)
trap 'rm -rf "$staged"' EXIT
chmod 755 "$staged"
for package in build/packages/*.rpm; do rpm2archive - <"$package" | tar -xzC "$staged"; done
cp -a "$tools/x86_64-conda-linux-gnu/sysroot/lib64/." "$staged/glibc"
# conda-forge's libraries stand in for those that RHEL has, since Debian's need a newer glibc.
create "$staged/old-host" libcurl libmicrohttpd libsqlite munge cairo
# That MUNGE looks for its socket under its own prefix.
mkdir -p "$staged/old-host/var/run"
rm -rf "$staged/old-host/var/run/munge"
ln -s /run/munge "$staged/old-host/var/run/munge"

mkdir "$staged"/{bin,lib,tests}
cp -P "$staged"/usr/bin/* "$staged"/usr/sbin/{sjouled,sjoule-hub} "$staged/bin/"
for program in "$staged"/bin/{sjoule,sjouled,sjoule-hub}; do
    patchelf --set-interpreter "$staged/glibc/ld-2.28.so" --force-rpath \
        --set-rpath "$staged/glibc:$staged/usr/lib64/sjoule:$staged/old-host/lib" "$program"
done
SJOULE_PLUGIN_DIR=$staged/usr/lib/sjoule "$staged/usr/sbin/sjoule-plugin" pick "$(dpkg-query --show --showformat '${Version}' slurmd)" >/dev/null
cp "$staged"/usr/lib/sjoule/*.so "$staged/lib/"
cp -r build/simulated "$staged/"
cp "$work/build/simulated/libnvidia-ml.so.1" "$staged/simulated/"
cp build/tests/workload "$staged/tests/"
# The same list of suites, for that folder in place of the build.
sed -n '/^\(add_test\|set_tests_properties\)(/p' build/tests/CTestTestfile.cmake |
    sed "s|SJOULE_BUILD_DIR=$PWD/build|SJOULE_BUILD_DIR=$staged|" >"$staged/CTestTestfile.cmake"
ctest --test-dir "$staged" --no-tests=error --output-on-failure -j "${SUITE_JOBS:-6}" \
    -R "${1:-^cluster[.](defaults|three-ways|reports|measurement|energy|faults|gpu-identity|history|policy|doctor)$}"
