# shellcheck shell=bash disable=SC2154
# Installs what scripts/test-matrix needs. All but Debian's own packages go under target/tools/.

# need_packages WHAT PACKAGE...: installs those Debian packages that are missing.
need_packages() {
    local what=$1 package missing=()
    shift
    for package in "$@"; do
        dpkg-query -Wf '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing+=("$package")
    done
    [ ${#missing[@]} = 0 ] || install_packages "$what" "your system's equivalent" "${missing[@]}"
}

# need_conda NAME ARGUMENT...: a conda-forge prefix in target/tools/NAME.
need_conda() {
    provide "$tools/$1" "$*" create_conda_prefix "${@:2}"
}

create_conda_prefix() {
    local prefix=${*: -1} specs=("${@:1:$#-1}")
    command -v micromamba >/dev/null || die "missing micromamba: install it from conda-forge"
    say "installing ${specs[*]} into $prefix"
    micromamba create --quiet --yes --prefix "$prefix" \
        --channel conda-forge --override-channels "${specs[@]}" >/dev/null
}

# need_unpacked NAME COMPONENT PACKAGE...: Debian packages unpacked into target/tools/NAME, not installed.
need_unpacked() {
    provide "$tools/$1" "$*" unpack_debs "${@:2}"
}

# Uses package lists of its own, so that the system's sources need not have the component.
unpack_debs() {
    local component=$1 dir=${*: -1} packages=("${@:2:$#-2}") work deb
    say "unpacking ${packages[*]} into $dir"
    work=$(mktemp -d)
    mkdir -p "$work/lists/partial" "$work/parts"
    sed "s/^Components:.*/Components: $component/" /etc/apt/sources.list.d/debian.sources \
        >"$work/parts/debian.sources"
    local apt=(apt-get -qq -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$work/parts"
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o APT::Sandbox::User=root)
    (cd "$work" && "${apt[@]}" update && "${apt[@]}" download "${packages[@]}")
    for deb in "$work"/*.deb; do dpkg -x "$deb" "$dir"; done
    rm -r "$work"
}

# Gathers NVIDIA's libraries in target/tools/drivers, a folder for each.
need_real_drivers() {
    need_unpacked nvidia/11.4 non-free libnvidia-tesla-470-cuda1
    need_unpacked nvidia/12.2 non-free libcuda1
    need_conda nvidia/12.9 --no-deps cuda-compat-impl=575.57.08
    need_conda nvidia/13.2 --no-deps cuda-compat-impl=595.45.04
    need_conda nvidia/stub --no-deps cuda-driver-dev_linux-64=13.0.96
    local name file
    for name in 11.4 12.2 12.9 13.2 stub; do
        file=$(find "$tools/nvidia/$name" -type f -name 'libcuda.so*' -print -quit)
        [ -n "$file" ] || die "no libcuda in $tools/nvidia/$name"
        mkdir -p "$tools/drivers/$name"
        ln -sf "$file" "$tools/drivers/$name/libcuda.so.1"
    done
}

need_wine() {
    need_packages "Wine and MinGW" wine wine64 gcc-mingw-w64-x86-64-win32 llvm
    provide "$tools/wine" "$(cat scripts/lib/windows-shims.sh)" create_wine_prefix
}

create_wine_prefix() {
    say "making a Wine prefix and stand-ins for the Windows SDK in $1"
    mkdir -p "$1"
    WINEPREFIX=$1/prefix WINEARCH=win64 WINEDEBUG=-all wineboot --init 2>/dev/null
    WINEPREFIX=$1/prefix LIB=$1/lib sh scripts/lib/windows-shims.sh
}
