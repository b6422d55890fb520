/* Chooses among the instruction sets that were built. meson.build lists them in ND_ISAS, from the plainest to the best. */
#include "isas.h"
#include "kernels.h"
#include "os/cpu.h"

#define ISA(name) void nd_fill_kernels_##name(nd_kernel_table *table);
ND_ISAS
#undef ISA

static nd_kernel_table tables[ND_ISA_COUNT];
static int supported;

const nd_kernel_table *nd_kernels;

nd_status nd_kernels_init(void) {
    supported = 0;
#define ISA(name)                                                                                                      \
    if (nd_cpu_runs_##name()) nd_fill_kernels_##name(&tables[supported++]);
    ND_ISAS
    nd_kernels = nd_supported_kernels(supported - 1);
    return nd_kernels ? ND_OK : nd_fail(ND_VALUE_ERROR, "this nd64 was built for another CPU alone: run `make clean`");
}

const nd_kernel_table *nd_supported_kernels(int index) {
    return index >= 0 && index < supported ? &tables[index] : NULL;
}
