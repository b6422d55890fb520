/* The table of elementwise operations and the list of reductions. */
#pragma once

/* How an operation gets from its operands' common dtype to the dtype it computes in and the one it returns. The
 * rules up to ROUNDING leave a float dtype as it is. */
typedef enum {
    ND_RULE_SAME,       /* both are the common dtype */
    ND_RULE_NUMERIC,    /* the same, but bool counts as int8 */
    ND_RULE_FLOATING,   /* integers become the smallest float that holds them */
    ND_RULE_DIVISION,   /* integers become float64 */
    ND_RULE_ROUNDING,   /* integers are returned as they are */
    ND_RULE_MAGNITUDE,  /* complex gives real */
    ND_RULE_COMPARISON, /* returns bool */
    ND_RULE_FLOAT_TEST, /* takes bool as uint8, and returns bool */
    ND_RULE_LOGICAL,    /* both are bool */
    ND_RULE_SELECTION,  /* the first operand is a bool and takes no part */
} nd_rule;

/* X(name, operands, rule, cost, borrowed). `cost` is the time per element, relative to an addition, and
 * decides when threads pay. For a dtype that we have no kernel for, the NumPy ufunc `borrowed` lends its
 * inner loop. */
/* clang-format off */
#define ND_OPS(X) \
    X(abs,                 1, MAGNITUDE,   1, "absolute") \
    X(acos,                1, FLOATING,    8, "arccos") \
    X(acosh,               1, FLOATING,    8, "arccosh") \
    X(add,                 2, SAME,        1, "") \
    X(asin,                1, FLOATING,    8, "arcsin") \
    X(asinh,               1, FLOATING,    8, "arcsinh") \
    X(atan,                1, FLOATING,    8, "arctan") \
    X(atan2,               2, FLOATING,    8, "arctan2") \
    X(atanh,               1, FLOATING,    8, "arctanh") \
    X(bitwise_and,         2, SAME,        1, "") \
    X(bitwise_invert,      1, SAME,        1, "") \
    X(bitwise_left_shift,  2, NUMERIC,     1, "") \
    X(bitwise_or,          2, SAME,        1, "") \
    X(bitwise_right_shift, 2, NUMERIC,     1, "") \
    X(bitwise_xor,         2, SAME,        1, "") \
    X(cbrt,                1, FLOATING,    8, "") \
    X(ceil,                1, ROUNDING,    1, "") \
    X(clip,                3, SAME,        1, "") \
    X(conj,                1, NUMERIC,     1, "") \
    X(copysign,            2, FLOATING,    1, "") \
    X(cos,                 1, FLOATING,    4, "cos") \
    X(cosh,                1, FLOATING,    8, "cosh") \
    X(deg2rad,             1, FLOATING,    1, "") \
    X(divide,              2, DIVISION,    2, "") \
    X(equal,               2, COMPARISON,  1, "") \
    X(exp,                 1, FLOATING,    4, "exp") \
    X(exp2,                1, FLOATING,    4, "exp2") \
    X(expm1,               1, FLOATING,    4, "") \
    X(fabs,                1, FLOATING,    1, "") \
    X(floor,               1, ROUNDING,    1, "") \
    X(floor_divide,        2, NUMERIC,    16, "") \
    X(fmax,                2, SAME,        1, "fmax") \
    X(fmin,                2, SAME,        1, "fmin") \
    X(fmod,                2, NUMERIC,     8, "") \
    X(gcd,                 2, SAME,       16, "") \
    X(greater,             2, COMPARISON,  1, "") \
    X(greater_equal,       2, COMPARISON,  1, "") \
    X(heaviside,           2, FLOATING,    1, "") \
    X(hypot,               2, FLOATING,   16, "hypot") \
    X(isfinite,            1, FLOAT_TEST,  1, "") \
    X(isinf,               1, FLOAT_TEST,  1, "") \
    X(isnan,               1, FLOAT_TEST,  1, "") \
    X(lcm,                 2, SAME,       16, "") \
    X(less,                2, COMPARISON,  1, "") \
    X(less_equal,          2, COMPARISON,  1, "") \
    X(log,                 1, FLOATING,    4, "log") \
    X(log10,               1, FLOATING,    8, "log10") \
    X(log1p,               1, FLOATING,    4, "") \
    X(log2,                1, FLOATING,    8, "log2") \
    X(logaddexp,           2, FLOATING,    8, "") \
    X(logaddexp2,          2, FLOATING,    8, "") \
    X(logical_and,         2, LOGICAL,     1, "") \
    X(logical_not,         1, LOGICAL,     1, "") \
    X(logical_or,          2, LOGICAL,     1, "") \
    X(logical_xor,         2, LOGICAL,     1, "") \
    X(maximum,             2, SAME,        1, "") \
    X(minimum,             2, SAME,        1, "") \
    X(multiply,            2, SAME,        1, "") \
    X(negative,            1, SAME,        1, "") \
    X(nextafter,           2, FLOATING,    8, "") \
    X(not_equal,           2, COMPARISON,  1, "") \
    X(positive,            1, SAME,        1, "") \
    X(pow,                 2, NUMERIC,    16, "power") \
    X(rad2deg,             1, FLOATING,    1, "") \
    X(reciprocal,          1, NUMERIC,     2, "") \
    X(remainder,           2, NUMERIC,    16, "") \
    X(rint,                1, FLOATING,    1, "") \
    X(round,               1, ROUNDING,    1, "") \
    X(sign,                1, SAME,        1, "") \
    X(signbit,             1, FLOAT_TEST,  1, "") \
    X(sin,                 1, FLOATING,    4, "sin") \
    X(sinh,                1, FLOATING,    8, "sinh") \
    X(sqrt,                1, FLOATING,    2, "sqrt") \
    X(square,              1, NUMERIC,     1, "") \
    X(subtract,            2, SAME,        1, "") \
    X(tan,                 1, FLOATING,    8, "tan") \
    X(tanh,                1, FLOATING,    4, "") \
    X(trunc,               1, ROUNDING,    1, "") \
    X(where,               3, SELECTION,   1, "") \
    /* -1, 0 or 1 as an int64 is below, at or above a uint64; no dtype holds both. */ \
    X(compare_signs,       2, SAME,        1, "") \
    X(count_bits,          1, NUMERIC,     2, "") \
    X(erf,                 1, DIVISION,    8, "") \
    X(erfc,                1, DIVISION,    8, "") \
    X(expit,               1, DIVISION,    4, "") \
    /* The exponent of frexp, and ldexp. Both hold the exponent as a float. */ \
    X(exponent,            1, FLOATING,    2, "") \
    X(ldexp,               2, FLOATING,    4, "") \
    /* pow, for one exponent throughout that is among SIMPLE_EXPONENTS in the binding. */ \
    X(simple_power,        2, NUMERIC,     2, "") \
    /* The number of places is in the kernel's context: see decimals.c and integer.c. */ \
    X(round_decimals,      1, SAME,        8, "")

typedef enum {
#define X(name, ...) ND_OP_##name,
    ND_OPS(X)
#undef X
    ND_OP_COUNT,
} nd_op;
/* clang-format on */

typedef struct {
    const char *name;
    int operands;
    nd_rule rule;
    int cost;
    const char *borrowed;
} nd_op_info;

extern const nd_op_info nd_ops[ND_OP_COUNT];

typedef enum {
    ND_SUM,
    ND_NANSUM,
    ND_NANMEAN, /* which also counts its terms */
    ND_PROD,
    ND_MIN,
    ND_MAX,
    ND_NANMIN,
    ND_NANMAX,
    ND_ARGMIN,
    ND_ARGMAX,
    ND_VARIANCE, /* its parameter is a value near the mean */
    ND_NANVARIANCE,
    ND_SQUARES, /* the sum of (x * parameter)**2 */
    ND_REDUCTION_COUNT,
} nd_reduction;
