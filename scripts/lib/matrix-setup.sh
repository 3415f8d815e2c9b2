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

# need_unpacked NAME [SUITE/]COMPONENT PACKAGE...: Debian packages unpacked into target/tools/NAME, not
# installed.
need_unpacked() {
    provide "$tools/$1" "$*" unpack_debs "${@:2}"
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

# A virtualenv for each major version of cuBLAS, in target/tools/libraries.
need_real_cublas() {
    need_cublas cublas-11 nvidia-cublas-cu11==11.11.3.6
    need_cublas cublas-12 nvidia-cublas-cu12==12.9.2.10
    need_cublas cublas-13 nvidia-cublas==13.11.0.59
}

# need_cublas NAME REQUIREMENT
need_cublas() {
    provide "$tools/libraries/$1" "$2" create_cublas_virtualenv "$2"
}

# A set of headers that comes from the same wheel is unpacked now, to save a second download.
create_cublas_virtualenv() {
    local work set
    need_pip
    say "installing $1 (up to 900 MB) into $2"
    work=$(mktemp -d)
    python3 -m pip download --quiet --no-deps --only-binary=:all: --dest "$work" "$1"
    python3 -m venv --without-pip "$2"
    install_wheel "$2" "$work"/*.whl
    while read -r set; do
        PIP_NO_INDEX=1 PIP_FIND_LINKS=$work need_headers "$set"
    done < <(awk -v wheel="$1" '$3 == wheel { print $1 }' vendor-headers/wheels.txt)
    rm -r "$work"
}

# install_wheel VIRTUALENV WHEEL: without its dependencies, whose versions are not pinned.
install_wheel() {
    need_pip
    python3 -m pip --python "$1/bin/python" install --quiet --no-deps "$2"
}

# cuTENSOR, beside the cuBLAS 13 that it needs.
need_cutensor() {
    need_real_cublas
    install_wheel "$tools/libraries/cublas-13" cutensor-cu13==2.9.0
}

# NVML of two driver branches and the toolkit's stub for the linker, in target/tools/libraries.
need_real_nvml() {
    need_unpacked libraries/nvml-470 non-free libnvidia-tesla-470-ml1
    need_unpacked libraries/nvml-535 non-free libnvidia-ml1
    need_conda libraries/nvml-stub --no-deps cuda-nvml-dev=13.1.115
}

# Debian's nvcc 11.8 with its g++ 11, clang 22 and ccache, in target/tools/overlay.
need_overlay() {
    need_unpacked overlay/cuda non-free nvidia-cuda-toolkit nvidia-cuda-dev libnvvm4
    need_unpacked overlay/compilers main g++-11 gcc-11 cpp-11 libgcc-11-dev libstdc++-11-dev \
        clang-22 lld-22 libclang-cpp22 libllvm22 libclang-common-22-dev ccache libhiredis0.14
}

# Lays that over /usr and /etc. Call it only in a mount namespace of your own.
mount_overlay() {
    local layers=$tools/overlay
    mount -t overlay overlay -o "lowerdir=$layers/cuda/usr:$layers/compilers/usr:/usr" /usr
    mount -t overlay overlay -o "lowerdir=$layers/cuda/etc:/etc" /etc
}

need_arm_cudart() {
    provide "$tools/cudart-aarch64" 13.0.96 unpack_arm_cudart
}

unpack_arm_cudart() {
    need_pip
    python3 -m pip install --quiet --no-deps --only-binary=:all: --platform manylinux2014_aarch64 \
        --target "$1" nvidia-cuda-runtime==13.0.96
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
