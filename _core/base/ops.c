#include "ops.h"

#define X(name, operands, rule, cost, borrowed) {#name, operands, ND_RULE_##rule, cost, borrowed},
const nd_op_info nd_ops[ND_OP_COUNT] = {ND_OPS(X)};
