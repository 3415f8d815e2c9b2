//! Run-time compilation, with NVIDIA's own NVRTC and no GPU.
#![cfg(target_os = "linux")]

use std::{env, fs};

use cuew_gpu::ErrorKind::{self, *};
use cuew_gpu::{Arch, Image, Program, Result};
use cuew_toolchain::Environment;
use cuew_toolchain::cuda::Toolkits;
use fake_driver::Case;

#[track_caller]
fn assert_fails(result: Result<Image>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}

fn virtualenv() -> std::ffi::OsString {
    env::var_os("CUEW_TEST_VENV").expect("CUEW_TEST_VENV is not set")
}

fn with_wheels() -> Case {
    Case::new().variable("VIRTUAL_ENV", virtualenv())
}

fn arch(name: &str) -> Arch {
    name.parse().unwrap()
}

#[test]
fn with_no_nvrtc_the_error_says_so() {
    Case::new().path_variable("CUEW_NVRTC_PATH", ".").run(|_| {
        assert_fails(Program::new("").compile(&arch("90")), Unavailable, "NVRTC");
        assert_fails(Program::new("").compile(&arch("gfx90a")), InvalidInput, "gfx90a");
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_compile_headers_options_and_templates_with_no_driver() {
    with_wheels().driver_path(".").run(|_| {
        let program = Program::new(
            "#include <cuda_fp16.h>\n#include \"twice.h\"
             template <class T> __global__ void apply(T *x) { int unused; x[AT] = twice(*x); }",
        )
        .header("twice.h", "__device__ __half twice(__half x) { return __hadd(x, x); }")
        .option("-DAT=21")
        .name_expression("apply<__half>");

        let ptx = program.compile(&arch("compute_80")).unwrap();
        let text = String::from_utf8_lossy(ptx.bytes());
        let entry = format!(".entry {}", ptx.lowered_name("apply<__half>").unwrap());
        for part in ["add.f16", "+42]", ".target sm_80", &entry] {
            assert!(text.contains(part), "no {part} in {text}");
        }
        assert!(ptx.log().contains("unused"));
        assert!(program.compile(&arch("90a")).unwrap().bytes().starts_with(b"\x7fELF"));
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_put_the_log_in_the_error() {
    with_wheels().run(|_| {
        let compile = |program: Program| program.compile(&arch("80"));
        let error = compile(Program::new("\nint f( {").file_name("broken.cu")).unwrap_err();
        assert!(error.log().unwrap().contains("broken.cu(2): error"), "{error}");
        assert_fails(compile(Program::new("").option("--nonsense")), Compile, "--nonsense");
        assert_fails(compile(Program::new("").option("-dlto")), Compile, "no code");
        assert_fails(compile(Program::new("").name_expression("absent")), Compile, "absent");
        assert_fails(compile(Program::new("a\0")), InvalidInput, "the source has a NUL");
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_without_builtins_say_so() {
    Case::new().path_variable("CUEW_NVRTC_PATH", ".").run(|root| {
        let toolkits = Toolkits::find(&Environment::empty().with("VIRTUAL_ENV", virtualenv()));
        let nvrtc = &toolkits.iter().next().unwrap().nvrtc_files()[0];
        fs::copy(nvrtc.path(), root.join("libnvrtc.so.13")).unwrap();
        assert_fails(Program::new("").compile(&arch("80")), Compile, "libnvrtc-builtins");
    });
}

const USES_OF_C_HEADERS: &str =
    "static_assert(sizeof(uint64_t) == 8 && sizeof(std::int_least16_t) == 2);
    static_assert(INT32_MIN == -2147483648LL && UINT64_MAX + 1 == 0 && UINT32_C(1) - 2 > 0);
    static_assert(LONG_MAX == long(~0UL >> 1) && CHAR_BIT == 8 && UINT_MAX == ~0U);
    static_assert(FLT_MAX == 3.40282347e38F && 1 + DBL_EPSILON > 1 && 1 + DBL_EPSILON / 2 == 1);
    struct S { char a; int b; };
    static_assert(offsetof(S, b) == 4);
    __global__ void k(float *x, std::size_t n) { assert(x != NULL); x[n] = fminf(*x, INFINITY); }";

const C_HEADERS: &str = "stdint.h cstdint stddef.h climits float.h math.h stdbool.h assert.h";

fn including(names: &str) -> String {
    names.split_whitespace().map(|name| format!("#include <{name}>\n")).collect()
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_compile_with_the_usual_c_headers_beside_nvidias() {
    let ours = including(C_HEADERS);
    let nvidias = including("cuda_fp16.h cuda/std/cstdint cuda/std/limits cooperative_groups.h");
    with_wheels().driver_path(".").run(|_| {
        for includes in [ours.clone(), format!("{ours}{nvidias}"), format!("{nvidias}{ours}")] {
            let image = Program::new(includes + USES_OF_C_HEADERS).compile(&arch("80")).unwrap();
            assert_eq!(image.log(), "");
        }
        let own = Program::new(format!("{ours}static_assert(MINE);"))
            .header("stdint.h", "#define MINE 1");
        own.compile(&arch("80")).unwrap();
    });
}

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_in_a_tree_of_links_give_their_headers_and_a_missing_one_is_named() {
    Case::new().path_variable("CUDA_HOME", "tree").driver_path(".").run(|_| {
        let toolkits = Toolkits::find(&Environment::empty().with("VIRTUAL_ENV", virtualenv()));
        let root = toolkits.compiler().unwrap().0.root();
        // The library's own package has one header, and the tree all but those of CCCL.
        let script = format!(
            "cp -as {root:?} tree; rm -r tree/include/cccl; mkdir -p package/lib package/include
             cp {root:?}/include/nvrtc.h package/include; cp {root:?}/lib/libnvrtc*.so.13* package/lib
             ln -sf $PWD/package/lib/* tree/lib"
        );
        assert!(std::process::Command::new("sh").args(["-ec", &script]).status().unwrap().success());
        Program::new("#include <cuda_bf16.h>\n").compile(&arch("80")).unwrap();
        Program::new(including(C_HEADERS) + USES_OF_C_HEADERS).compile(&arch("80")).unwrap();
        let lacking = Program::new("#include <cuda/std/array>\n").compile(&arch("80"));
        assert_fails(lacking, Compile, "pip install 'nvidia-cuda-cccl==13.*'");
    });
}

/// The headers that a source includes, and what it then has in the body of `k(float *x)`.
const DEVICE_CODE: [(&str, &str); 17] = [
    (
        "",
        "*x = M_PI * M_SQRT2 + (x == NULL ? INT_MAX : INFINITY); uint u = 1; int64_t i = u; x[i] = 0;",
    ),
    ("", "*x = std::sqrt(*x) + std::abs(*x) + std::pow(*x, 2.0f) + std::isnan(*x);"),
    ("cuda.h", "CUdeviceptr at = CUDA_VERSION; *x = at + sizeof(CUtensorMap);"),
    ("cuda_runtime.h device_launch_parameters.h", "*x = make_float2(1, threadIdx.x).y;"),
    (
        "cmath",
        "using namespace std; constexpr float top = INFINITY; *x = fmin(exp(*x), top) * M_LN2;",
    ),
    ("cmath", "static_assert(sizeof(std::exp(1.f)) == 4 && sizeof(std::fma(1.f, 1.f, 1.f)) == 4);"),
    ("stdio.h stdlib.h string.h", "printf(\"%d\", abs(-1)); memcpy(x, x + 1, 4); free(malloc(1));"),
    ("cstdio cstdlib cstring", "std::printf(\"a\"); std::memset(x, 0, std::size_t(4));"),
    (
        "limits type_traits",
        "static_assert(std::is_same<std::remove_const_t<const int>, int>::value && std::numeric_limits<short>::digits == 15);",
    ),
    ("algorithm utility cmath", "*x = std::max(std::move(*x), std::min(std::sqrt(*x), 1.f));"),
    (
        "array tuple",
        "std::array<int, 2> a{1, 2}; auto [b, c] = std::make_tuple(a[0], 2); *x = b + c;",
    ),
    ("iostream vector string cmath", "using namespace std; *x = sqrt(*x);"),
    (
        "algorithm limits cmath cstdint",
        "using namespace std; uint32_t n = std::abs(int(*x)); *x = max(sqrt(*x), fabs(*x)) + n;",
    ),
    ("algorithm", "using namespace std; int n = *x; *x = abs(n) + labs(n) + llabs(n) + abs(1L) + abs(*x);"),
    (
        "cuda/std/cmath complex",
        "using namespace std; complex<float> z(*x, 1); static_assert(cuda::std::abs(-1) == 1);
         *x = abs(z) + abs(*x) + abs(int(*x)) + sqrt(*x) + sqrtf(*x) + exp(1.0) + isnan(*x) + exp(z).real();",
    ),
    (
        "complex",
        "std::complex<double> z(*x, 1); *x = std::abs(std::pow(z, 2) + std::sqrt(z)) + std::sqrt(*x) + std::abs(-1);",
    ),
    (
        "cuda_fp16.h cuda_bf16.h math_constants.h cfloat",
        "*x = __half2float(__float2half(FLT_MAX)) + CUDART_PI_F;",
    ),
];

#[test]
#[ignore = "needs NVIDIA's wheels: run scripts/test-matrix"]
fn wheels_compile_the_device_code_that_nvcc_does() {
    with_wheels().driver_path(".").run(|_| {
        let kernel = |body| format!("__global__ void k(float *x) {{ {body} }}\n");
        let sources = DEVICE_CODE.map(|(headers, body)| including(headers) + &kernel(body));
        let helper = "constexpr int twice(int n) { return 2 * n; }\n".to_owned()
            + &kernel("*x = twice(*x);");
        let failures = sources.iter().chain([&helper]).filter_map(|source| {
            let log =
                Program::new(source).compile(&arch("compute_80")).map(|it| it.log().to_owned());
            (!log.as_ref().is_ok_and(String::is_empty)).then(|| format!("{source}{log:?}\n\n"))
        });
        let failures = String::from_iter(failures);
        assert!(failures.is_empty(), "{failures}");

        let misspelt = Program::new(kernel("*x = M_PI + M_PIE;")).compile(&arch("80")).unwrap_err();
        let log = misspelt.log().unwrap();
        assert!(log.contains("\"M_PIE\" is undefined") && !log.contains("\"M_PI\""), "{log}");
    });
}
