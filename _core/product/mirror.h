/* Completes symmetric matrices. */
#pragma once

#include "access/stream.h"

/* Copies the lower triangle of a square in memory over its upper one. */
void nd_mirror_lower(nd_tile square);

/* nd_store of the transpose of `from`. */
void nd_store_transposed(nd_stream *stream, nd_tile to, nd_tile from);
