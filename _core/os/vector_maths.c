#include "vector_maths.h"

#include <dlfcn.h>
#include <stdio.h>

/* The names are those of the x86-64 vector function ABI: a letter for the instruction set, and a v for each operand. */
void *nd_vector_function(const char *name, int operands, int item_bytes, int vector_bytes) {
    static void *library;
    if (!library) library = dlopen("libmvec.so.1", RTLD_LAZY | RTLD_LOCAL);
    char symbol[64], isa = vector_bytes == 64 ? 'e' : vector_bytes == 32 ? 'd' : 'b';
    snprintf(symbol, sizeof symbol, "_ZGV%cN%d%.*s_%s%s", isa, vector_bytes / item_bytes, operands, "vv", name,
             item_bytes == 4 ? "f" : "");
    return library ? dlsym(library, symbol) : NULL;
}
