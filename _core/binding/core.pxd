# The C core as Cython sees it. The headers hold the contracts.

from libc.stdint cimport int64_t, uint64_t

cdef extern from "base/status.h" nogil:
    ctypedef bint bool
    ctypedef enum nd_status:
        ND_OK, ND_VALUE_ERROR, ND_TYPE_ERROR, ND_INDEX_ERROR, ND_MEMORY_ERROR, ND_OS_ERROR, ND_EOF_ERROR
        ND_INTERRUPTED, ND_RAISED
    ctypedef struct nd_error:
        int os_code
        void *exception
        char message[640]
    nd_error *nd_last_error()

cdef extern from "base/dtype.h" nogil:
    ctypedef enum nd_dtype:
        ND_BOOL, ND_I8, ND_I16, ND_I32, ND_I64, ND_U8, ND_U16, ND_U32, ND_U64, ND_F32, ND_F64, ND_C64, ND_C128
        ND_F16, ND_BF16, ND_DTYPE_COUNT
    int64_t nd_itemsize(nd_dtype)
    bool nd_is_signed(nd_dtype)
    bool nd_is_unsigned(nd_dtype)
    bool nd_is_inexact(nd_dtype)
    bool nd_is_complex(nd_dtype)
    nd_dtype nd_working_dtype(nd_dtype)

cdef extern from "storage/storage.h" nogil:
    ctypedef enum nd_storage_kind:
        ND_POOLED, ND_SPILLED, ND_MAPPED_READ_ONLY, ND_MAPPED_SHARED, ND_MAPPED_PRIVATE, ND_BORROWED_SHARED
        ND_BORROWED_PRIVATE
    enum: ND_BLOCK_SIDE
    ctypedef struct nd_computation:
        int64_t cost
        bool blocky

cdef extern from "os/file.h" nogil:
    ctypedef struct nd_file:
        pass
    nd_status nd_file_open(nd_file *, int, bool, const char *)
    nd_status nd_file_name(nd_file *, uint64_t, uint64_t, const char *)
    void nd_file_close(nd_file *)

cdef extern from "geometry/layout.h" nogil:
    enum: ND_MAX_RANK
    ctypedef struct nd_storage:
        char *data
        int64_t size
        nd_storage_kind kind
        nd_computation computation
    ctypedef struct nd_array:
        char *data
        int64_t *shape
        int64_t *strides
        nd_storage *storage
        nd_dtype dtype
        int ndim
    ctypedef struct nd_span:
        char *begin
        char *end
    int64_t nd_checked_bytes(int, const int64_t *, int64_t)
    int64_t nd_size(const nd_array *)
    int64_t nd_broadcast_stride(const nd_array *, int, int)
    void nd_set_c_strides(nd_array *)
    void nd_set_strides_like(nd_array *, const nd_array **, int)
    bool nd_is_contiguous(const nd_array *, bool)
    bool nd_set_reshaped_strides(nd_array *, const nd_array *)
    nd_span nd_span_of(const nd_array *)
    bool nd_may_overlap_itself(const nd_array *)

cdef extern from "storage/overlap.h" nogil:
    bool nd_may_overlap(const nd_array *, const nd_array *)
    bool nd_same_elements(const nd_array *, const nd_array *)

cdef extern from "storage/lifetime.h" nogil:
    ctypedef enum nd_fill:
        ND_FILL_NONE, ND_FILL_ZEROS, ND_FILL_SPARSE
    void nd_storage_init()
    nd_status nd_storage_allocate(nd_storage **, int64_t, nd_fill)
    nd_status nd_storage_map_file(nd_storage **, int, nd_storage_kind, const char *)
    nd_storage *nd_storage_map_again(const nd_storage *)
    nd_status nd_storage_borrow(
        nd_storage **, nd_storage_kind, nd_span, const nd_file *, int64_t, void *, void (*)(void *) noexcept
    )
    void nd_storage_free(nd_storage *)
    nd_status nd_storage_flush(const nd_storage *)
    bool nd_on_disk(const nd_storage *)
    bool nd_is_computed(const nd_storage *)
    bool nd_is_blocky(const nd_storage *)
    bool nd_is_private(const nd_storage *)
    bool nd_is_borrowed(const nd_storage *)
    bool nd_storage_holds(const nd_storage *, nd_span)
    void nd_memory_set_limit(int64_t)
    int64_t nd_memory_limit()
    int64_t nd_memory_room()
    int64_t nd_memory_cached()
    void nd_memory_drop_cache()

cdef extern from "storage/spill.h" nogil:
    nd_status nd_spill_set_folder(const char *)

cdef extern from "storage/registry.h" nogil:
    nd_storage *nd_registry_find(nd_span)

cdef extern from "storage/residency.h" nogil:
    int64_t nd_residency_window()

