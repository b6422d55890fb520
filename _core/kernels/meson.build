sources += files('dispatch.c')

# The templates serve signed, unsigned and float types alike, so some comparisons are constant in some of them.
template_args = cc.get_supported_arguments('-Wno-type-limits', '-Wno-tautological-compare')
# Left to itself, GCC clears a few vectors of accumulators with a slow string instruction.
template_args += cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')
kernel_tables = []
foreach isa, isa_args : isas
  kernel_tables += static_library(
    'kernels_' + isa,
    'table.c',
    c_args: core_args + template_args + isa_args + ['-DND_ISA=' + isa],
    gnu_symbol_visibility: 'hidden',
    implicit_include_directories: false,
  )
endforeach
