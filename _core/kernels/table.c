/* Instantiates every template and exports the one table. Compiled once per instruction set, which ND_ISA
 * names. */
#include "kernels/maths/complex.c"
#include "kernels/products/lookahead.h"
#include "loop.h"

#include "kernels/elementwise/boolean.c"
#include "kernels/moves/bytes.c"
#include "kernels/casts/small_float.c"

#define T int8_t
#define TAG i8
#define DTYPE ND_I8
#define BITS 8
#define SIGNED 1
#include "kernels/elementwise/integer.c"

#define T int16_t
#define TAG i16
#define DTYPE ND_I16
#define BITS 16
#define SIGNED 1
#include "kernels/elementwise/integer.c"

#define T int32_t
#define TAG i32
#define DTYPE ND_I32
#define BITS 32
#define SIGNED 1
#include "kernels/elementwise/integer.c"

#define T int64_t
#define TAG i64
#define DTYPE ND_I64
#define BITS 64
#define SIGNED 1
#include "kernels/elementwise/integer.c"

#define T uint8_t
#define TAG u8
#define DTYPE ND_U8
#define BITS 8
#define SIGNED 0
#include "kernels/elementwise/integer.c"

#define T uint16_t
#define TAG u16
#define DTYPE ND_U16
#define BITS 16
#define SIGNED 0
#include "kernels/elementwise/integer.c"

#define T uint32_t
#define TAG u32
#define DTYPE ND_U32
#define BITS 32
#define SIGNED 0
#include "kernels/elementwise/integer.c"

#define T uint64_t
#define TAG u64
#define DTYPE ND_U64
#define BITS 64
#define SIGNED 0
#include "kernels/elementwise/integer.c"

#define T float
#define TAG f32
#define DTYPE ND_F32
#define BITS 32
#include "kernels/elementwise/real.c"

#define T double
#define TAG f64
#define DTYPE ND_F64
#define BITS 64
#include "kernels/elementwise/real.c"

#define T float
#define TAG c64
#define REAL_TAG f32
#define DTYPE ND_C64
#define BITS 32
#include "kernels/elementwise/complex.c"

#define T double
#define TAG c128
#define REAL_TAG f64
#define DTYPE ND_C128
#define BITS 64
#include "kernels/elementwise/complex.c"

#define T float
#define U uint32_t
#define TAG plain_f32
#define REAL_TAG f32
#define BITS 32
#include "kernels/random/pairs.c"

#define T double
#define U uint64_t
#define TAG plain_f64
#define REAL_TAG f64
#define BITS 64
#include "kernels/random/pairs.c"

LOOP(compare_signs) {
    const int64_t *as = in[0];
    const uint64_t *bs = in[1];
    for (int64_t i = 0; i < n; i++)
        ((int8_t *)out)[i] = (int8_t)(as[i] < 0 ? -1 : ((uint64_t)as[i] > bs[i]) - ((uint64_t)as[i] < bs[i]));
}

/* clang-format off */
#define BOOL(f) [ND_BOOL] = f##_b8
#define INTEGERS(f) [ND_I8] = f##_i8, [ND_I16] = f##_i16, [ND_I32] = f##_i32, [ND_I64] = f##_i64, \
                    [ND_U8] = f##_u8, [ND_U16] = f##_u16, [ND_U32] = f##_u32, [ND_U64] = f##_u64
#define REALS(f) [ND_F32] = f##_f32, [ND_F64] = f##_f64
#define COMPLEXES(f) [ND_C64] = f##_c64, [ND_C128] = f##_c128
#define FLOATS(f) REALS(f), COMPLEXES(f)
#define NUMBERS(f) INTEGERS(f), FLOATS(f)
#define EVERY(f) BOOL(f), NUMBERS(f)
#define WORDS(f) [ND_I32] = f##_i32, [ND_I64] = f##_i64, [ND_U32] = f##_u32, [ND_U64] = f##_u64, REALS(f)
#define SMALL_FLOATS(f) [ND_BF16] = f##_bf16, [ND_F8_E4M3FN] = f##_e4m3fn, [ND_F8_E5M2] = f##_e5m2, \
                        [ND_F8_E4M3FNUZ] = f##_e4m3fnuz, [ND_F8_E5M2FNUZ] = f##_e5m2fnuz, [ND_F8_E8M0] = f##_e8m0
