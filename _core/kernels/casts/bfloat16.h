/* bfloat16 is the upper half of a float32. */
#pragma once

#include "kernels/unit.h"

/* To nearest, with ties to even. */
INLINE uint32_t round_off(uint32_t bits, int dropped) {
    return (bits + (1u << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped;
}

INLINE float widen_bfloat16(uint32_t code) { return from_bits_f32(code << 16); }
INLINE uint32_t narrow_to_bfloat16(float x) { return x != x ? bits_f32(x) >> 16 | 0x40 : round_off(bits_f32(x), 16); }
