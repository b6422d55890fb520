/* Fills the table of the instruction set that ND_ISA names. It may run only on a CPU that has it. */
#include "unit.h"
#include "units.h" /* written by meson.build: ND_UNITS is UNIT(name) for each translation unit */

#define QUOTE_(x) #x
#define QUOTE(x) QUOTE_(x)

#define UNIT(name) void INSTALLER(name)(nd_kernel_table * table);
ND_UNITS
#undef UNIT

void JOIN(nd_fill_kernels, ND_ISA)(nd_kernel_table *table) {
    table->name = QUOTE(ND_ISA);
    table->vector_bytes = VECTOR_BYTES;
#define UNIT(name) INSTALLER(name)(table);
    ND_UNITS
}