#define RESCALED(kind) {&reducer_rescaled_##kind##_f64, &reducer_rescaled_##kind##_c128}
#define QUOTE_(x) #x
#define QUOTE(x) QUOTE_(x)

const nd_kernel_table JOIN(nd_kernels, ND_ISA) = {
    .name = QUOTE(ND_ISA),
    .vector_bytes = VECTOR_BYTES,
    .map = {
        [ND_OP_abs] = {BOOL(truth), INTEGERS(abs), REALS(abs)},
        [ND_OP_add] = {BOOL(or), NUMBERS(add)},
        [ND_OP_bitwise_and] = {BOOL(and), INTEGERS(bitwise_and)},
        [ND_OP_bitwise_invert] = {BOOL(not), INTEGERS(bitwise_invert)},
        [ND_OP_bitwise_left_shift] = {INTEGERS(bitwise_left_shift)},
        [ND_OP_bitwise_or] = {BOOL(or), INTEGERS(bitwise_or)},
        [ND_OP_bitwise_right_shift] = {INTEGERS(bitwise_right_shift)},
        [ND_OP_bitwise_xor] = {BOOL(xor), INTEGERS(bitwise_xor)},
        [ND_OP_ceil] = {REALS(ceil)},
        [ND_OP_clip] = {EVERY(clip)},
        [ND_OP_compare_signs] = {[ND_I64] = compare_signs},
        [ND_OP_conj] = {INTEGERS(positive), REALS(positive), COMPLEXES(conj)},
        [ND_OP_copysign] = {REALS(copysign)},
        [ND_OP_cos] = {REALS(cos)},
        [ND_OP_divide] = {FLOATS(divide)},
        [ND_OP_equal] = {EVERY(equal)},
        [ND_OP_exp] = {REALS(exp)},
        [ND_OP_expm1] = {FLOATS(expm1)},
        [ND_OP_floor] = {REALS(floor)},
        [ND_OP_floor_divide] = {INTEGERS(floor_divide), REALS(floor_divide)},
        [ND_OP_greater] = {EVERY(greater)},
        [ND_OP_greater_equal] = {EVERY(greater_equal)},
        [ND_OP_isfinite] = {FLOATS(isfinite)},
        [ND_OP_isinf] = {FLOATS(isinf)},
        [ND_OP_isnan] = {FLOATS(isnan)},
        [ND_OP_less] = {EVERY(less)},
        [ND_OP_less_equal] = {EVERY(less_equal)},
        [ND_OP_log] = {REALS(log)},
        [ND_OP_log1p] = {FLOATS(log1p)},
        [ND_OP_logical_and] = {BOOL(and)},
        [ND_OP_logical_not] = {BOOL(not)},
        [ND_OP_logical_or] = {BOOL(or)},
        [ND_OP_logical_xor] = {BOOL(xor)},
        [ND_OP_maximum] = {BOOL(or), NUMBERS(maximum)},
        [ND_OP_minimum] = {BOOL(and), NUMBERS(minimum)},
        [ND_OP_multiply] = {BOOL(and), NUMBERS(multiply)},
        [ND_OP_negative] = {NUMBERS(negative)},
        [ND_OP_nextafter] = {REALS(nextafter), [ND_F16] = nextafter_f16, [ND_BF16] = nextafter_bf16},
        [ND_OP_not_equal] = {BOOL(xor), NUMBERS(not_equal)},
        [ND_OP_positive] = {NUMBERS(positive)},
        [ND_OP_pow] = {INTEGERS(pow)},
        [ND_OP_reciprocal] = {INTEGERS(reciprocal), FLOATS(reciprocal)},
        [ND_OP_remainder] = {INTEGERS(remainder), REALS(remainder)},
        [ND_OP_round] = {FLOATS(round)},
        [ND_OP_round_decimals] = {[ND_I64] = round_decimals_i64, [ND_U64] = round_decimals_u64, FLOATS(round_decimals)},
        [ND_OP_sign] = {NUMBERS(sign)},
        [ND_OP_signbit] = {REALS(signbit)},
        [ND_OP_sin] = {REALS(sin)},
        [ND_OP_sqrt] = {REALS(sqrt)},
        [ND_OP_square] = {NUMBERS(square)},
        [ND_OP_subtract] = {NUMBERS(subtract)},
        [ND_OP_tanh] = {FLOATS(tanh)},
        [ND_OP_trunc] = {REALS(trunc)},
        [ND_OP_where] = {[ND_BOOL] = where_u8, NUMBERS(where)},
    },
    .cast = {
        [ND_BOOL] = {EVERY(cast_b8)},
        [ND_I8] = {EVERY(cast_u8)},
        [ND_I16] = {EVERY(cast_u16)},
        [ND_I32] = {EVERY(cast_i32)},
        [ND_I64] = {EVERY(cast_i64)},
        [ND_U8] = {EVERY(cast_u8)},
        [ND_U16] = {EVERY(cast_u16)},
        [ND_U32] = {EVERY(cast_u32)},
        [ND_U64] = {EVERY(cast_u64)},
        [ND_F32] = {EVERY(cast_f32), [ND_F16] = cast_f32_half, SMALL_FLOATS(cast_f32)},
        [ND_F64] = {EVERY(cast_f64)},
        [ND_C64] = {EVERY(cast_c64)},
        [ND_C128] = {EVERY(cast_c128)},
        [ND_F16] = {[ND_F32] = cast_half_f32, [ND_F64] = cast_f16_f64},
        [ND_BF16] = {REALS(cast_bf16)},
        [ND_F8_E4M3FN] = {REALS(cast_e4m3fn)},
        [ND_F8_E5M2] = {REALS(cast_e5m2)},
        [ND_F8_E4M3FNUZ] = {REALS(cast_e4m3fnuz)},
        [ND_F8_E5M2FNUZ] = {REALS(cast_e5m2fnuz)},
        [ND_F8_E8M0] = {REALS(cast_e8m0)},
    },
    .reduce = {
        [ND_SUM] = {EVERY(&reducer_sum)},
        [ND_NANSUM] = {FLOATS(&reducer_nansum)},
        [ND_PROD] = {[ND_I64] = &reducer_prod_i64, [ND_U64] = &reducer_prod_u64, FLOATS(&reducer_prod)},
        [ND_MIN] = {EVERY(&reducer_min)},
        [ND_MAX] = {EVERY(&reducer_max)},
        [ND_NANMIN] = {FLOATS(&reducer_nan_min)},
        [ND_NANMAX] = {FLOATS(&reducer_nan_max)},
        [ND_ARGMIN] = {EVERY(&reducer_arg_min)},
        [ND_ARGMAX] = {EVERY(&reducer_arg_max)},
        [ND_VARIANCE] = {FLOATS(&reducer_variance)},
        [ND_NANVARIANCE] = {FLOATS(&reducer_nanvariance)},
        [ND_SQUARES] = {FLOATS(&reducer_squares)},
    },
    .rescaled = {
        [ND_SUM] = RESCALED(sum),
        [ND_NANSUM] = RESCALED(nansum),
        [ND_PROD] = RESCALED(prod),
        [ND_VARIANCE] = RESCALED(variance),
        [ND_NANVARIANCE] = RESCALED(nanvariance),
    },
    .row_product = {[ND_U32] = row_product_u32, [ND_U64] = row_product_u64, REALS(row_product)},
    .dot_product = {[ND_U32] = dot_product_u32, [ND_U64] = dot_product_u64, FLOATS(dot_product)},
    .gram_product = {REALS(gram_product)},
    .encode_keys = {WORDS(encode_keys)},
    .decode_keys = {WORDS(decode_keys)},
    .widen_bounds = {widen_bounds_u32, widen_bounds_u64},
    .uniform_pairs = {REALS(uniform_pairs_plain)},
    .normal_pairs = {REALS(normal_pairs_plain)},
    .copy = {copy_1, copy_2, copy_4, copy_8, copy_16},
    .swap_bytes = {swap_bytes_1, swap_bytes_2, swap_bytes_4, swap_bytes_8},
    .compress = {compress_1, compress_2, compress_4, compress_8, compress_16},
    .count_true = count_true,
    .write_through = write_through,
    .fence = fence,
};
/* clang-format on */
