#include "update.h"

#include "product/product.h"

static nd_status multiply(nd_block_product p, const nd_means *means) {
    const nd_stream *streams[] = {nd_stream_of(means, p.c), nd_stream_of(means, p.a), nd_stream_of(means, p.b)};
    return nd_multiply_tiles(&p, streams, means->threads);
}

nd_status nd_set_product(nd_tile c, nd_tile a, nd_tile b, nd_means means) {
    if (a.cols == 0) nd_clear_matrix(&means, c);
    return multiply((nd_block_product){a, b, c, .alpha = {1}}, &means);
}

nd_status nd_add_product(nd_tile c, double _Complex alpha, nd_tile a, nd_tile b, nd_means means) {
    return multiply((nd_block_product){a, b, c, .alpha = {__real__ alpha, __imag__ alpha}, .accumulate = true}, &means);
}

nd_status nd_subtract_gram(nd_tile c, nd_tile a, nd_means means) {
    nd_tile top = nd_row_range(a, 0, c.cols), adjoint = nd_adjoint(top);
    nd_block_product square = {
        top, adjoint, nd_row_range(c, 0, c.cols), {-1}, .accumulate = true, .part = ND_LOWER_PART};
    ND_TRY(multiply(square, &means));
    return nd_add_product(nd_row_range(c, c.cols, c.rows), -1, nd_row_range(a, c.cols, c.rows), adjoint, means);
}
