# shellcheck shell=bash
# Shared by the scripts here: installing what is missing, and building.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Each folder lists the Debian packages that it needs in its packages.txt.
packages_in() {
    (cd "$root" && find "$@" -name packages.txt -exec cat {} +) | grep -v -e '^#' -e '^$' | sort -u
}

is_installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
    local package missing=() as_root=()
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian, so nothing is installed for you. weir needs the likes of: $*" >&2
        return
    fi
    for package in "$@"; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing these Debian packages${as_root[*]:+ with sudo}: ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# install_for FOLDER...: the compiler, and what those folders need.
install_for() {
    local packages
    mapfile -t packages < <(packages_in "$@")
    install_packages gcc libc6-dev cmake ninja-build pkg-config "${packages[@]}"
}

# Debian has no Apache Arrow, so it comes from conda-forge unless WEIR_ARROW names its place. This sets that variable,
# which stays empty if there is no Arrow.
fetch_arrow() {
    local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/weir/arrow
    [[ -z ${WEIR_ARROW+set} ]] || return 0
    WEIR_ARROW=
    if [[ -e $prefix/lib/libparquet.so ]] ||
        { command -v micromamba >/dev/null && micromamba create -y -q -p "$prefix" -c conda-forge libparquet=25; }; then
        WEIR_ARROW=$prefix
    else
        echo "Parquet is left out: set WEIR_ARROW, or install micromamba so that Apache Arrow can be fetched." >&2
    fi
}

# build FOLDER TARGET [CMAKE OPTION...]
build() {
    local folder=$root/$1 target=$2 generator=(-G Ninja)
    shift 2
    [[ -f $folder/CMakeCache.txt ]] && generator=()
    cmake -S "$root" -B "$folder" "${generator[@]}" --log-level=WARNING ${WEIR_ARROW+"-DWEIR_ARROW=$WEIR_ARROW"} "$@"
    cmake --build "$folder" --target "$target" --parallel "$(nproc)"
}
