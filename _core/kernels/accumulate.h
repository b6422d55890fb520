/* Multiply-adds for kernels in which no register is spare. */
#pragma once

#include "kernels/vector.h"

/* sums + a * b. Left to itself, the compiler reorders and renames the sums until some have to spill or be moved. An
 * integer is a pair of int16, whose products are added. */
INLINE V add_products(V a, V b, V sums) {
#if VECTOR_BYTES == 16
    sums = vector_mul_add(a, b, sums);
#elif !IS_FLOAT
    V products;
    __asm__ volatile("vpmaddwd %3, %2, %1; vpaddd %1, %0, %0" : "+v"(sums), "=&v"(products) : "v"(a), "v"(b));
#elif BITS == 32
    __asm__ volatile("vfmadd231ps %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#else
    __asm__ volatile("vfmadd231pd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
#endif
    return sums;
}
