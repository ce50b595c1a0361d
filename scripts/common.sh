# shellcheck shell=bash
# What the scripts share. Source it from the repository's root.

# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build libopencv-dev ocl-icd-opencl-dev libprotozero-dev nlohmann-json3-dev libcli11-dev)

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
        as_root apt-get update -qq
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
    fi
}

# build PRESET [CMAKE_OPTION]...
build() {
    say "Building in $PWD/build"
    # The variable only chooses for a build folder that is new.
    CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja} cmake --preset "$@" --log-level=WARNING
    cmake --build --preset "$1" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"
}
