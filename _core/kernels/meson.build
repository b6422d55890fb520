# What element.h is told of each dtype: DTYPE, CATEGORY, T and BITS.
dtypes = {
  'b8': ['ND_BOOL', 'BOOLEAN', 'uint8_t', 8],
  'i8': ['ND_I8', 'SIGNED', 'int8_t', 8],
  'i16': ['ND_I16', 'SIGNED', 'int16_t', 16],
  'i32': ['ND_I32', 'SIGNED', 'int32_t', 32],
  'i64': ['ND_I64', 'SIGNED', 'int64_t', 64],
  'u8': ['ND_U8', 'UNSIGNED', 'uint8_t', 8],
  'u16': ['ND_U16', 'UNSIGNED', 'uint16_t', 16],
  'u32': ['ND_U32', 'UNSIGNED', 'uint32_t', 32],
  'u64': ['ND_U64', 'UNSIGNED', 'uint64_t', 64],
  'f32': ['ND_F32', 'REAL', 'float', 32],
  'f64': ['ND_F64', 'REAL', 'double', 64],
  'c64': ['ND_C64', 'COMPLEX', 'float', 32],
  'c128': ['ND_C128', 'COMPLEX', 'double', 64],
}
unsigned = ['u8', 'u16', 'u32', 'u64']
integers = ['i8', 'i16', 'i32', 'i64'] + unsigned
reals = ['f32', 'f64']
complexes = ['c64', 'c128']
floats = reals + complexes
doubles = ['f64', 'c128']

# A source makes a translation unit for each of its dtypes, and for each constant that it is given as KIND.
none = ['']
families = [
  ['elementwise/boolean.c', ['b8'], none],
  ['elementwise/wrapping.c', unsigned, none],
  ['elementwise/integer.c', integers, none],
  ['elementwise/integer_division.c', integers, none],
  ['elementwise/real.c', reals, none],
  ['elementwise/half.c', ['f32'], ['F16', 'BF16']],
  ['elementwise/real_division.c', reals, none],
  ['elementwise/decimals.c', reals, none],
  ['elementwise/complex.c', complexes, none],
  ['maths/real.c', reals, none],
  ['maths/library.c', reals, none],  # after the loops that it replaces
  ['maths/softmax.c', reals, none],
  ['maths/complex.c', complexes, none],
  ['casts/standard.c', ['b8'] + integers + floats, none],
  ['casts/small_float.c', none, none],
  ['reductions/integer_sum.c', ['b8'] + integers, none],
  ['reductions/integer_prod.c', ['i64', 'u64'], none],
  ['reductions/sum.c', floats, ['SUM', 'NANSUM', 'NANMEAN']],
  ['reductions/variance.c', floats, ['VARIANCE', 'NANVARIANCE']],
  ['reductions/squares.c', floats, none],
  ['reductions/prod.c', floats, none],
  ['reductions/rescaled_sum.c', doubles, ['SUM', 'NANSUM', 'NANMEAN']],
  ['reductions/rescaled_prod.c', doubles, none],
  ['reductions/rescaled_variance.c', doubles, ['VARIANCE', 'NANVARIANCE']],
  ['extremes/value.c', ['b8'] + integers + floats, ['MIN', 'MAX']],
  ['extremes/number.c', floats, ['NANMIN', 'NANMAX']],
  ['extremes/position.c', ['b8'] + integers + reals, ['ARGMIN', 'ARGMAX']],
  ['extremes/complex_position.c', complexes, ['ARGMIN', 'ARGMAX']],
  ['products/row.c', ['u32', 'u64'] + reals, none],
  ['products/dot.c', ['u32', 'u64'] + reals, none],
  ['products/packed.c', ['u32'] + floats, none],
  ['products/matrix_vector.c', ['f32'], ['F32', 'F16', 'BF16']],
  ['products/matrix_vector.c', ['f64'], ['F64', 'F32']],
  ['products/matrix_vector.c', ['u32'], ['I8', 'U8']],
  ['products/gram.c', reals, none],
  ['products/wide_gram.c', reals, none],
  ['products/complex_dot.c', complexes, none],
  ['moves/items.c', unsigned + ['c128'], none],
  ['moves/bytes.c', none, none],
  ['sorting/keys.c', ['i32', 'i64', 'u32', 'u64'] + reals, none],
  ['sorting/ranks.c', ['i32', 'i64'], none],
  ['fourier/columns.c', complexes, none],
  ['random/pairs.c', reals, none],
  ['linalg/loops.c', reals, none],
  ['linalg/tiny.c', ['f64'], none],
  ['linalg/fold.c', floats, none],
  ['linalg/column_pass.c', floats, none],
]

units = []
unit_list = ''
foreach family : families
  source = family[0]
  foreach dtype : family[1]
    foreach kind : family[2]
      unit = source.replace('.c', '').underscorify()
      parameters = ''
      if kind != ''
        unit += '_' + kind.to_lower()
        parameters += '#define KIND ND_@0@\n'.format(kind)
      endif
      if dtype != ''
        unit += '_' + dtype
        facts = dtypes[dtype]
        parameters += '#define DTYPE @0@\n#define CATEGORY @1@\n'.format(facts[0], facts[1])
        parameters += '#define T @0@\n#define BITS @1@\n'.format(facts[2], facts[3])
      endif
      blanks = {'unit': unit, 'source': source, 'parameters': parameters}
      units += configure_file(input: 'unit.c.in', output: unit + '.c', configuration: blanks)
      unit_list += 'UNIT(@0@) '.format(unit)
    endforeach
  endforeach
endforeach

isa_list = ''
foreach isa, isa_args : isas
  isa_list += 'ISA(@0@) '.format(isa)
endforeach
configure_file(output: 'units.h', configuration: {'ND_UNITS': unit_list})
configure_file(output: 'isas.h', configuration: {'ND_ISAS': isa_list, 'ND_ISA_COUNT': isas.keys().length()})
generated = ['-iquote', meson.current_build_dir()]

# A source serves signed, unsigned and float types alike, so some comparisons are constant in some of them.
kernel_args = cc.get_supported_arguments('-Wno-type-limits', '-Wno-tautological-compare')
# Clang complains of each loop that it was asked to unroll and could not.
kernel_args += cc.get_supported_arguments('-Wno-pass-failed')
# Conditions are joined by & and | on purpose, so that loops have no branches.
kernel_args += cc.get_supported_arguments('-Wno-bitwise-conditional-parentheses')
# Left to itself, GCC clears a few vectors of accumulators with a slow string instruction.
kernel_args += cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')

kernel_libraries = [
  static_library('dispatch', 'dispatch.c', c_args: core_args + generated, kwargs: library_settings),
]
foreach isa, isa_args : isas
  kernel_libraries += static_library(
    'kernels_' + isa,
    ['table.c'] + units,
    c_pch: 'pch/system.h',
    c_args: core_args + kernel_args + generated + isa_args + ['-DND_ISA=' + isa],
    kwargs: library_settings,
  )
endforeach
