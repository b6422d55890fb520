/* Conversions between float32 and the floats of 16 and 8 bits. All round to nearest, ties to even. */
#include "bfloat16.h"
#include "kernels/loop.h"

#if defined(__F16C__)
#include <immintrin.h>
#endif

typedef enum {
    IEEE_SPECIALS,     /* the top exponent holds infinities and NaN */
    NAN_IS_ALL_ONES,   /* "fn": no infinity */
    NAN_IS_MINUS_ZERO, /* "fnuz": no infinity and no negative zero */
} special_values;

typedef struct {
    int bits, fraction_bits, bias;
    special_values specials;
} float_format;

INLINE uint32_t top_exponent(float_format f) {
    return ((1u << (f.bits - 1)) - 1) >> f.fraction_bits << f.fraction_bits;
}

INLINE float widen(uint32_t code, float_format f) {
    uint32_t sign_bit = 1u << (f.bits - 1), magnitude = code & (sign_bit - 1);
    uint32_t shifted = magnitude << (23 - f.fraction_bits);
    float subnormal = (float)(int32_t)magnitude * from_bits_f32((uint32_t)(128 - f.bias - f.fraction_bits) << 23);
    uint32_t bits = magnitude >> f.fraction_bits ? shifted + ((uint32_t)(127 - f.bias) << 23) : bits_f32(subnormal);
    if (f.specials == IEEE_SPECIALS) bits = magnitude >= top_exponent(f) ? shifted | 0x7f800000 : bits;
    if (f.specials == NAN_IS_ALL_ONES) bits = magnitude == sign_bit - 1 ? 0x7fc00000 : bits;
    if (f.specials == NAN_IS_MINUS_ZERO) bits = code == sign_bit ? 0x7fc00000 : bits;
    return from_bits_f32(bits | (code & sign_bit) << (32 - f.bits));
}

INLINE uint32_t narrow(float x, float_format f) {
    uint32_t sign_bit = 1u << (f.bits - 1), sign = bits_f32(x) >> 31 << (f.bits - 1), magnitude = bits_f32(fabsf(x));
    /* Added to a float whose ulp is the smallest subnormal, a value is rounded to a count of those. */
    uint32_t rounder = (uint32_t)(151 - f.bias - f.fraction_bits) << 23;
    uint32_t subnormal = bits_f32(fabsf(x) + from_bits_f32(rounder)) - rounder;
    uint32_t normal = round_off(magnitude - ((uint32_t)(127 - f.bias) << 23), 23 - f.fraction_bits);
    uint32_t code = magnitude < (uint32_t)(128 - f.bias) << 23 ? subnormal : normal;
    if (f.specials == NAN_IS_MINUS_ZERO) return code >= sign_bit ? sign_bit : code == 0 ? 0 : code | sign;
    uint32_t ceiling = f.specials == IEEE_SPECIALS ? top_exponent(f) : sign_bit - 1;
    code = code < ceiling ? code : ceiling;
    return (x != x ? code | 1u << (f.fraction_bits - 1) : code) | sign;
}

/* E8M0 is a bare exponent: 2**(code - 127), with 255 for NaN and nothing for zero or negative numbers. */
INLINE float widen_exponent(uint32_t code) { return code == 255 ? NAN : code ? from_bits_f32(code << 23) : 0x1p-127f; }

INLINE uint32_t narrow_to_exponent(float x) {
    uint32_t code = x < 0x1.8p-127f ? 0 : (bits_f32(x) + 0x400000) >> 23;
    return x > 0 && code < 255 ? code : 255;
}

/* Truncates, and sets the last bit if anything was lost, so that rounding the result again is not rounding
 * twice. */
INLINE float round_to_odd(double x) {
    float nearest = (float)x;
    uint32_t toward_zero = bits_f32(nearest) - (fabs(nearest) > fabs(x));
    return from_bits_f32(toward_zero | (nearest != x));
}

