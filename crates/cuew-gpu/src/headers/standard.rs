//! The headers of C and C++, which NVRTC does not have.

/// A header of C++ whose content is that of the toolkit's libcu++, as far as that has it. In CUDA
/// 13.0, its `algorithm` has another name.
macro_rules! from_toolkit {
    ($name:literal $(, $more:literal)?) => {
        (
            &[$name],
            concat!(
                "#if __has_include(<cuda/std/",
                $name,
                ">)\n#include <cuda/std/",
                $name,
                ">\n",
                "#elif __has_include(<cuda/std/__",
                $name,
                "_>)\n#include <cuda/std/__",
                $name,
                "_>\n",
                "#endif\n",
                include_str!("std.h"),
                $(include_str!($more),)?
            ),
        )
    };
}

/// The text of each, under each of its names.
pub(crate) const STANDARD: &[(&[&str], &str)] = &[
    (&["stdint.h", "cstdint", "inttypes.h", "cinttypes"], include_str!("stdint.h")),
    (&["stddef.h", "cstddef"], include_str!("stddef.h")),
    (&["limits.h", "climits"], include_str!("limits.h")),
    (&["float.h", "cfloat"], include_str!("float.h")),
    (&["math.h", "cmath"], include_str!("math.h")),
    (
        &[
            "stdlib.h",
            "cstdlib",
            "stdio.h",
            "cstdio",
            "string.h",
            "cstring",
            "time.h",
            "ctime",
            "sys/types.h",
        ],
        include_str!("stdlib.h"),
    ),
    from_toolkit!("algorithm"),
    from_toolkit!("array"),
    from_toolkit!("bit"),
    from_toolkit!("bitset"),
    from_toolkit!("chrono"),
    from_toolkit!("complex", "complex.h"),
    from_toolkit!("concepts"),
    from_toolkit!("functional"),
    from_toolkit!("initializer_list"),
    from_toolkit!("iterator"),
    from_toolkit!("limits"),
    from_toolkit!("memory"),
    from_toolkit!("numbers"),
    from_toolkit!("numeric"),
    from_toolkit!("optional"),
    from_toolkit!("ratio"),
    from_toolkit!("span"),
    from_toolkit!("tuple"),
    from_toolkit!("type_traits"),
    from_toolkit!("utility"),
    from_toolkit!("variant"),
    // NVRTC has `assert`, `bool` and `new` built in. No kernel can use the rest, but many sources include them.
    (
        &[
            "assert.h",
            "cassert",
            "stdbool.h",
            "new",
            "version",
            "ctype.h",
            "cctype",
            "errno.h",
            "cerrno",
            "stdarg.h",
            "cstdarg",
            "memory.h",
            "unistd.h",
            "sys/time.h",
            "atomic",
            "deque",
            "exception",
            "fstream",
            "iomanip",
            "iosfwd",
            "iostream",
            "list",
            "map",
            "mutex",
            "ostream",
            "queue",
            "random",
            "set",
            "sstream",
            "stdexcept",
            "string",
            "string_view",
            "thread",
            "typeinfo",
            "unordered_map",
            "unordered_set",
            "vector",
        ],
        "namespace std {}\n",
    ),
];

/// Those that nvcc includes in every source by itself, and how the names that they declare start.
pub(crate) const IMPLICIT: [(&str, &[&str]); 5] = [
    ("math.h", &["M_", "INFINITY", "NAN", "HUGE_VAL", "std"]),
    ("stddef.h", &["NULL", "offsetof"]),
    (
        "limits.h",
        &[
            "CHAR_", "SCHAR_", "UCHAR_", "SHRT_", "USHRT_", "INT_M", "UINT_M", "LONG_", "ULONG_",
            "LLONG_", "ULLONG_",
        ],
    ),
    (
        "stdint.h",
        &["int8_t", "int16_t", "int32_t", "int64_t", "uint8_t", "uint16_t", "uint32_t", "uint64_t"],
    ),
    ("stdlib.h", &["ushort", "uint", "ulong", "std"]),
];
