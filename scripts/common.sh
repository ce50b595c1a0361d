# shellcheck shell=bash
# What the scripts share. Source it from the repository's root.

# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build libopencv-dev ocl-icd-opencl-dev libprotozero-dev nlohmann-json3-dev libcli11-dev
    libyaml-cpp-dev zlib1g-dev pkgconf libavformat-dev libavcodec-dev libavfilter-dev libavdevice-dev libswscale-dev libvips-dev)
# shellcheck disable=SC2034
packaging_packages=(dpkg-dev file)
# shellcheck disable=SC2034
test_packages=(libgtest-dev libgmock-dev pocl-opencl-icd oclgrind opencv-doc libonnx-testdata python3 ffmpeg
    libvips-tools)

say() {
    echo "== $*" >&2
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the named Debian or Ubuntu packages that are missing, and says which.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "This is not Debian or Ubuntu. Make sure that you have the likes of: $*"
        return
    fi
    local package missing=()
    for package in "$@"; do
        if [[ $(dpkg-query --show --showformat='${db:Status-Status}' "$package" 2>/dev/null) != installed* ]]; then
            missing+=("$package")
        fi
    done
    if ((${#missing[@]} > 0)); then
        say "Installing missing packages: ${missing[*]}"
        # Another script may be at it.
        as_root flock /etc/apt apt-get update -qq
        as_root flock /etc/apt env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    fi
}

# build PRESET [CMAKE_OPTION]...
build() {
    say "Building the preset $1 in $PWD"
    # The variable only chooses for a build folder that is new.
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake --preset "$@" --log-level=WARNING
    cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}

# unpack_debian_packages FOLDER SUITE ARCHITECTURE PACKAGE... unpacks them there with all that they need, unless that is
# done already. It installs nothing: apt gets lists of its own, from the system's Debian mirror.
unpack_debian_packages() {
    [[ ! -e $1/complete ]] || return 0
    say "Unpacking from Debian $2 into $1: ${*:4}"
    local apt mirror package
    mkdir -p "$1" "$1.download"/{lists/partial,archives/partial}
    apt=$(realpath "$1.download")
    as_root apt-get update -qq
    # shellcheck disable=SC2016
    mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $2 main" >"$apt/sources.list"
    local options=(-qq -o "Dir::Etc::SourceList=$apt/sources.list" -o Dir::Etc::SourceParts=/dev/null
        -o "Dir::State::Lists=$apt/lists" -o Dir::State::Status=/dev/null -o "Dir::Cache=$apt" -o Debug::NoLocking=1
        -o "APT::Architecture=$3" -o "APT::Architectures=$3" -o "APT::Sandbox::User=$(id -un)")
    apt-get "${options[@]}" update
    apt-get "${options[@]}" install --download-only --no-install-recommends "${@:4}" >/dev/null
    for package in "$apt"/archives/*.deb; do
        dpkg-deb --extract "$package" "$1"
    done
    rm -rf "$apt"
    touch "$1/complete"
}

# get_opencv_source FOLDER unpacks the distribution's OpenCV there, unless it is there already. Source lists are seldom
# switched on, so apt gets lists of its own that mirror the system's, and the system's are left alone.
get_opencv_source() {
    [[ ! -d $1 ]] || return 0
    install_packages dpkg-dev xz-utils
    say "Getting OpenCV's source into $1"
    local apt file
    mkdir -p "$1.download"/{lists/partial,sources}
    apt=$(realpath "$1.download")
    for file in /etc/apt/sources.list /etc/apt/sources.list.d/*.{list,sources}; do
        [[ ! -f $file ]] || sed -E 's/^deb-src\s.*//; s/^deb\s/deb-src /; s/^Types:.*/Types: deb-src/' "$file" \
            >"$apt/sources/${file##*/}"
    done
    local options=(-qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$apt/sources"
        -o "Dir::State::Lists=$apt/lists" -o "Dir::Cache=$apt" -o "APT::Sandbox::User=$(id -un)")
    # A repository that has no sources is an error here, and no harm.
    apt-get "${options[@]}" update 2>"$apt/update.log" || true
    (cd "$apt" && apt-get "${options[@]}" source opencv >/dev/null) || { cat "$apt/update.log" >&2 && return 1; }
    mv "$apt"/opencv-*/ "$1"
    rm -rf "$apt"
}
