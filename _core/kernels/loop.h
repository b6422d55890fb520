/* Elementwise loops from one expression of the operands `a`, `b` and `c`. UNARY(abs, ...) defines abs_loop. */
#pragma once

#include "unit.h"

/* Never inlined, so that a loop which calls another is not a second copy of it. */
#define LOOP(name)                                                                                                     \
    static __attribute__((noinline)) void name(void *out, const void *const *in, int64_t n, const void *context)

#define UNARY_LOOP(name, Result, Operand, expression)                                                                  \
    LOOP(name) {                                                                                                       \
        const Operand *as = in[0];                                                                                     \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            Operand a = as[i];                                                                                         \
            ((Result *)out)[i] = (Result)(expression);                                                                 \
        }                                                                                                              \
    }

#define UNARY(name, Result, expression) UNARY_LOOP(name##_loop, Result, T, expression)

#define BINARY(name, Result, expression)                                                                               \
    LOOP(name##_loop) {                                                                                                \
        const T *as = in[0], *bs = in[1];                                                                              \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            T a = as[i], b = bs[i];                                                                                    \
            ((Result *)out)[i] = (Result)(expression);                                                                 \
        }                                                                                                              \
    }

#define TERNARY(name, First, expression)                                                                               \
    LOOP(name##_loop) {                                                                                                \
        const First *as = in[0];                                                                                       \
        const T *bs = in[1], *cs = in[2];                                                                              \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            First a = as[i];                                                                                           \
            T b = bs[i], c = cs[i];                                                                                    \
            ((T *)out)[i] = (T)(expression);                                                                           \
        }                                                                                                              \
    }

/* A comparison that is another with its operands exchanged. */
#define MIRRORED(name, other)                                                                                          \
    LOOP(name##_loop) { other##_loop(out, (const void *[]){in[1], in[0]}, n, context); }

/* In `install`: the loop of this name is the operation of this name, for the unit's dtype. */
#define PROVIDE(name) table->map[ND_OP_##name][STORED_DTYPE] = name##_loop
#define STORED_DTYPE DTYPE
