/* Unsigned keys that sort as the values do, and shortlists of the values with the least keys. */
#include "kernels/vector.h"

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

/* A bit for each value that may beat `bound`. Every NaN may, but this takes one instruction where keys take several. */
INLINE uint64_t contenders(const T *values, T bound, bool descending) {
    uint64_t beaten = 0;
    UNROLLED
    for (int64_t i = 0; i < ND_SHORTLIST_STEP; i += LANES) {
        V x = load((const char *)(values + i));
        beaten |= lane_bits((V)(descending ? x <= splat(bound) : x >= splat(bound))) << i;
    }
    return ~beaten;
}

INLINE int64_t extend(nd_shortlist *list, int64_t full, const T *values, int64_t n, int64_t position, bool descending) {
    U flip = 0 - (U)descending, bits = bits_of_key((U)list->bound ^ flip), bound_key = (U)list->bound;
    T bound, *listed = list->values;
    memcpy(&bound, &bits, sizeof bound);
    int64_t done = 0, count = list->count, *positions = list->positions;
    for (; done < n && count < full; done += ND_SHORTLIST_STEP) {
        uint64_t mask = n - done >= ND_SHORTLIST_STEP ? contenders(values + done, bound, descending)
                                                      : ((uint64_t)1 << (n - done)) - 1;
        for (; mask; mask &= mask - 1) {
            int64_t i = done + __builtin_ctzll(mask);
            memcpy(&bits, values + i, sizeof bits);
            listed[count] = values[i];
            positions[count] = position + i;
            count += (key_of(bits) ^ flip) < bound_key;
        }
    }
    list->count = count;
    return nd_min(done, n);
}

static int64_t extend_shortlist(nd_shortlist *list, int64_t full, const void *values, int64_t n, int64_t position,
                                bool descending) {
    return descending ? extend(list, full, values, n, position, true) : extend(list, full, values, n, position, false);
}

static void cut_shortlist(nd_shortlist *list, const void *keys, int64_t ties) {
    U *values = list->values, bound = (U)list->bound;
    int64_t kept = 0, count = list->count, *positions = list->positions;
    for (int64_t i = 0; i < count; i++) {
        U key = ((const U *)keys)[i];
        values[kept] = values[i];
        positions[kept] = positions[i];
        ties -= key == bound;
        kept += (key < bound) | ((key == bound) & (ties >= 0));
    }
    list->count = kept;
}

void install(nd_kernel_table *table) {
    table->encode_keys[DTYPE] = encode_keys;
    table->decode_keys[DTYPE] = decode_keys;
    table->extend_shortlist[DTYPE] = extend_shortlist;
    table->cut_shortlist[DTYPE] = cut_shortlist;
    if (CATEGORY == UNSIGNED) table->widen_bounds[BITS == 64] = widen_bounds;
}
