#!/usr/bin/env bash
# Uses oclnet as a user would, from a temporary folder. Exits with 77 if a check cannot be made on this system.
#
#   check.sh exports LIBRARY   the shared library exports what exports.txt lists, and no more, and links no media
#   check.sh media_exports LIBRARY   the same list for oclnet::media, in media_exports.txt
#   check.sh prefix BUILD      cmake --install, moved elsewhere, serves CMake and pkg-config, and the command runs
#   check.sh deb BUILD         the same from the .deb, which depends on the right packages
#   check.sh module PREFIX     an OpenCV that was installed with the module serves CMake
#   check.sh fetch URL COMMIT  FetchContent serves a project, and leaves its flags, files and install rules alone
set -euo pipefail

here=$(realpath "$(dirname "$0")")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$here/consumer" "$work/consumer"
export OCLNET_CACHE_DIR=$work/cache PATH=${CMAKE_BIN_DIR:+$CMAKE_BIN_DIR:}$PATH

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

skip() {
    echo "skipped: $*"
    exit 77
}

# keeping_manifest BUILD COMMAND... runs a command that installs, and keeps the user's list of what they installed.
keeping_manifest() {
    local manifest=$1/install_manifest.txt status=0
    [[ ! -f $manifest ]] || cp "$manifest" "$work/manifest"
    "${@:2}" || status=$?
    rm -f "$manifest"
    [[ ! -f $work/manifest ]] || mv "$work/manifest" "$manifest"
    return $status
}

# build_consumer [CMAKE_OPTION]...
build_consumer() {
    cmake -S "$work/consumer" -B "$work/build" --log-level=WARNING --no-warn-unused-cli "$@"
    cmake --build "$work/build" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
    "$work/build/consumer"
    [[ ! -x $work/build/media_consumer ]] || "$work/build/media_consumer" "$work"
}

use_with_cmake() {
    build_consumer -DCMAKE_PREFIX_PATH="$1" -DCMAKE_DISABLE_FIND_PACKAGE_nlohmann_json=ON \
        ${OPENCL_LIBRARY:+-DOpenCL_LIBRARY="$OPENCL_LIBRARY"}
    grep -qF "oclnet_DIR:PATH=$1/" "$work/build/CMakeCache.txt" || fail "CMake found another oclnet"
}

# use_with_pkg_config PREFIX PACKAGE SOURCE
use_with_pkg_config() {
    local pc_dir flags libraries
    pc_dir=$(dirname "$(find "$1" -name oclnet.pc)")
    export PKG_CONFIG_PATH=$pc_dir${OPENCV_CMAKE_DIR:+:$OPENCV_CMAKE_DIR/../../pkgconfig}
    read -ra flags <<<"${CXXFLAGS:-} $(pkg-config --cflags --libs "$2")"
    libraries=$(pkg-config --libs-only-L "$2" | sed 's/^-L//; s/ -L/:/g; s/ *$//')
    "${CXX:-c++}" "$work/consumer/$3" "${flags[@]}" -Wl,--as-needed,-rpath,"$libraries" -o "$work/linked"
    "$work/linked" "$work"
}

use_command() {
    "$1/bin/oclnet" inspect "$here/../../models/upscale2x.onnx" >"$work/inspected"
    grep -q Conv "$work/inspected" || fail "the command does not list the model's layers"
}

# use_prefix PREFIX BUILD
use_prefix() {
    if grep -rIl -e "$2" -e "$(realpath "$here/../..")/modules" "$1"; then
        fail "these files name the build or the checkout"
    fi
    diff -r --exclude media.hpp "$here/../../modules/oclnet/include" "$1/include"
    use_with_cmake "$1"
    use_with_pkg_config "$1" oclnet main.cpp
    if [[ -n $(find "$2" -maxdepth 2 -name 'liboclnet_media.*') ]]; then
        [[ -x $work/build/media_consumer ]] || fail "CMake found no oclnet::media"
        use_with_pkg_config "$1" oclnet-media media.cpp
    fi
    if grep -q '^OCLNET_BUILD_APPS:BOOL=ON' "$2/CMakeCache.txt"; then use_command "$1"; fi
}

