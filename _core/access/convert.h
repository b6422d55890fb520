/* Strides, broadcasting, transposition and casts, written once. */
#pragma once

#include "geometry/tile.h"

/* Copies between two tiles of one shape and any strides, alignment and dtypes. They must not overlap, unless
 * element for element. */
void nd_tile_convert(nd_tile to, nd_tile from);
