// The C library's names in `std` hide libcu++'s functions of complex numbers, so these pass calls on.
#if __has_include(<cuda/std/complex>) && !defined(CUEW_COMPLEX_H)
#define CUEW_COMPLEX_H

#define CUEW_PASS_ON(name)                                                                         \
    template <class... Any>                                                                        \
    __device__ auto name(const Any &...any) -> decltype(::cuda::std::name(any...)) {               \
        return ::cuda::std::name(any...);                                                          \
    }
namespace std {
CUEW_PASS_ON(abs) CUEW_PASS_ON(acos) CUEW_PASS_ON(acosh) CUEW_PASS_ON(asin) CUEW_PASS_ON(asinh)
CUEW_PASS_ON(atan) CUEW_PASS_ON(atanh) CUEW_PASS_ON(cos) CUEW_PASS_ON(cosh) CUEW_PASS_ON(exp)
CUEW_PASS_ON(log) CUEW_PASS_ON(log10) CUEW_PASS_ON(pow) CUEW_PASS_ON(sin) CUEW_PASS_ON(sinh)
CUEW_PASS_ON(sqrt) CUEW_PASS_ON(tan) CUEW_PASS_ON(tanh)
}
#undef CUEW_PASS_ON

#endif