cdef extern from "access/stream.h" nogil:
    ctypedef struct nd_tile:
        pass
    nd_tile nd_dense_tile(void *, int64_t, int64_t, nd_dtype)
    void nd_tile_convert(nd_tile, nd_tile)
    ctypedef struct nd_stream:
        pass
    ctypedef enum nd_access:
        ND_READ, ND_WRITE
    nd_status nd_touch(const nd_array *, nd_access)
    nd_status nd_export(const nd_array *)

cdef extern from "runtime/pool.h" nogil:
    ctypedef nd_status nd_task_fn(void *, int64_t) noexcept
    ctypedef int nd_watcher_fn(int64_t, int64_t, double) except -1
    enum: ND_MAX_THREADS
    nd_status nd_parallel(int64_t, nd_task_fn *, void *)
    void nd_pool_init(nd_watcher_fn *, unsigned long)
    void nd_pool_set_threads(int)
    int nd_pool_threads()

cdef extern from "kernels/kernels.h" nogil:
    ctypedef enum nd_rule:
        ND_RULE_SAME, ND_RULE_NUMERIC, ND_RULE_FLOATING, ND_RULE_DIVISION, ND_RULE_ROUNDING, ND_RULE_MAGNITUDE
        ND_RULE_COMPARISON, ND_RULE_FLOAT_TEST, ND_RULE_LOGICAL, ND_RULE_SELECTION
    ctypedef enum nd_op:
        ND_OP_abs, ND_OP_add, ND_OP_bitwise_and, ND_OP_bitwise_invert, ND_OP_bitwise_left_shift, ND_OP_bitwise_or
        ND_OP_bitwise_right_shift, ND_OP_bitwise_xor, ND_OP_compare_signs, ND_OP_divide, ND_OP_equal
        ND_OP_floor_divide, ND_OP_greater, ND_OP_greater_equal, ND_OP_less, ND_OP_less_equal, ND_OP_multiply
        ND_OP_negative, ND_OP_not_equal, ND_OP_positive, ND_OP_pow, ND_OP_remainder, ND_OP_square, ND_OP_subtract
        ND_OP_signbit, ND_OP_where
        ND_OP_simple_power, ND_OP_COUNT
    ctypedef struct nd_op_info:
        const char *name
        int operands
        nd_rule rule
        int cost
        const char *borrowed
    const nd_op_info *nd_ops
    ctypedef enum nd_reduction:
        ND_SUM, ND_NANSUM, ND_NANMEAN, ND_PROD, ND_MIN, ND_MAX, ND_NANMIN, ND_NANMAX, ND_ARGMIN, ND_ARGMAX, ND_VARIANCE
        ND_NANVARIANCE, ND_SQUARES
    ctypedef void nd_map_fn(void *, const void **, int64_t, const void *) noexcept
    ctypedef struct nd_finish:
        double correction
        bool average
        bool root
    ctypedef struct nd_reducer:
        pass
    ctypedef struct nd_kernel_table:
        const char *name
        nd_map_fn ***map
        const nd_reducer ***reduce
    const nd_kernel_table *nd_kernels
    nd_status nd_kernels_init()
    const nd_kernel_table *nd_supported_kernels(int)

cdef extern from "elementwise/map.h" nogil:
    enum: ND_MAX_INPUTS
    ctypedef struct nd_map_kernel:
        nd_map_fn *loop
        const void *context
        int inputs
        int cost
        nd_dtype out_dtype
        nd_dtype in_dtypes[ND_MAX_INPUTS]
    nd_status nd_map(const nd_map_kernel *, const nd_array *, const nd_array **)
    nd_status nd_copy(const nd_array *, const nd_array *)
    nd_status nd_copy_sparse(const nd_array *, const nd_array *)
    nd_status nd_swap_bytes(const nd_array *, const nd_array *)

cdef extern from "reduce/reduce.h" nogil:
    ctypedef struct nd_reduce_request:
        nd_reduction kind
        nd_dtype dtype
        uint64_t axes
        const nd_array *parameter
        nd_finish finish
    nd_status nd_reduce(const nd_reduce_request *, const nd_array *, const nd_array *)
    nd_status nd_scan(nd_reduction, nd_dtype, int, const nd_array *, const nd_array *)
    enum: ND_LONGEST_PLACED_ROW, ND_LONGEST_SOFTMAX
    nd_status nd_softmax(const nd_array *, const nd_array *, bint)
    nd_status nd_reduce_at(nd_reduction, nd_dtype, const nd_array *, const nd_array *, const nd_array *)
    nd_status nd_reduce_segments(nd_reduction, nd_dtype, const nd_array *, const nd_array *, const nd_array *)

cdef extern from "runtime/blas.h" nogil:
    const char *ND_BLAS_PREFIX
    const char *ND_BLAS_SUFFIX
    nd_status nd_blas_open(const char *)
    const char *nd_blas_description()

cdef extern from "product/product.h" nogil:
    ctypedef struct nd_product:
        const nd_array *out
        const nd_array *a
        const nd_array *b
        nd_dtype dtype
        double alpha[2]
        bool accumulate
        bool conjugate_a
    nd_status nd_multiply(const nd_product *)

