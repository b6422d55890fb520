# Turning elementwise operations into the steps of lazy/expression.h, by the very rules that eager calls follow.

@cython.final
cdef class Step:
    cdef nd_step step
    cdef int64_t number
    cdef int64_t last_use
    cdef tuple inputs


cdef object outline_or_scalar(operand):
    return new_array(0, (<Step>operand).step.dtype) if isinstance(operand, Step) else operand


@cython.final
cdef class Program(Source):
    """Each method adds steps, and returns the one that has its value. `finish` makes the last the result."""
    cdef nd_expression expression
    cdef tuple shape
    cdef list steps
    cdef dict known  # reads, casts and constants, each of which is made once
    cdef int64_t cost

    def __init__(self, tuple shape):
        self.shape, self.steps, self.operands, self.known = shape, [], [], {}

    def __dealloc__(self):
        PyMem_Free(<void *>self.expression.steps)

    cdef Step add(self, nd_step_kind kind, nd_dtype dtype, tuple inputs, int64_t cost):
        cdef Step new = Step(), earlier
        new.step.kind, new.step.dtype, new.inputs = kind, dtype, inputs
        new.number = new.last_use = len(self.steps)
        for i, earlier in enumerate(inputs):
            new.step.inputs[i], earlier.last_use = earlier.number, new.number
        self.steps.append(new)
        self.cost += cost
        self.expression.widest_item = max(self.expression.widest_item, nd_itemsize(dtype))
        return new

    cpdef Step read(self, Array x):
        """`x` has the program's shape."""
        key = (<uintptr_t>x.view.data, x.strides, x.view.dtype)
        if key not in self.known:
            self.known[key] = self.add(ND_STEP_READ, x.view.dtype, (), 0)
            (<Step>self.known[key]).step.inputs[0] = len(self.operands)
            self.operands.append(x)
        return self.known[key]

    cdef Step converted(self, Step x, nd_dtype dtype):
        if x.step.dtype == dtype:
            return x
        if (x, dtype) not in self.known:
            self.known[x, dtype] = self.add(ND_STEP_CAST, dtype, (x,), 1)
        return self.known[x, dtype]

    cdef Step constant(self, const nd_array *scalar, nd_dtype dtype):
        cdef Array value = allocate("lazy", new_array(0, dtype))
        nd_tile_convert(nd_dense_tile(value.view.data, 1, 1, dtype), nd_dense_tile(scalar.data, 1, 1, scalar.dtype))
        key = (value.view.data[:nd_itemsize(dtype)], dtype)
        if key not in self.known:
            self.known[key] = self.read(strided(value, self.shape, [0] * len(self.shape)))
        return self.known[key]

    cdef Step run(self, const Elementwise *call, tuple operands):
        cdef const nd_map_kernel *kernel = &call.kernel
        inputs = [
            self.converted(operands[i], kernel.in_dtypes[i]) if isinstance(operands[i], Step)
            else self.constant(call.inputs[i], kernel.in_dtypes[i])
            for i in range(kernel.inputs)
        ]
        cdef Step new = self.add(ND_STEP_APPLY, kernel.out_dtype, tuple(inputs), kernel.cost)
        new.step.loop, new.step.context = kernel.loop, kernel.context
        return self.converted(new, call.result_dtype)

    cdef Step order_of(self, Step signed_values, Step unsigned_values):
        cdef Elementwise call
        resolve_order(&call)
        return self.run(&call, (signed_values, unsigned_values))

    def cast(self, Step x not None, dtype):
        return self.converted(x, code_of(dtype))

    def imaginary_part(self, Step x not None, dtype):
        return self.add(ND_STEP_IMAGINARY_PART, code_of(dtype), (x,), 1)

    def apply(self, str name, *operands):
        """As `compute` does it. An operand is a step or a Python scalar."""
        cdef nd_op op = OPS[name]
        cdef Elementwise call
        a, b, c, *_ = [outline_or_scalar(x) for x in operands] + [None, None]
        resolve_dtypes(&call, op, a, b, c)
        if call.kernel.loop == NULL:
            return self.converted(operands[0], call.result_dtype)
        if nd_ops[<int>op].rule == ND_RULE_COMPARISON and mixes_uint64_and_signed(a, b):
            return self.apply(name, self.order_of(operands[0], operands[1]), 0)
        if nd_ops[<int>op].rule == ND_RULE_COMPARISON and mixes_uint64_and_signed(b, a):
            return self.apply(name, 0, self.order_of(operands[1], operands[0]))
        if may_have_negative_exponent(&call, op, b):
            self.add(ND_STEP_CHECK_EXPONENTS, ND_I64, (self.converted(operands[1], ND_I64),), 1)
        return self.run(&call, operands)

    cdef int assign_buffers(self) except -1:
        """A step's buffer is free after its last use, unless it is that of a read, which may hold it for long."""
        cdef Step step, earlier
        cdef list free = []
        for step in self.steps:
            if free and step.step.kind != ND_STEP_READ:
                step.step.buffer = free.pop()
            else:
                step.step.buffer = self.expression.buffer_count
                self.expression.buffer_count += 1
            for earlier in set(step.inputs):
                if earlier.last_use == step.number and earlier.step.kind != ND_STEP_READ:
                    free.append(earlier.step.buffer)
        return 0

    def finish(self, Step result not None, bint blocky, list changeable):
        """The computed array. `changeable` has the operands that count for `may_overlap`."""
        cdef Step step
        if result is not self.steps[-1]:
            self.add(ND_STEP_CAST, result.step.dtype, (result,), 1)
        self.assign_buffers()
        cdef nd_step *steps = <nd_step *>zeroed(len(self.steps), sizeof(nd_step))
        for step in self.steps:
            steps[step.number] = step.step
        self.expression.steps, self.expression.step_count = steps, len(self.steps)
        self.steps = self.known = None
        cdef Array whole = with_parsed_shape("lazy", self.shape, result.step.dtype)
        self.start(&self.expression.source, nd_fill_expression, whole, self.operands, max(self.cost, 1), blocky)
        self.changeable = changeable
        return whole
