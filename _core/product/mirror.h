/* Completes symmetric matrices. */
#pragma once

#include "geometry/tile.h"

/* Copies the lower triangle of a square in memory over its upper one. */
void nd_mirror_lower(nd_tile square);
