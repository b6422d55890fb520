/* Compiled once for each instruction set, since parsing the intrinsics takes longer than compiling most kernels. */
#include <math.h>
#include <string.h>

#ifdef __AVX2__
#include <immintrin.h>
#endif
