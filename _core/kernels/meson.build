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

# A source makes a translation unit for each of its dtypes, and for each nd_reduction that it is given as KIND.
families = {
  'elementwise/boolean.c': {'dtypes': ['b8']},
  'elementwise/wrapping.c': {'dtypes': unsigned},
  'elementwise/integer.c': {'dtypes': integers},
  'elementwise/real.c': {'dtypes': reals},
  'elementwise/decimals.c': {'dtypes': reals},
  'elementwise/complex.c': {'dtypes': complexes},
  'maths/real.c': {'dtypes': reals},
  'maths/complex.c': {'dtypes': complexes},
  'casts/standard.c': {'dtypes': ['b8'] + integers + floats},
  'casts/small_float.c': {},
  'reductions/integer_sum.c': {'dtypes': ['b8'] + integers},
  'reductions/integer_prod.c': {'dtypes': ['i64', 'u64']},
  'reductions/sum.c': {'dtypes': floats, 'kinds': ['SUM', 'NANSUM']},
  'reductions/variance.c': {'dtypes': floats, 'kinds': ['VARIANCE', 'NANVARIANCE']},
  'reductions/squares.c': {'dtypes': floats},
  'reductions/prod.c': {'dtypes': floats},
  'reductions/rescaled_sum.c': {'dtypes': doubles, 'kinds': ['SUM', 'NANSUM']},
  'reductions/rescaled_variance.c': {'dtypes': doubles, 'kinds': ['VARIANCE', 'NANVARIANCE']},
  'reductions/rescaled_prod.c': {'dtypes': doubles},
  'extremes/value.c': {'dtypes': ['b8'] + integers + floats, 'kinds': ['MIN', 'MAX']},
  'extremes/number.c': {'dtypes': floats, 'kinds': ['NANMIN', 'NANMAX']},
  'extremes/position.c': {'dtypes': ['b8'] + integers + reals, 'kinds': ['ARGMIN', 'ARGMAX']},
  'extremes/complex_position.c': {'dtypes': complexes, 'kinds': ['ARGMIN', 'ARGMAX']},
  'products/row.c': {'dtypes': ['u32', 'u64'] + reals},
  'products/dot.c': {'dtypes': ['u32', 'u64'] + reals},
  'products/gram.c': {'dtypes': reals},
  'products/complex_dot.c': {'dtypes': complexes},
  'moves/items.c': {'dtypes': unsigned + ['c128']},
  'moves/bytes.c': {},
  'sorting/keys.c': {'dtypes': ['i32', 'i64', 'u32', 'u64'] + reals},
  'random/pairs.c': {'dtypes': reals},
  'linalg/loops.c': {'dtypes': reals},
}

units = []
unit_list = ''
foreach source, family : families
  foreach dtype : family.get('dtypes', [''])
    foreach kind : family.get('kinds', [''])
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
# Clang takes INDEPENDENT for an order to vectorise, and complains of each loop that it cannot.
kernel_args += cc.get_supported_arguments('-Wno-pass-failed')
# Left to itself, GCC clears a few vectors of accumulators with a slow string instruction.
kernel_args += cc.get_supported_arguments('-fno-tree-loop-distribute-patterns')

kernel_libraries = [
  static_library('dispatch', 'dispatch.c', c_args: core_args + generated, kwargs: library_settings),
]
foreach isa, isa_args : isas
  kernel_libraries += static_library(
    'kernels_' + isa,
    ['table.c'] + units,
    c_args: core_args + kernel_args + generated + isa_args + ['-DND_ISA=' + isa],
    kwargs: library_settings,
  )
endforeach
