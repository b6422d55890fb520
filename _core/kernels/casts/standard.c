/* Casts to each of the standard's dtypes. */
#include "kernels/element.h"
#include "kernels/loop.h"

#define CAST(tag, To, parts, first, second)                                                                            \
    LOOP(to_##tag) {                                                                                                   \
        const T *from = in[0];                                                                                         \
        To *to = out;                                                                                                  \
        INDEPENDENT                                                                                                    \
        for (int64_t i = 0; i < n; i++) {                                                                              \
            T re = value_of(from[PARTS * i]), im = PARTS == 2 ? from[2 * i + 1] : 0;                                   \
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

/* Cutting an integer short, or testing it, takes no notice of its sign. The unsigned unit does that for both. */
INLINE void provide(nd_kernel_table *table, nd_dtype to, int bits, nd_map_fn *loop) {
    bool ignores_sign = to < ND_F32 && bits <= BITS;
    if (CATEGORY != SIGNED || !ignores_sign) table->cast[to][DTYPE] = loop;
    if (CATEGORY == UNSIGNED && ignores_sign) table->cast[to][SIGNED_TWIN] = loop;
}

void install(nd_kernel_table *table) {
    provide(table, ND_BOOL, 8, to_b8);
    provide(table, ND_I8, 8, to_u8);
    provide(table, ND_U8, 8, to_u8);
    provide(table, ND_I16, 16, to_u16);
    provide(table, ND_U16, 16, to_u16);
    provide(table, ND_I32, 32, to_i32);
    provide(table, ND_U32, 32, IS_FLOAT ? to_u32 : to_i32);
    provide(table, ND_I64, 64, to_i64);
    provide(table, ND_U64, 64, IS_FLOAT ? to_u64 : to_i64);
    provide(table, ND_F32, 32, to_f32);
    provide(table, ND_F64, 64, to_f64);
    provide(table, ND_C64, 64, to_c64);
    provide(table, ND_C128, 128, to_c128);
}
