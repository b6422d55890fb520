#pragma once

#include "line.h"

/* The positions of the first out.n keys. */
nd_status nd_select_first(nd_line *line, nd_words out);
