/* Unsigned keys that sort as the values do. */
#include "kernels/element.h"

#define SIGN ((U)1 << (BITS - 1))

#if CATEGORY == REAL
/* Flipping the sign of a positive float, and every bit of a negative one, orders them as unsigned integers. */
INLINE U key_of(U bits) {
    T value = from_bits(bits);
    bits = bits_of(value != value ? (T)NAN : value + 0);
    return bits ^ (SIGN | (0 - (bits >> (BITS - 1))));
}
INLINE U bits_of_key(U key) { return key ^ (SIGN | ((key >> (BITS - 1)) - 1)); }
#else
INLINE U key_of(U bits) { return CATEGORY == SIGNED ? bits ^ SIGN : bits; }
INLINE U bits_of_key(U key) { return key_of(key); }
#endif

static bool encode_keys(void *keys, const void *values, int64_t n, bool descending) {
    U flip = 0 - (U)descending, lost = 0;
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        U bits;
        memcpy(&bits, (const U *)values + i, sizeof bits);
        U key = key_of(bits);
        lost |= bits_of_key(key) ^ bits;
        ((U *)keys)[i] = key ^ flip;
    }
    return lost != 0;
}

static void decode_keys(void *values, const void *keys, int64_t n, bool descending) {
    U flip = 0 - (U)descending;
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) ((U *)values)[i] = bits_of_key(((const U *)keys)[i] ^ flip);
}

static void widen_bounds(const void *words, int64_t n, uint64_t *low, uint64_t *high) {
    U least = (U)-1, most = 0;
    for (int64_t i = 0; i < n; i++) {
        U word = ((const U *)words)[i];
        least = least < word ? least : word;
        most = most > word ? most : word;
    }
    *low = least < *low ? least : *low;
    *high = most > *high ? most : *high;
}

void install(nd_kernel_table *table) {
    table->encode_keys[DTYPE] = encode_keys;
    table->decode_keys[DTYPE] = decode_keys;
    if (CATEGORY == UNSIGNED) table->widen_bounds[BITS == 64] = widen_bounds;
}
