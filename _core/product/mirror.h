/* Completes symmetric matrices. */
#pragma once

#include "geometry/plan.h"
#include "access/stream.h"

/* Copies the lower triangle of each square matrix over its upper one. Operand 0 of `batch` steps between
 * them. */
nd_status nd_mirror_lower(nd_tile first, const nd_stream *stream, const nd_plan *batch);
