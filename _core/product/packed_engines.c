/* The engines that run on the packed kernels: one for floats, and one for integers of 8 bits. */
#include "broad.h"
#include "packed.h"

enum {
    SLICE = 208,        /* deeper ones gain under 1%, and leave the error bound room for fewer */
    COMPLEX_SLICE = 72, /* each term is two additions */
    PAIRED_SLICE = 2 * SLICE,
    SMALLEST_SIDE = 48, /* of a tile that is cut for the threads' sake */
};

/* Where packing pays, by the benchmarks' product groups on AVX2 and AVX-512. */
enum {
    FEWEST = 8, /* on the shorter side */
    FEWEST_COMPLEX = 4,
    SMALL_SIDE = 64, /* stacks of such matrices, if shallow, take one call of a narrow kernel */
    DOTS_SIDE = 16,  /* up to here, dot products of two operands that lie along the summed axis are quicker */
    SHALLOW = 16,    /* with so few terms the result must be WIDE both ways, and have the FEWEST_TERMS */
    WIDE = 32,
    FEWEST_TERMS = 4,
    LONG_SUM = 1024,
    GRAM_HALF_VECTORS = 5, /* in a row of the narrowest tall matrix that is packed */
    THIN_ASPECT = 4,       /* an operand so many times larger than the other, and than the result, is never packed */
    UNMIRRORED_DEPTH = 32, /* computing both triangles costs no more than mirroring one */
};

static bool repays_packing(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    if (x.depth < FEWEST_TERMS) return false;
    if (nd_is_complex(plan->dtype)) return x.few >= FEWEST_COMPLEX && x.many >= FEWEST;
    if (x.few < FEWEST || (x.many <= SMALL_SIDE && x.depth <= ND_KERNEL_RUN)) return false;
    if (x.along_depth && (x.few < nd_lanes(plan) || (x.few <= DOTS_SIDE && x.many < WIDE))) return false;
    return x.depth > SHALLOW || x.few > WIDE;
}

/* A small result of a long sum uses each packed value too seldom, and a triangle half as often. */
static bool suits_narrow_kernels(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    if (nd_is_complex(plan->dtype) || x.depth < LONG_SUM) return false;
    if (!nd_is_gram(plan)) return x.many < WIDE;
    return x.along_depth ? x.many <= SMALL_SIDE : 2 * x.many < GRAM_HALF_VECTORS * nd_lanes(plan);
}

static bool packed_takes(const nd_product_plan *plan) {
    return nd_is_inexact(plan->dtype) && nd_kernels->packed[plan->dtype] && plan->alpha[1] == 0 &&
           repays_packing(plan) && !suits_narrow_kernels(plan);
}

/* Rows of a need no packing, and vectors run along the rows of the result. */
static bool prefers_transpose(const nd_product_plan *plan) {
    nd_outline x = nd_outline_of(plan);
    bool flat = plan->out.rows < plan->out.cols;
    if (x.along_depth && THIN_ASPECT * x.few <= nd_min(x.many, x.depth)) return flat;
    return x.few < nd_lanes(plan) ? !flat : nd_is_column_major(plan->out);
}

static void packed_cut(nd_product_plan *plan) {
    if (prefers_transpose(plan)) nd_transpose_product(plan);
    /* A real entry and its mirror image are the same sum, but the parts of complex ones are added in another order. */
    if (plan->a.cols > UNMIRRORED_DEPTH || nd_is_complex(plan->dtype)) nd_use_symmetry(plan);
    plan->in_place = nd_result_is_plain(plan);
    if (nd_is_complex(plan->dtype))
        nd_cut_depth(plan, COMPLEX_SLICE, ND_MOST_COMPLEX_ROUNDINGS - 2 * COMPLEX_SLICE);
    else
        nd_cut_depth(plan, SLICE, ND_MOST_ROUNDINGS - SLICE);
    nd_cut_result(plan, plan->threads, SMALLEST_SIDE);
    plan->engine_bytes = nd_packing_bytes(plan->dtype, plan->tile_rows, plan->tile_cols, plan->slice);
}

static nd_status packed_multiply(nd_block_product *slice, nd_workspace *space) {
    nd_read_slice(slice, space, nd_read_as_stored, nd_read_as_stored);
    nd_multiply_packed(slice, space);
    return ND_OK;
}

const nd_engine nd_packed_engine = {"packed", packed_takes, packed_cut, packed_multiply};

static bool is_byte(nd_dtype dtype) { return dtype == ND_I8 || dtype == ND_U8; }

static bool paired_takes(const nd_product_plan *plan) {
    return !nd_is_inexact(plan->dtype) && nd_kernels->packed[ND_U32] && is_byte(plan->a.dtype) &&
           is_byte(plan->b.dtype) && repays_packing(plan);
}

/* No chunk can overflow int32, so its sign extends rightly to a wider result. */
static void paired_cut(nd_product_plan *plan) {
    if (plan->dtype == ND_U64) plan->dtype = ND_I32;
    plan->a_dtype = plan->b_dtype = ND_I16;
    if (prefers_transpose(plan)) nd_transpose_product(plan);
    nd_use_symmetry(plan);
    plan->in_place = nd_result_is_plain(plan);
    nd_cut_depth(plan, PAIRED_SLICE, INT32_MAX / (UINT8_MAX * UINT8_MAX) / PAIRED_SLICE);
    nd_cut_result(plan, plan->threads, SMALLEST_SIDE);
    plan->engine_bytes = nd_packing_bytes(ND_U32, plan->tile_rows, plan->tile_cols, plan->slice / 2);
}

/* The rows of `tile` as int16, in which each two neighbours are seen as one element. */
static nd_tile read_pairs(nd_reader *reader, nd_tile tile) {
    int64_t pairs = nd_ceil_div(tile.cols, 2);
    nd_tile halves = nd_dense_tile(reader->buffer, tile.rows, 2 * pairs, ND_I16);
    nd_load(&reader->stream, nd_columns(halves, 0, tile.cols), tile);
    for (int64_t row = 0; tile.cols % 2 && row < tile.rows; row++) *(int16_t *)nd_element(halves, row, tile.cols) = 0;
    return nd_dense_tile(reader->buffer, tile.rows, pairs, ND_U32);
}

static nd_tile read_pairs_down(nd_reader *reader, nd_tile tile) {
    return nd_transposed(read_pairs(reader, nd_transposed(tile)));
}

static nd_status paired_multiply(nd_block_product *slice, nd_workspace *space) {
    nd_read_slice(slice, space, read_pairs, read_pairs_down);
    nd_multiply_packed(slice, space);
    return ND_OK;
}

const nd_engine nd_paired_engine = {"paired", paired_takes, paired_cut, paired_multiply};