#define SMALL_FLOAT(tag, Code, widened, narrowed)                                                                      \
    UNARY_LOOP(cast_f32_##tag, float, Code, widened)                                                                   \
    INLINE uint32_t narrow_##tag(float a) { return narrowed; }                                                         \
    UNARY_LOOP(cast_##tag##_f32, Code, float, narrow_##tag(a))                                                         \
    UNARY_LOOP(cast_##tag##_f64, Code, double, narrow_##tag(round_to_odd(a)))

#define FORMATTED(tag, Code, ...)                                                                                      \
    SMALL_FLOAT(tag, Code, widen(a, (float_format){__VA_ARGS__}), narrow(a, (float_format){__VA_ARGS__}))

FORMATTED(f16, uint16_t, 16, 10, 15, IEEE_SPECIALS)
FORMATTED(e5m2, uint8_t, 8, 2, 15, IEEE_SPECIALS)
FORMATTED(e4m3fn, uint8_t, 8, 3, 7, NAN_IS_ALL_ONES)
FORMATTED(e4m3fnuz, uint8_t, 8, 3, 8, NAN_IS_MINUS_ZERO)
FORMATTED(e5m2fnuz, uint8_t, 8, 2, 16, NAN_IS_MINUS_ZERO)
SMALL_FLOAT(bf16, uint16_t, widen_bfloat16(a), narrow_to_bfloat16(a))
SMALL_FLOAT(e8m0, uint8_t, widen_exponent(a), narrow_to_exponent(a))

/* x86 converts float16 in hardware; the portable loops take what is left over. */
LOOP(cast_f32_half) {
    const uint16_t *from = in[0];
    int64_t i = 0;
#if defined(__F16C__)
    for (; i + 8 <= n; i += 8)
        _mm256_storeu_ps((float *)out + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)(from + i))));
#endif
    cast_f32_f16((float *)out + i, (const void *[]){from + i}, n - i, context);
}

LOOP(cast_half_f32) {
    const float *from = in[0];
    int64_t i = 0;
#if defined(__F16C__)
    for (; i + 8 <= n; i += 8)
        _mm_storeu_si128((__m128i *)((uint16_t *)out + i),
                         _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
#endif
    cast_f16_f32((uint16_t *)out + i, (const void *[]){from + i}, n - i, context);
}

/* The neighbour of a 16-bit float cannot be found in float32. */
INLINE uint32_t next_code(uint32_t code, uint32_t goal_code, float value, float goal) {
    if (value != value) return code;
    if (goal != goal || value == goal) return goal_code;
    if (value == 0) return (goal_code & 0x8000) | 1;
    return (value < goal) == (value > 0) ? code + 1 : code - 1;
}

typedef uint16_t T;
#define HALF(code) widen(code, (float_format){16, 10, 15, IEEE_SPECIALS})
BINARY(nextafter_f16, T, next_code(a, b, HALF(a), HALF(b)))
BINARY(nextafter_bf16, T, next_code(a, b, widen_bfloat16(a), widen_bfloat16(b)))

static void provide(nd_kernel_table *table, nd_dtype dtype, nd_map_fn *to_f32, nd_map_fn *from_f32,
                    nd_map_fn *from_f64) {
    table->cast[ND_F32][dtype] = to_f32;
    table->cast[dtype][ND_F32] = from_f32;
    table->cast[dtype][ND_F64] = from_f64;
}

void install(nd_kernel_table *table) {
    provide(table, ND_F16, cast_f32_half, cast_half_f32, cast_f16_f64);
    provide(table, ND_BF16, cast_f32_bf16, cast_bf16_f32, cast_bf16_f64);
    provide(table, ND_F8_E4M3FN, cast_f32_e4m3fn, cast_e4m3fn_f32, cast_e4m3fn_f64);
    provide(table, ND_F8_E5M2, cast_f32_e5m2, cast_e5m2_f32, cast_e5m2_f64);
    provide(table, ND_F8_E4M3FNUZ, cast_f32_e4m3fnuz, cast_e4m3fnuz_f32, cast_e4m3fnuz_f64);
    provide(table, ND_F8_E5M2FNUZ, cast_f32_e5m2fnuz, cast_e5m2fnuz_f32, cast_e5m2fnuz_f64);
    provide(table, ND_F8_E8M0, cast_f32_e8m0, cast_e8m0_f32, cast_e8m0_f64);
    table->map[ND_OP_nextafter][ND_F16] = nextafter_f16_loop;
    table->map[ND_OP_nextafter][ND_BF16] = nextafter_bf16_loop;
}
