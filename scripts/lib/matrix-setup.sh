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

# In target/tools/libraries, a virtualenv with the libraries of each major version of CUDA, and one
# with the first of 12. It is 5 GB to fetch and 8 GB on disk.
need_real_libraries() {
    need_virtualenv cuda-13 nvidia-{cublas==13.11.0.59,cuda-runtime==13.5.76,cudnn-cu13==9.29.0.40} \
        nvidia-{cufft==12.5.0.65,cufile==1.20.1.14,curand==10.4.5.76,cusolver==12.4.2.4} \
        nvidia-{cusparse==12.9.8.2,nccl-cu13==2.32.7,nvjitlink==13.5.79} &
    local newest=$!
    need_virtualenv cuda-12 nvidia-{cublas-cu12==12.9.2.10,cuda-runtime-cu12==12.9.79,cudnn-cu12==9.0.0.312} \
        nvidia-{cufft-cu12==11.4.1.4,cufile-cu12==1.14.1.1,curand-cu12==10.3.10.19,cusolver-cu12==11.7.5.82} \
        nvidia-{cusparse-cu12==12.5.10.65,nccl-cu12==2.27.7,nvjitlink-cu12==12.9.86} &
    local middle=$!
    need_virtualenv cuda-11 nvidia-{cublas-cu11==11.11.3.6,cufft-cu11==10.9.0.58,curand-cu11==10.3.0.86} \
        nvidia-{cusolver-cu11==11.4.1.48,cusparse-cu11==11.7.5.86,nccl-cu11==2.14.3}
    need_virtualenv cuda-12.0 nvidia-{cuda-runtime-cu12==12.0.146,nvjitlink-cu12==12.0.140}
    need_virtualenv cudnn-jit nvidia-cudnn-jit-cu13==9.27.0.42
    wait "$newest"
    wait "$middle"
    need_conda libraries/cufile-1.6 --no-deps libcufile=1.6.1.9
    need_real_hip
    need_real_profilers
    install_wheel "$tools/libraries/cuda-13" cutensor-cu13==2.9.0
    need_virtualenv cutensor-2.0 cutensor-cu12==2.0.2
    # For the example of docs/bindings/own-library.md.
    need_virtualenv nvjpeg nvidia-{nvjpeg==13.3.2.43,cuda-runtime==13.5.76}
}

# CUPTI and NVTX. Only conda's CUPTI is named for its year, as a toolkit's is.
need_real_profilers() {
    need_virtualenv profilers-13 nvidia-{cuda-cupti,nvtx}==13.5.76
    need_virtualenv profilers-12 nvidia-{cuda-cupti,nvtx}-cu12==12.9.79
    need_virtualenv profilers-12.0 nvidia-{cuda-cupti-cu12==12.0.146,nvtx-cu12==12.0.140}
    need_conda libraries/cupti-conda --no-deps cuda-cupti=12.9.79
}

need_real_hip() {
    need_conda libraries/hip-6 hip-runtime-amd=6.3.3
}

need_c_compilers() {
    need_packages "compilers for the C output" g++ clang g++-mingw-w64-x86-64-win32
}

# need_virtualenv NAME REQUIREMENT...
need_virtualenv() {
    provide "$tools/libraries/$1" "${*:2}" fill_virtualenv "${@:2}"
}

# A set of headers that comes from the same wheel is unpacked now, to save a second download.
fill_virtualenv() {
    local dir=${*: -1} requirement work set
    need_pip
    python3 -m venv --without-pip "$dir"
    for requirement in "${@:1:$#-1}"; do
        say "installing $requirement into $dir"
        work=$(mktemp -d)
        python3 -m pip download --quiet --no-deps --only-binary=:all: --dest "$work" "$requirement"
        install_wheel "$dir" "$work"/*.whl
        while read -r set; do
            PIP_NO_INDEX=1 PIP_FIND_LINKS=$work need_headers "$set"
        done < <(awk -v wheel="$requirement" '$3 == wheel && $1 != "pinned" { print $1 }' vendor-headers/wheels.txt)
        rm -r "$work"
    done
}

# install_wheel VIRTUALENV WHEEL: without its dependencies, whose versions are not pinned.
install_wheel() {
    need_pip
    python3 -m pip --python "$1/bin/python" install --quiet --no-deps "$2"
}

# NVML of two driver branches and the toolkit's stub for the linker, in target/tools/libraries.
need_real_nvml() {
    need_unpacked libraries/nvml-470 non-free libnvidia-tesla-470-ml1
    need_unpacked libraries/nvml-535 non-free libnvidia-ml1
    need_conda libraries/nvml-stub --no-deps cuda-nvml-dev=13.1.115
}

# Debian's nvcc 11.8 with its g++ 11 and libraries of templates, clang 22 and ccache, in target/tools/overlay.
need_overlay() {
    need_unpacked overlay/cuda non-free nvidia-cuda-toolkit nvidia-cuda-dev libnvvm4
    need_unpacked overlay/compilers main g++-11 gcc-11 cpp-11 libgcc-11-dev libstdc++-11-dev \
        clang-22 lld-22 libclang-cpp22 libllvm22 libclang-common-22-dev ccache libhiredis0.14 libcub-dev \
        libcu++-dev libthrust-dev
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

need_semver_checks() {
    provide "$tools/semver-checks" 0.51.0 cargo install --quiet --locked --debug cargo-semver-checks@0.51.0 --root
}

# unpack_commit COMMIT DIR
unpack_commit() {
    mkdir "$2"
    git archive "$1" | tar -xC "$2"
}
