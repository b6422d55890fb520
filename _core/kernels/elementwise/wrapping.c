/* The elementwise kernels that give the same bits for a signed integer as for an unsigned one, and so serve both. */
#include "kernels/element.h"
#include "kernels/loop.h"
#include "shifts.h"

/* Squaring goes by the bits of all the exponents of a batch together, so that it vectorises. */
LOOP(pow_loop) {
    enum { BATCH = 128 };
    for (int64_t first = 0; first < n; first += BATCH) {
        const T *as = (const T *)in[0] + first, *bs = (const T *)in[1] + first;
        int64_t count = nd_min(BATCH, n - first);
        T squares[BATCH], powers[BATCH], bits = 0;
        for (int64_t i = 0; i < count; i++) {
            squares[i] = as[i];
            powers[i] = bs[i] & 1 ? squares[i] : 1;
            bits |= bs[i];
        }
        for (T bit = 2; bit != 0 && bit <= bits; bit = (T)(bit << 1)) {
            for (int64_t i = 0; i < count; i++) {
                squares[i] = (T)((U)squares[i] * squares[i]);
                powers[i] = (T)((U)powers[i] * (bs[i] & bit ? squares[i] : 1));
            }
        }
        memcpy((T *)out + first, powers, (size_t)count * sizeof(T));
    }
}

UNARY(positive, T, a)
UNARY(negative, T, 0 - (U)a)
UNARY(square, T, (U)a *(U)a)
UNARY(bitwise_invert, T, ~a)
BINARY(add, T, (U)a + (U)b)
BINARY(subtract, T, (U)a - (U)b)
BINARY(multiply, T, (U)a *(U)b)
BINARY(bitwise_and, T, a &b)
BINARY(bitwise_or, T, a | b)
BINARY(bitwise_xor, T, a ^ b)
LOOP(bitwise_left_shift_loop) { shift_all(out, in[0], in[1], n, true); }
BINARY(equal, uint8_t, a == b)
BINARY(not_equal, uint8_t, a != b)
TERNARY(where, uint8_t, a ? b : c)

#define PROVIDE_BOTH(name) table->map[ND_OP_##name][SIGNED_TWIN] = PROVIDE(name)

void install(nd_kernel_table *table) {
    PROVIDE_BOTH(positive);
    PROVIDE_BOTH(negative);
    PROVIDE_BOTH(square);
    PROVIDE_BOTH(bitwise_invert);
    PROVIDE_BOTH(add);
    PROVIDE_BOTH(subtract);
    PROVIDE_BOTH(multiply);
    PROVIDE_BOTH(pow);
    PROVIDE_BOTH(bitwise_and);
    PROVIDE_BOTH(bitwise_or);
    PROVIDE_BOTH(bitwise_xor);
    PROVIDE_BOTH(bitwise_left_shift);
    PROVIDE_BOTH(equal);
    PROVIDE_BOTH(not_equal);
    PROVIDE_BOTH(where);
    table->map[ND_OP_conj][DTYPE] = table->map[ND_OP_conj][SIGNED_TWIN] = positive_loop;
    if (BITS == 16) table->map[ND_OP_where][ND_F16] = table->map[ND_OP_where][ND_BF16] = where_loop;
    if (BITS == 8) table->map[ND_OP_where][ND_BOOL] = where_loop;
}
