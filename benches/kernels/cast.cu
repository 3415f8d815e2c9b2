// Conversions of contiguous tensors between element types.
#include "numeric.cuh"

#define CAST(To, From)                                                \
    KERNEL cast_##From##_##To(const From *in, To *out, size_t count) { \
        GRID_STRIDE(i, count) out[i] = To(float(in[i]));              \
    }

FOR_HALVES(CAST, f32)
FOR_FLOATS(CAST, uint8_t)
FOR_FLOATS(CAST, int32_t)
CAST(f32, f16)
CAST(f32, bf16)
CAST(f16, bf16)
CAST(bf16, f16)
