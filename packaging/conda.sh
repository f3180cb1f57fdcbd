# shellcheck shell=bash
# For tarball.sh and rpm.sh: builds sjoule against an old glibc with conda-forge's compiler. The caller sets $work.
# shellcheck disable=SC2154
tools=$work/tools libraries=$work/libraries
compiler=$tools/bin/x86_64-conda-linux-gnu
bundled_packages=(nettle-dev libjs-dygraphs libfmt-dev libsimdjson-dev libcli11-dev libtomlplusplus-dev nlohmann-json3-dev
    libexpected-dev libunistring-dev libcctz-dev libstdc++6)

command -v micromamba >/dev/null || { echo "This needs micromamba, from conda-forge. Put it on PATH." >&2 && exit 1; }
[[ $(uname -m) == x86_64 ]] || { echo "This is built only on x86-64." >&2 && exit 1; }

# create FOLDER PACKAGE...
create() { [[ -e $1/complete ]] || { micromamba create --yes --override-channels --channel conda-forge --prefix "$@" >/dev/null && touch "$1/complete"; }; }

# prepare GLIBC_VERSION PACKAGE...: the compiler, and the libraries with those besides. Those that are shipped go to $work/build/lib.
prepare() {
    create "$tools" gxx_linux-64=12 "sysroot_linux-64=$1"
    # The host's own libcurl, MUNGE and Cairo are used, since only they know its certificates, socket and fonts.
    create "$libraries" --no-deps fmt=9 simdjson=3.10 cli11=2.3 tomlplusplus=3.3 cpp-expected=1.1 nlohmann_json=3.11 \
        libcurl munge cairo "${@:2}"

    # A shared Nettle would also be found by the host's GnuTLS, which needs the release that it was built with.
    mkdir -p "$work/nettle/include" "$work/nettle/lib" "$work/pkgconfig"
    ln -sfn /usr/include/nettle "$work/nettle/include/nettle"
    ln -sf "$(pkg-config --variable=libdir nettle)/libnettle.a" "$work/nettle/lib/"
    describe_library nettle "$work/nettle" nettle

    # libunistring is linked statically for the same reason. Only its tables of widths are used.
    mkdir -p "$work/unistring"
    ln -sf /usr/include/{uniwidth,unitypes}.h /usr/include/unistring "$work/unistring/"

    # conda-forge has no cctz, and Debian's needs nothing newer than glibc 2.14.
    mkdir -p "$work/cctz" "$work/build/lib"
    ln -sfn /usr/include/cctz "$work/cctz/cctz"
    cp -L "$libraries"/lib/lib{fmt.so.9,simdjson.so.23} "$tools"/lib/lib{stdc++.so.6,gcc_s.so.1} \
        "$(gcc -print-file-name=libcctz.so.2)" "$work/build/lib/"
}

# describe_library NAME PREFIX LIBRARY: for pkg-config, with none of the libraries that it needs in turn.
describe_library() {
    printf 'Name: %s\nDescription:\nVersion: 3\nCflags: -I%s/include\nLibs: -L%s/lib -l%s\n' "$1" "$2" "$2" "$3" >"$work/pkgconfig/$1.pc"
}

# compile PRESET CMAKE_OPTION...
compile() {
    # shellcheck disable=SC2016 # The loader expands it.
    PKG_CONFIG_LIBDIR=$work/pkgconfig cmake --preset "$1" -B "$work/build" --log-level=WARNING \
        -DCMAKE_C_COMPILER="$compiler-gcc" -DCMAKE_CXX_COMPILER="$compiler-g++" \
        -DCMAKE_PREFIX_PATH="$libraries" -DCMAKE_IGNORE_PREFIX_PATH='/;/usr;/usr/local' -DCMAKE_MAKE_PROGRAM="$(command -v ninja)" \
        -DPKG_CONFIG_EXECUTABLE="$(command -v pkg-config)" -DPKG_CONFIG_USE_CMAKE_PREFIX_PATH=OFF \
        -DCMAKE_BUILD_WITH_INSTALL_RPATH=ON -DCMAKE_INSTALL_RPATH='$ORIGIN/../lib' \
        -DUNISTRING_INCLUDE_DIR="$work/unistring" -DUNISTRING_LIBRARY="$(gcc -print-file-name=libunistring.a)" \
        -DCCTZ_INCLUDE_DIR="$work/cctz" -DCCTZ_LIBRARY="$work/build/lib/libcctz.so.2" \
        -DSJOULE_DYGRAPHS=/usr/share/javascript/dygraphs/dygraph.min.js \
        -DCMAKE_EXE_LINKER_FLAGS=-Wl,--allow-shlib-undefined,--exclude-libs,ALL "${@:2}" >/dev/null
    ninja -C "$work/build" -j"$(nproc)"
}

# copy_licenses FOLDER PACKAGE...: of the libraries that are shipped or built in, with those besides.
copy_licenses() {
    local package
    mkdir -p "$1"
    for package in "${bundled_packages[@]}" "${@:2}"; do cp "/usr/share/doc/$package/copyright" "$1/$package"; done
    # Debian's files only name these.
    cp LICENSE /usr/share/common-licenses/{Apache-2.0,LGPL-3} "$1/"
}