cdef extern from "product/planner.h" nogil:
    ctypedef struct nd_product_cut:
        const char *engine
        int64_t rows, cols, tile_rows, tile_cols, chunks, slots, items_per_task
        bool triangular
    nd_product_cut nd_describe_cut(const nd_product *)
    void nd_prefer_blas(bool)

cdef extern from "lazy/source.h" nogil:
    ctypedef struct nd_patch:
        pass
    ctypedef struct nd_source:
        nd_storage storage
        int64_t cell[ND_MAX_RANK]
        int64_t operand_count
        const nd_array *operands
        nd_stream *streams
    ctypedef nd_status nd_fill_fn(nd_source *, const nd_patch *, nd_tile) noexcept
    nd_status nd_source_init(nd_source *, nd_array *, nd_fill_fn *)

cdef extern from "lazy/expression.h" nogil:
    ctypedef enum nd_step_kind:
        ND_STEP_READ, ND_STEP_APPLY, ND_STEP_CAST, ND_STEP_IMAGINARY_PART, ND_STEP_CHECK_EXPONENTS
    ctypedef struct nd_step:
        nd_step_kind kind
        nd_dtype dtype
        nd_map_fn *loop
        const void *context
        int64_t inputs[ND_MAX_INPUTS]
        int64_t buffer
    ctypedef struct nd_expression:
        nd_source source
        const nd_step *steps
        int64_t step_count, buffer_count, widest_item
    nd_fill_fn nd_fill_expression

cdef extern from "lazy/product.h" nogil:
    ctypedef struct nd_lazy_product:
        nd_source source
        nd_dtype working
    nd_fill_fn nd_fill_product

cdef extern from "lazy/foreign.h" nogil:
    ctypedef struct nd_foreign:
        nd_source source
        nd_status (*fetch)(void *, int64_t) noexcept
        void *context
        const nd_array **cells
    void nd_foreign_init(nd_foreign *)
    void nd_foreign_place(nd_foreign *, int64_t, const nd_array *)
    nd_fill_fn nd_fill_foreign

cdef extern from "select/gather.h" nogil:
    enum: ND_MAX_INDICES
    ctypedef struct nd_index:
        const nd_array *array
        int axis
    ctypedef struct nd_selection:
        const nd_array *indexed
        const nd_array *origin
        nd_index indices[ND_MAX_INDICES]
        int count
    nd_status nd_gather(const nd_array *, const nd_selection *)
    nd_status nd_scatter(const nd_selection *, const nd_array *)

cdef extern from "select/compress.h" nogil:
    ctypedef struct nd_mask:
        int64_t total
    nd_status nd_mask_open(nd_mask *, const nd_array *)
    void nd_mask_close(nd_mask *)
    nd_status nd_compress(const nd_mask *, const nd_array *, const nd_array *)

cdef extern from "sort/line.h" nogil:
    nd_dtype nd_key_dtype(nd_dtype)

cdef extern from "sort/sort.h" nogil:
    nd_status nd_sort(const nd_array *, const nd_array *, bool)
    nd_status nd_argsort(const nd_array *, const nd_array *, bool)
    nd_status nd_top_k(const nd_array *, const nd_array *, const nd_array *, bool)
    int64_t nd_top_k_segments(const nd_array *, int64_t)

cdef extern from "sort/search.h" nogil:
    nd_status nd_search_sorted(const nd_array *, const nd_array *, const nd_array *, nd_dtype, bool)

cdef extern from "sort/tally.h" nogil:
    nd_status nd_tally(const nd_array *, const nd_array *, const nd_array *, const nd_array *)

cdef extern from "kernels/fourier/columns.h":
    int ND_LARGEST_RADIX

cdef extern from "fourier/lines.h" nogil:
    ctypedef struct nd_fourier:
        int64_t points
        bool inverse
        double scale
        int64_t circle
    nd_status nd_transform_lines(const nd_array *, const nd_array *, const nd_fourier *, bool *)

cdef extern from "elementwise/fill.h" nogil:
    nd_status nd_fill_real_ramp(const nd_array *, double, double)
    nd_status nd_fill_integer_ramp(const nd_array *, uint64_t, uint64_t)
    nd_status nd_fill_from_file(const nd_array *, int, int64_t, bool)

cdef extern from "elementwise/random.h" nogil:
    ctypedef struct nd_bit_source:
        pass
    nd_status nd_random_uniform(const nd_array *, nd_bit_source)
    nd_status nd_random_normal(const nd_array *, nd_bit_source)
    nd_status nd_random_integers(const nd_array *, nd_bit_source, const nd_array *, const nd_array *)

cdef extern from "binding/numpy_adapter.h":
    ctypedef struct nd_numpy_loop:
        void *function
    int nd_numpy_init() except -1
    bool nd_numpy_is_array(object)
    void nd_numpy_describe(object, nd_array *, bool *)
    bool nd_numpy_find_loop(object, nd_dtype, nd_dtype, nd_numpy_loop *)
    nd_map_fn nd_numpy_run_loop
    int nd_numpy_bit_source(object, nd_bit_source *) except -1
