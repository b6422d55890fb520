/* Casts from the type T, of PARTS components, to each of the standard's dtypes. */
#define CAST(tag, To, parts, first, second)                                                                            \
    LOOP(JOIN(JOIN(cast, tag), TAG)) {                                                                                 \
        const T *from = in[0];                                                                                         \
        To *to = out;                                                                                                  \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            T re = VALUE(from[PARTS * i]), im = PARTS == 2 ? from[2 * i + 1] : 0;                                      \
            to[parts * i + parts - 1] = (To)(second);                                                                  \
            to[parts * i] = (To)(first);                                                                               \
        }                                                                                                              \
    }

/* A float reaches a narrow integer through a signed one, so that -1.0 wraps as it does in NumPy. */
CAST(b8, uint8_t, 1, (re != 0) | (im != 0), im)
CAST(u8, uint8_t, 1, (int32_t)re, im)
CAST(u16, uint16_t, 1, (int32_t)re, im)
CAST(i32, int32_t, 1, re, im)
CAST(u32, uint32_t, 1, (int64_t)re, im)
CAST(i64, int64_t, 1, re, im)
CAST(u64, uint64_t, 1, re < 0 ? (uint64_t)(int64_t)re : (uint64_t)re, im)
CAST(f32, float, 1, re, im)
CAST(f64, double, 1, re, im)
CAST(c64, float, 2, re, im)
CAST(c128, double, 2, re, im)

#undef CAST
