#!/usr/bin/env bash
# Builds the RPMs for RHEL 8 and 9 against glibc 2.28. They bring the libraries that RHEL lacks, or has too old.
# Usage: rpm.sh REVISION
set -euo pipefail
cd "$(dirname "$0")/.."
work=$PWD/build-rpm
# shellcheck source=packaging/conda.sh
source packaging/conda.sh
root=$work/root
private=$root/usr/lib64/sjoule plugin=$root/usr/lib/sjoule
slurm_releases=(22.05 23.02 23.11 24.05 24.11 25.05 25.11 26.05)

# The hub uses RHEL's own SQLite, zlib and libmicrohttpd. Later builds of HDF5 need more libraries than zlib.
prepare 2.28 asio=1.22 libprotobuf=3.21 libsqlite zlib libzlib libmicrohttpd "hdf5=1.10.5=nompi*"
describe_library libmicrohttpd "$libraries" microhttpd
cp -L "$libraries"/lib/lib{protobuf-lite.so.32,hdf5.so.103} "$work/build/lib/"
# These are only headers, for libraries that are loaded on the hosts that have them.
mkdir -p "$work/headers"
ln -sfn /usr/include/{slurm,freeipmi,bpf,perfmon,papi.h,papiStdEventDefs.h,likwid.h,likwid-marker.h,bstrlib.h} "$work/headers/"
compile release -DCMAKE_INSTALL_PREFIX=/usr -DCMAKE_INCLUDE_PATH="$work/headers" \
    -DBPF_COMPILER="$(command -v clang-19);-idirafter;/usr/include/x86_64-linux-gnu"

rm -rf "$root"
DESTDIR=$root cmake --install "$work/build" --strip >/dev/null
install -D -m 644 packaging/sjoule.toml "$root/etc/sjoule/sjoule.toml"
mkdir -p "$root/etc/sjoule/sjoule.toml.d" "$private" "$plugin/prebuilt"
install -m 755 "$work"/build/lib/lib*.so.* "$private/"
"$compiler-strip" "$private"/*
copy_licenses "$root/usr/share/licenses/sjoule" libasio-dev libprotobuf-dev libhdf5-dev
# The compiler adds its own folder to the path. An RPATH, unlike a RUNPATH, comes before the modules in LD_LIBRARY_PATH.
# shellcheck disable=SC2016 # The loader expands it.
for program in "$root"/usr/{bin/sjoule,sbin/sjouled,sbin/sjoule-hub}; do
    patchelf --force-rpath --set-rpath '$ORIGIN/../lib64/sjoule' "$program"
done

mv "$plugin/spank_sjoule.so" "$plugin/libsjoule-hooks.so"
patchelf --remove-rpath "$plugin/libsjoule-hooks.so"
install -m 644 src/programs/spank/plugin.c "$plugin/"
install -m 755 packaging/sjoule-plugin "$root/usr/sbin/"
gzip -9n <packaging/man/sjoule-plugin.8 >"$root/usr/share/man/man8/sjoule-plugin.8.gz"
# What the plugin uses of spank.h is the same in all of these releases, but for their numbers.
for release in "${slurm_releases[@]}"; do
    mkdir -p "$work/slurm-$release/include/slurm"
    cp /usr/include/slurm/*.h "$work/slurm-$release/include/slurm/"
    sed -i -E "s/^(#define SLURM_VERSION_NUMBER) .*/\1 $(printf 0x%02x%02x00 "${release%.*}" "$((10#${release#*.}))")/" \
        "$work/slurm-$release/include/slurm/slurm_version.h"
    CC=$compiler-gcc SJOULE_PLUGIN_DIR=$plugin packaging/sjoule-plugin build "$work/slurm-$release" >/dev/null
    # shellcheck disable=SC2016 # The loader expands it.
    patchelf --set-rpath '$ORIGIN' "$plugin/spank_sjoule.so"
    mv "$plugin/spank_sjoule.so" "$plugin/prebuilt/$release.so"
done

newest=$(find "$root" -type f -exec objdump -p {} + 2>/dev/null | grep -oE 'GLIBC_[0-9.]+' | sort -uV | tail -n 1) || true
[[ $(sort -V <<<"$newest"$'\nGLIBC_2.28' | tail -n 1) == GLIBC_2.28 ]] || { echo "A file needs $newest, which RHEL 8 lacks." >&2 && exit 1; }

mkdir -p build/packages
rm -f build/packages/*.rpm
rpmbuild --quiet -bb packaging/sjoule.spec --define "_topdir $work/rpmbuild" --define "root $root" --define "revision ${1:-1}" \
    --define "_rpmdir $PWD/build/packages" --define '_build_name_fmt %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm'
ls build/packages/*.rpm
