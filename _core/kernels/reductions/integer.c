/* Sums and products of integers, which wrap in 64 bits. */
#define REDUCTION sum
INLINE void OP(begin)(uint64_t *sum) { *sum = 0; }
INLINE void OP(step)(uint64_t *sum, const E *x, int64_t position) { *sum += (uint64_t)VALUE(*x); }
INLINE void OP(combine)(uint64_t *sum, const uint64_t *other, int64_t shift) { *sum += *other; }
INLINE void OP(result)(uint64_t *out, const uint64_t *sum, const nd_finish *how) { *out = *sum; }
#define A uint64_t
#define FIELDS 1
#define R uint64_t
#define RESULT_DTYPE WIDE_DTYPE
#define SCANS
#include "reducer.inc"

#if BITS == 64 /* narrower types are cast on the way in */
#define REDUCTION prod
INLINE void OP(begin)(uint64_t *product) { *product = 1; }
INLINE void OP(step)(uint64_t *product, const E *x, int64_t position) { *product *= (uint64_t)*x; }
INLINE void OP(combine)(uint64_t *product, const uint64_t *other, int64_t shift) { *product *= *other; }
INLINE void OP(result)(uint64_t *out, const uint64_t *product, const nd_finish *how) { *out = *product; }
#define A uint64_t
#define FIELDS 1
#define R uint64_t
#define RESULT_DTYPE WIDE_DTYPE
#define SCANS
#include "reducer.inc"
#endif