# compare_exports LIBRARY LIST
compare_exports() {
    # Arguments are spelled differently from one standard library to the next, so an overload is a repeated name.
    # Whether an interface's virtual table is kept is up to the optimiser.
    nm --dynamic --extern-only --defined-only --demangle "$1" | cut -d ' ' -f 3- | sort -u |
        sed -E 's/\[abi:[a-z0-9]+\]//g; s/\(.*//; /^vtable for cv::oclnet::[A-Za-z]+$/d' | LC_ALL=C sort |
        diff "$here/$2" - || fail "the exports (>) differ from $2 (<)"
}

check_exports() {
    compare_exports "$1" exports.txt
    ! readelf --dynamic "$1" | grep -E 'NEEDED.*lib(av|sw|vips)' || fail "the core library links FFmpeg or libvips"
}

check_media_exports() {
    compare_exports "$1" media_exports.txt
}

check_prefix() {
    keeping_manifest "$1" cmake --install "$1" --prefix "$work/first"
    mv "$work/first" "$work/moved"
    cmp "$here/../../LICENSE" "$work/moved/share/doc/oclnet/LICENSE"
    use_prefix "$work/moved" "$1"
}

check_deb() {
    command -v dpkg-shlibdeps >/dev/null || skip "there is no dpkg-shlibdeps (Debian: dpkg-dev)"
    [[ ${OPENCV_CMAKE_DIR:-/usr/lib/} == /usr/lib/* ]] || skip "OpenCV is not from the system's packages"
    keeping_manifest "$1" cpack --config "$1/CPackConfig.cmake" -B "$work/package"
    local deb=("$work"/package/*.deb) depends
    depends=$(dpkg-deb --field "${deb[0]}" Depends)
    [[ $depends == *libopencv-dev* && $depends == *opencl* ]] || fail "it depends on $depends"
    [[ $depends != *protozero* && $depends != *json* ]] || fail "it depends on $depends"
    dpkg-checkbuilddeps -d "$depends" /dev/null
    dpkg-deb --extract "${deb[0]}" "$work/root"
    [[ -s $work/root/usr/share/doc/oclnet/copyright ]] || fail "it has no copyright file"
    use_prefix "$work/root/usr" "$1"
}

check_module() {
    build_consumer -DCMAKE_PREFIX_PATH="$1" -DOCLNET_IN_OPENCV=ON
}

check_fetch() {
    build_consumer -DOCLNET_URL="$1" -DOCLNET_COMMIT="$2" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
    local command
    command=$(grep '"command".*consumer/main.cpp' "$work/build/compile_commands.json")
    [[ $command != *-Wall* && $command != *++17* && $command != *oclnet/src* && $command != *CVAPI* &&
        $command != *" -O2 "* ]] || fail "oclnet's flags reach the parent: $command"
    grep -q '"command".* -O2 .*src/cpu/gemm.cpp' "$work/build/compile_commands.json" || fail "oclnet is not optimised"
    grep -qx 'CMAKE_BUILD_TYPE:STRING=' "$work/build/CMakeCache.txt" || fail "the parent's build type was set"
    ! grep -E '^(BUILD_SHARED_LIBS|CPACK_|CMAKE_INSTALL_LIBDIR)' "$work/build/CMakeCache.txt" || fail "cache entries"
    [[ ! -e $work/build/bin && ! -e $work/build/lib ]] || fail "there are new folders in the parent's build"
    cmake --install "$work/build" --prefix "$work/prefix"
    [[ $(find "$work/prefix" -type f) == "$work/prefix/bin/consumer" ]] || fail "the parent installs oclnet's files"
}

"check_$1" "${@:2}"
