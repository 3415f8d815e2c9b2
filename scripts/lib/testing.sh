# shellcheck shell=bash
# Runs the parts of a script and says how long each took, and runs tests so that no filter is idle.
# Source setup.sh first.

# run_parts NAME...: runs each function part_NAME in a subshell. The times come last, after a failure too.
run_parts() {
    local part start
    for part; do
        declare -F "part_$part" >/dev/null ||
            die "no part named $part; there are: $(compgen -A function part_ | cut -c6- | xargs)"
    done
    part_times=()
    trap 'printf "%6s s  %s\n" "${part_times[@]}" "$SECONDS" "all of $0" >&2' EXIT
    for part; do
        say "$part"
        start=$SECONDS
        ("part_$part")
        part_times+=("$((SECONDS - start))" "$part")
    done
}

# run_tests COMMAND... -- ARGUMENT...
# The command is a program of tests, or `cargo test`, which is given the `--` too. It fails if no test would
# run, or if a filter or a --skip matches none.
run_tests() {
    local command=() options=() filters=() skips=() listed word
    while [ "$1" != -- ]; do
        command+=("$1")
        shift
    done
    shift
    [[ " ${command[*]} " != *" cargo test "* ]] || command+=(--)
    while [ $# != 0 ]; do
        case $1 in
            --skip) skips+=("$2") && shift ;;
            -*) options+=("$1") ;;
            *) filters+=("$1") ;;
        esac
        shift
    done
    listed=$(CARGO_TERM_QUIET=true "${command[@]}" "${options[@]}" "${filters[@]}" --list | sed -n 's/: test\r\?$//p')
    for word in "${skips[@]}"; do
        grep -qF -- "$word" <<<"$listed" || die "--skip $word leaves out no test of: ${command[*]}"
        listed=$(grep -vF -- "$word" <<<"$listed" || true)
        options+=(--skip "$word")
    done
    [ -n "$listed" ] || die "no test would run: ${command[*]} ${options[*]} ${filters[*]}"
    for word in "${filters[@]}"; do
        grep -qF -- "$word" <<<"$listed" || die "\"$word\" selects no test of: ${command[*]} ${options[*]}"
    done
    "${command[@]}" "${options[@]}" "${filters[@]}"
}

# Every script selects the whole workspace, since fewer packages have other features and are built anew.
# It leaves out gpt, whose many dependencies only that example's parts of scripts/test-matrix build.
workspace=(--workspace --exclude gpt --all-features)
cargo_test=(cargo test "${workspace[@]}")

# What the generator's tests read.
need_test_headers() {
    need_libclang
    need_headers pinned cublas nvml 13.0 12.9 12.4 11.8
}

# Has cargo build the tests, and with them the generator, which it names in CUEW_TEST_GENERATOR.
need_built_tests() {
    "${cargo_test[@]}" --no-run --quiet
    export CUEW_TEST_GENERATOR=${CARGO_TARGET_DIR:-target}/debug/cuew-gen
}
