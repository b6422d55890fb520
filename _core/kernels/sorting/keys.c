/* Sort keys for a type whose bits are a U, given NAME(key_of) and its inverse NAME(bits_of). */
static bool NAME(encode_keys)(void *keys, const void *values, int64_t n, bool descending) {
    U flip = 0 - (U)descending, lost = 0;
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) {
        U bits;
        memcpy(&bits, (const U *)values + i, sizeof bits);
        U key = NAME(key_of)(bits);
        lost |= NAME(bits_of)(key) ^ bits;
        ((U *)keys)[i] = key ^ flip;
    }
    return lost != 0;
}

static void NAME(decode_keys)(void *values, const void *keys, int64_t n, bool descending) {
    U flip = 0 - (U)descending;
    INDEPENDENT
    for (int64_t i = 0; i < n; i++) ((U *)values)[i] = NAME(bits_of)(((const U *)keys)[i] ^ flip);
}
