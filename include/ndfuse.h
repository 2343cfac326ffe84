/* The C interface of ndfuse. Each function does what its C++ namesake does; the manual has more.
 * This header has the core. <ndfuse_full.h> adds every other function of the library.
 *
 * - A function returns NDF_OK or an error status, and writes its results through its last
 *   parameters. A call that fails changes nothing, and sets its handle results to null.
 * - The caller frees each handle that it is given. Handles may be freed in any order.
 * - A null pointer is NDF_ERROR_NULL, except for options, for a list of no items, and where noted.
 * - A struct starts with its size, which the caller sets. In options, a field of 0 is the default.
 * - Text is UTF-8. Text that a call returns is valid until this thread's next call that returns
 *   text. The caller does not free it.
 * - Strides are in elements. A device is "cpu", "cuda" or "cuda:N".
 */
#ifndef NDFUSE_H
#define NDFUSE_H

/* NOLINTBEGIN(modernize-*, performance-enum-size, readability-identifier-naming): this is C */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/** The most axes that an array can have. */
#define NDF_MAX_RANK 32

/** A handle to an n-dimensional array, or to a plain number. Free it with ndf_array_free. */
typedef struct ndf_array ndf_array;
/** Keeps the address from ndf_borrow valid. Free it with ndf_loan_free. */
typedef struct ndf_loan ndf_loan;
/** A handle to a sparse matrix. Free it with ndf_sparse_free. */
typedef struct ndf_sparse ndf_sparse;
/** A handle to the factors of a dense or sparse matrix. Free it with ndf_factors_free. */
typedef struct ndf_factors ndf_factors;
/** A handle to a list of named arrays. Free it with ndf_archive_free. */
typedef struct ndf_archive ndf_archive;
/** A handle to a memory budget, a thread cap and settings. Free it with ndf_context_free. */
typedef struct ndf_context ndf_context;
/** Options for CUDA's compiler and linker. Free them with ndf_cuda_jit_options_free. */
typedef struct ndf_cuda_jit_options ndf_cuda_jit_options;
/** A list of CUDA code to link into one cubin. Free it with ndf_cuda_linker_free. */
typedef struct ndf_cuda_linker ndf_cuda_linker;
/** A handle to CUDA code that is loaded on one GPU. Free it with ndf_cuda_module_free. */
typedef struct ndf_cuda_module ndf_cuda_module;
/** A handle to a kernel, which keeps its module loaded. Free it with ndf_cuda_kernel_free. */
typedef struct ndf_cuda_kernel ndf_cuda_kernel;
struct DLManagedTensorVersioned;

/** Frees an array handle. The elements live on while another handle needs them. Null is allowed. */
void ndf_array_free(ndf_array* x);
/** Ends a loan, after which the address from ndf_borrow must not be used. Null is allowed. */
void ndf_loan_free(ndf_loan* loan);
/** Frees a handle to a sparse matrix. Null is allowed. */
void ndf_sparse_free(ndf_sparse* x);
/** Frees a handle to factors. Null is allowed. */
void ndf_factors_free(ndf_factors* factors);
/** Frees an archive. Arrays that were taken from it stay valid. Null is allowed. */
void ndf_archive_free(ndf_archive* archive);
/** Frees a context handle. Arrays that were made in the context stay valid. Null is allowed. */
void ndf_context_free(ndf_context* context);
/** Frees a set of JIT options. Null is allowed. */
void ndf_cuda_jit_options_free(ndf_cuda_jit_options* options);
/** Frees a linker. Null is allowed. */
void ndf_cuda_linker_free(ndf_cuda_linker* linker);
/** Frees a module handle. Its kernels stay valid. Null is allowed. */
void ndf_cuda_module_free(ndf_cuda_module* module);
/** Frees a kernel handle. Null is allowed. */
void ndf_cuda_kernel_free(ndf_cuda_kernel* kernel);

/** Returns the library's version, such as "0.1.0". The text stays valid. */
const char* ndf_version(void);

/* ---- Errors ---- */

/** The outcome of a call: NDF_OK, or an NDF_ERROR_ constant. */
typedef int32_t ndf_status;
enum {
  /** The call succeeded. */
  NDF_OK = 0,
  /** A required pointer is null. */
  NDF_ERROR_NULL = 1,
  /** An argument is invalid in a way that no other status covers, such as a read-only
   * destination. */
  NDF_ERROR_ARGUMENT = 2,
  /** Shapes do not fit together, or a rank or size is over the limit. */
  NDF_ERROR_SHAPE = 3,
  /** The function does not take an operand's dtype. */
  NDF_ERROR_DTYPE = 4,
  /** A number does not fit the dtype that it must take. */
  NDF_ERROR_RANGE = 5,
  /** An index is out of range, or a name is not found. */
  NDF_ERROR_INDEXING = 6,
  /** An axis is out of range or repeated. */
  NDF_ERROR_AXIS = 7,
  /** A matrix is singular, not positive definite or not finite, or an iteration did not
   * converge. */
  NDF_ERROR_LINALG = 8,
  /** A device or an optional library is missing or has failed, or operands are on different
   * devices. */
  NDF_ERROR_DEVICE = 9,
  /** CUDA code did not compile or link. */
  NDF_ERROR_COMPILE = 10,
  /** A memory limit, or the system, refused an allocation. */
  NDF_ERROR_MEMORY_LIMIT = 11,
  /** ndf_context_cancel stopped the call. */
  NDF_ERROR_CANCELLED = 12,
  /** An op created a NaN or an infinity while NDF_STOP_AT_NON_FINITE was on. */
  NDF_ERROR_NON_FINITE = 13,
  /** A file is damaged, ambiguous or of an unknown format. */
  NDF_ERROR_FORMAT = 14,
  /** The system could not open, read or write a file. */
  NDF_ERROR_FILE = 15,
  /** An unexpected failure that has no other status. */
  NDF_ERROR_INTERNAL = 16,
  /** A gradient was taken through a step that has none. */
  NDF_ERROR_GRADIENT = 17
};

/** Returns the name of the status's constant, such as "NDF_OK", or "unknown status". */
const char* ndf_status_string(ndf_status status);
/** Returns the message of this thread's last failure, or "". It is valid until the next failure. */
const char* ndf_last_error(void);

/** The details of a failure. A field that does not apply to it is -1. */
typedef struct ndf_error_info {
  /** The caller sets this to `sizeof(ndf_error_info)`. */
  size_t struct_size;
  /** The status that the failed call returned. */
  ndf_status status;
  /** For NDF_ERROR_FILE, the system's `errno`. */
  int32_t error_number;
  /** For NDF_ERROR_LINALG, `batch_index` is the failing matrix of the batch, and `pivot` the column
   * at fault. Both count from 0. */
  int64_t batch_index, pivot;
  /** For NDF_ERROR_MEMORY_LIMIT, the bytes that were `requested`, already `in_use`, and `allowed`.
   * `allowed` is -1 if it was the system that refused. */
  int64_t requested, in_use, allowed;
} ndf_error_info;
/** Fills `info` with the details of this thread's last failure. */
ndf_status ndf_last_error_info(ndf_error_info* info);

/** A function that a failing call runs on its own thread. It runs last, so it may `longjmp`. */
typedef void (*ndf_error_callback)(ndf_status status, const char* message, void* user);
/** Sets the process's one error callback, which receives `user`. A null callback removes it. */
ndf_status ndf_set_error_callback(ndf_error_callback callback, void* user);

/* ---- Arrays ---- */

/** The type of an array's elements: NDF_BOOL to NDF_COMPLEX128. */
typedef int32_t ndf_dtype;
enum {
  NDF_BOOL = 1,
  NDF_INT8 = 2,
  NDF_INT16 = 3,
  NDF_INT32 = 4,
  NDF_INT64 = 5,
  NDF_UINT8 = 6,
  NDF_UINT16 = 7,
  NDF_UINT32 = 8,
  NDF_UINT64 = 9,
  NDF_FLOAT16 = 10,
  NDF_BFLOAT16 = 11,
  NDF_FLOAT32 = 12,
  NDF_FLOAT64 = 13,
  NDF_COMPLEX64 = 14,
  NDF_COMPLEX128 = 15
};

/** The layout of an array in memory: NDF_ORDER_C keeps rows contiguous, and NDF_ORDER_F columns. */
typedef int32_t ndf_order;
enum { NDF_ORDER_C = 1, NDF_ORDER_F = 2 };

/** Makes a plain bool, true if `value` is nonzero. As an operand it is weak: it takes the dtype of
 * an array of its kind or higher. Elsewhere it acts as a read-only array of rank 0. */
ndf_status ndf_scalar_bool(int32_t value, ndf_array** out);
/** Makes a plain integer. As an operand it is weak, so an int8 array plus 1 stays int8. Elsewhere
 * it acts as a read-only array of rank 0. */
ndf_status ndf_scalar_int(int64_t value, ndf_array** out);
/** Makes a plain integer of up to 2^64 - 1. As an operand it is weak: it takes the dtype of an
 * array of its kind or higher. Elsewhere it acts as a read-only array of rank 0. */
ndf_status ndf_scalar_uint(uint64_t value, ndf_array** out);
/** Makes a plain real number. As an operand it is weak, so a float32 array times 0.5 stays float32.
 * Elsewhere it acts as a read-only array of rank 0. */
ndf_status ndf_scalar_real(double value, ndf_array** out);
/** Makes a plain complex number. As an operand it is weak: it takes the dtype of an array of its
 * kind or higher. Elsewhere it acts as a read-only array of rank 0. */
ndf_status ndf_scalar_complex(double real, double imag, ndf_array** out);

/** Options of the functions that make an array. */
typedef struct ndf_create_options {
  /** The caller sets this to `sizeof(ndf_create_options)`. */
  size_t struct_size;
  /** The device of the result. The default is that of the array being copied, or else the
   * context's. */
  const char* device;
  /** The dtype of the result. The default follows the input values, or is float64 if there are
   * none. */
  ndf_dtype dtype;
  /** The layout in memory. The default is that of the array being copied, or else C order. */
  ndf_order order;
} ndf_create_options;

/** Makes an array with the `ndim` lengths in `shape`, whose values are unspecified. */
ndf_status ndf_empty(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                     ndf_array** out);
/** Makes an array of zeros with the `ndim` lengths in `shape`. */
ndf_status ndf_zeros(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                     ndf_array** out);
/** Makes an array of ones with the `ndim` lengths in `shape`. */
ndf_status ndf_ones(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                    ndf_array** out);
/** Makes an array filled with `fill_value`, which is a plain number or an array of one element. */
ndf_status ndf_full(const int64_t* shape, int32_t ndim, const ndf_array* fill_value,
                    const ndf_create_options* options, ndf_array** out);
/** Makes the vector `start`, `start + step`, ... up to but not including `stop`. Each is a plain
 * number or an array of one element. A step of 0 is NDF_ERROR_ARGUMENT. */
ndf_status ndf_arange(const ndf_array* start, const ndf_array* stop, const ndf_array* step,
                      const ndf_create_options* options, ndf_array** out);
/** Makes a vector of `num` evenly spaced values from `start` to `stop`, both included. */
ndf_status ndf_linspace(const ndf_array* start, const ndf_array* stop, int64_t num,
                        const ndf_create_options* options, ndf_array** out);
/** Makes a matrix with ones on diagonal `k`: 0 is the main one, and a positive `k` is above it. */
ndf_status ndf_eye(int64_t n_rows, int64_t n_cols, int64_t k, const ndf_create_options* options,
                   ndf_array** out);
/** Makes another handle to the elements of `x`, or a copy if the options ask for another dtype,
 * device or order. A plain number becomes a writable array of rank 0. */
ndf_status ndf_asarray(const ndf_array* x, const ndf_create_options* options, ndf_array** out);
/** Makes a writable copy of `x`, converted as the options ask. */
ndf_status ndf_copy(const ndf_array* x, const ndf_create_options* options, ndf_array** out);

/** Makes an array by copying elements of `dtype`, in C order, from host memory. It is
 * NDF_ERROR_SHAPE unless `nbytes` is exactly their size. */
ndf_status ndf_from_host(const void* data, size_t nbytes, ndf_dtype dtype, const int64_t* shape,
                         int32_t ndim, const ndf_create_options* options, ndf_array** out);
/** Copies the elements of `x` to host memory, in C order and cast to `dtype`. It is NDF_ERROR_SHAPE
 * unless `nbytes` is exactly their size, and NDF_ERROR_RANGE if an integer `dtype` cannot hold an
 * element. */
ndf_status ndf_to_host(const ndf_array* x, ndf_dtype dtype, void* data, size_t nbytes);

/** Options of ndf_wrap. */
typedef struct ndf_wrap_options {
  /** The caller sets this to `sizeof(ndf_wrap_options)`. */
  size_t struct_size;
  /** The stride of each axis, in elements. Null means C order. */
  const int64_t* strides;
  /** The device that holds the memory. Null means the CPU. */
  const char* device;
  /** Called once, on any thread, when no array needs the memory. It is not called if ndf_wrap
   * fails. If it is null, the memory must outlive the arrays. */
  void (*release)(void* user);
  /** The argument for `release`. */
  void* user;
  /** If nonzero, writes through the array are NDF_ERROR_ARGUMENT. */
  int64_t read_only;
} ndf_wrap_options;
/** Makes an array over the caller's memory, without copying. `data` points at the first element,
 * and is NDF_ERROR_ARGUMENT if it is misaligned. */
ndf_status ndf_wrap(void* data, ndf_dtype dtype, const int64_t* shape, int32_t ndim,
                    const ndf_wrap_options* options, ndf_array** out);
/** Computes `x` and gives the address of its first element, which is valid until `loan` is freed.
 * The caller may write there only if `writes` is nonzero, which for a read-only array is
 * NDF_ERROR_ARGUMENT. */
ndf_status ndf_borrow(const ndf_array* x, int32_t writes, void** data, ndf_loan** loan);

/** Makes a DLPack tensor that shares the memory of `x`. The consumer must call its deleter. On a
 * GPU, the consumer's `stream` waits for the array's work, unless it is NDF_NO_STREAM. On the CPU,
 * `stream` is ignored. */
ndf_status ndf_to_dlpack(const ndf_array* x, uintptr_t stream,
                         struct DLManagedTensorVersioned** out);
/** Makes an array that shares the tensor's memory. If the call succeeds, the array owns the tensor.
 * For a tensor on a GPU, it first waits for the device. */
ndf_status ndf_from_dlpack(struct DLManagedTensorVersioned* tensor, ndf_array** out);

/** The properties of an array, as ndf_array_describe gives them. */
typedef struct ndf_array_info {
  /** The caller sets this to `sizeof(ndf_array_info)`. */
  size_t struct_size;
  /** The type of the elements. */
  ndf_dtype dtype;
  /** The number of axes. */
  int32_t ndim;
  /** The number of elements. */
  int64_t size;
  /** The number of elements times the size of one, in bytes. */
  int64_t nbytes;
  /** The length of each of the `ndim` axes. */
  int64_t shape[NDF_MAX_RANK];
  /** The stride of each of the `ndim` axes, in elements. */
  int64_t strides[NDF_MAX_RANK];
  /** The device that holds the elements: "cpu" or "cuda:N". */
  char device[16];
  /** `is_read_only` is 1 if the array cannot be written, and `is_pending` is 1 if its values have
   * yet to be computed. */
  int32_t is_read_only, is_pending;
} ndf_array_info;
/** Fills `info` with the properties of `x`, without computing its values. */
ndf_status ndf_array_describe(const ndf_array* x, ndf_array_info* info);
/** Gives the values of `x` as NumPy prints them, such as "[1. 2.]". */
ndf_status ndf_to_string(const ndf_array* x, const char** text);
/** Gives a description, for people, of the passes that would compute `x`. It computes nothing. */
ndf_status ndf_explain(const ndf_array* x, const char** text);
/** Computes `count` pending arrays now, sharing passes among them, and waits for their devices. */
ndf_status ndf_eval(const ndf_array* const* arrays, int32_t count);
/** Begins a scope in which this thread's ops on wrapped or borrowed memory stay pending and fuse.
 * The caller must not write that memory until the matching ndf_deferred_exit. */
ndf_status ndf_deferred_enter(void);
/** Ends this thread's innermost deferred scope, or is NDF_ERROR_ARGUMENT if there is none. Ending
 * the outermost computes the results that still read wrapped or borrowed memory. */
ndf_status ndf_deferred_exit(void);
/** Begins a part of the program that the profiler shows under `name`. */
ndf_status ndf_profile_scope_enter(const char* name);
/** Ends this thread's innermost profile scope, or is NDF_ERROR_ARGUMENT if there is none. */
ndf_status ndf_profile_scope_exit(void);

/* ---- Views and writes ---- */

/** The kind of one entry of an index: an NDF_KEY_ constant. */
typedef int32_t ndf_key_kind;
enum {
  /** Python's `start:stop:step`. */
  NDF_KEY_SLICE = 0,
  /** One position, which drops the axis. */
  NDF_KEY_POSITION = 1,
  /** A new axis of length 1. */
  NDF_KEY_NEWAXIS = 2,
  /** All the axes that the other entries leave. */
  NDF_KEY_ELLIPSIS = 3,
  /** A bool mask or an array of integer positions. */
  NDF_KEY_ARRAY = 4
};
/** One entry of an index, as in NumPy. With only `struct_size` set, it selects the whole axis. */
typedef struct ndf_key {
  /** The caller sets this to `sizeof(ndf_key)`. */
  size_t struct_size;
  /** The kind of entry, which says which of the other fields are read. */
  ndf_key_kind kind;
  /** For a slice, nonzero if `start`, or `stop`, is given. Otherwise that end is open. */
  int16_t has_start, has_stop;
  /** For a slice, Python's `start:stop:step`. A `step` of 0 means 1. */
  int64_t start, stop, step;
  /** For NDF_KEY_POSITION, the position. A negative one counts from the end. */
  int64_t position;
  /** For NDF_KEY_ARRAY, the bool mask or the integer positions. */
  const ndf_array* array;
} ndf_key;

/** Gives NumPy's `x[keys]`: a view, or a copy if any key is an array. An index out of range is
 * NDF_ERROR_INDEXING. */
ndf_status ndf_get_at(const ndf_array* x, const ndf_key* keys, int32_t count, ndf_array** out);
/** Writes `value` as NumPy's `x[keys] = value` does. If an element is selected twice, the last
 * write wins. An index out of range is NDF_ERROR_INDEXING. */
ndf_status ndf_set_at(const ndf_array* x, const ndf_key* keys, int32_t count,
                      const ndf_array* value);
/** Adds `value` to `x[keys]`, once for each time that an element is selected. An index out of range
 * is NDF_ERROR_INDEXING. */
ndf_status ndf_add_at(const ndf_array* x, const ndf_key* keys, int32_t count,
                      const ndf_array* value);
/** Writes `value` into `x`, broadcast to its shape and cast to its dtype. A read-only `x` is
 * NDF_ERROR_ARGUMENT. */
ndf_status ndf_assign(const ndf_array* x, const ndf_array* value);

/** Gives the elements of `x`, read in C order, in a new shape: a view if possible, and otherwise a
 * copy. One length may be -1, and is then inferred. */
ndf_status ndf_reshape(const ndf_array* x, const int64_t* shape, int32_t ndim, ndf_array** out);
/** Gives a read-only view that repeats `x` to fill `shape`. */
ndf_status ndf_broadcast_to(const ndf_array* x, const int64_t* shape, int32_t ndim,
                            ndf_array** out);
/** Gives a view whose axis `i` is axis `axes[i]` of `x`. `axes` must name each axis once. */
ndf_status ndf_permute_dims(const ndf_array* x, const int64_t* axes, int32_t count,
                            ndf_array** out);
/** Gives a view with new axes of length 1, at the positions `axes` of the result. */
ndf_status ndf_expand_dims(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out);
/** Gives a view without `axes`, which must have length 1. Null `axes` with a `count` of 0 drops
 * every axis of length 1. */
ndf_status ndf_squeeze(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out);
/** Gives a view with the elements reversed along `axes`. Null `axes` with a `count` of 0 means all
 * axes. */
ndf_status ndf_flip(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out);
/** Gives a view with the last two axes swapped. A rank below 2 is NDF_ERROR_SHAPE. */
ndf_status ndf_matrix_transpose(const ndf_array* x, ndf_array** out);
/** Makes an array that joins `count` arrays along an existing axis. Their other axes must match. */
ndf_status ndf_concat(const ndf_array* const* arrays, int32_t count, int64_t axis, ndf_array** out);
/** Makes an array that joins `count` arrays of one shape along a new axis. */
ndf_status ndf_stack(const ndf_array* const* arrays, int32_t count, int64_t axis, ndf_array** out);

/* ---- Elementwise ops and reductions ---- */

/** An elementwise op: NDF_OP_ followed by the name of a function in ndfuse/elementwise.hpp, such as
 * NDF_OP_add or NDF_OP_exp. New ops are added at the end, so the numbers never change. */
typedef int32_t ndf_op;
enum {
  NDF_OP_where = 0,
#define NDFUSE_UNARY(name, ...) NDF_OP_##name,
#define NDFUSE_BINARY(name, ...) NDF_OP_##name,
#define NDFUSE_IN(space, arity, name, ...) NDF_OP_##name,
#include "ndfuse/op_table.inc"
};

/** The description of an elementwise op, as ndf_op_describe gives it. */
typedef struct ndf_op_info {
  /** The caller sets this to `sizeof(ndf_op_info)`. */
  size_t struct_size;
  /** The op's name, such as "exp". The text is valid while the library is loaded. */
  const char* name;
  /** One line that says what the op computes. The text is valid while the library is loaded. */
  const char* summary;
  /** `arity` is the number of operands. `max_ulp` is the largest error for real floats, in units in
   * the last place, where 0 means exact or correctly rounded. */
  int32_t arity, max_ulp;
} ndf_op_info;
/** Gives the number of ops in the loaded library. They are numbered from 0. */
ndf_status ndf_op_count(int32_t* count);
/** Fills `info` with the description of `op`. An unknown op is NDF_ERROR_ARGUMENT. */
ndf_status ndf_op_describe(ndf_op op, ndf_op_info* info);

/** Applies `op` to `count` operands, with NumPy's broadcasting and type promotion, and makes a new
 * array. The wrong number of operands is NDF_ERROR_ARGUMENT. */
ndf_status ndf_apply(ndf_op op, const ndf_array* const* operands, int32_t count, ndf_array** out);
/** Makes the array `op(x)`, for an op of one operand. */
ndf_status ndf_unary(ndf_op op, const ndf_array* x, ndf_array** out);
/** Makes the array `op(x1, x2)`, for an op of two operands, which are broadcast and promoted. */
ndf_status ndf_binary(ndf_op op, const ndf_array* x1, const ndf_array* x2, ndf_array** out);
/** Writes `op(x, operand)` to `x`, in place. A result of a higher kind than `x`, such as floats for
 * an integer array, is NDF_ERROR_DTYPE. */
ndf_status ndf_update(ndf_op op, const ndf_array* x, const ndf_array* operand);
/** Makes a copy of `x` cast to `dtype`. Integers wrap, and floats saturate into integers, with NaN
 * giving 0. A cast from complex to real is NDF_ERROR_DTYPE. */
ndf_status ndf_astype(const ndf_array* x, ndf_dtype dtype, ndf_array** out);

/** A reduction for ndf_reduce, from NDF_SUM to NDF_ARGMAX. Each acts as NumPy's of that name. */
typedef int32_t ndf_reduction;
enum {
  NDF_SUM = 1,
  NDF_PROD = 2,
  NDF_MIN = 3,
  NDF_MAX = 4,
  NDF_MEAN = 5,
  NDF_VAR = 6,
  NDF_STD = 7,
  NDF_ANY = 8,
  NDF_ALL = 9,
  NDF_COUNT_NONZERO = 10,
  NDF_ARGMIN = 11,
  NDF_ARGMAX = 12
};
/** Options of ndf_reduce. */
typedef struct ndf_reduce_options {
  /** The caller sets this to `sizeof(ndf_reduce_options)`. */
  size_t struct_size;
  /** The axes to reduce, or null for all. NDF_ARGMIN and NDF_ARGMAX take at most one. */
  const int64_t* axes;
  /** The number of `axes`. */
  int32_t axis_count;
  /** If nonzero, the reduced axes stay in the result with length 1. */
  int32_t keepdims;
  /** For NDF_VAR and NDF_STD only: the divisor is the element count minus this. */
  double correction;
  /** For NDF_SUM and NDF_PROD only: the `ndf_dtype` of the result, to which elements are cast
   * first. */
  int64_t dtype;
} ndf_reduce_options;
/** Reduces `x` over the axes in the options, by default all, and makes a new array. An option that
 * the reduction does not take is NDF_ERROR_ARGUMENT. */
ndf_status ndf_reduce(ndf_reduction reduction, const ndf_array* x,
                      const ndf_reduce_options* options, ndf_array** out);

/* ---- Dense linear algebra ---- */

/** Makes the matrix product over the last two axes, as NumPy's `x1 @ x2` does. */
ndf_status ndf_matmul(const ndf_array* x1, const ndf_array* x2, ndf_array** out);
/** Makes the Einstein summation of `count` operands, with NumPy's subscripts, such as
 * "ij,jk->ik". */
ndf_status ndf_einsum(const char* subscripts, const ndf_array* const* operands, int32_t count,
                      ndf_array** out);
/** Solves `a @ out = b` for a square `a`. `b` is a vector if it has one axis, and otherwise a stack
 * of matrices. A matrix that is singular or not finite is NDF_ERROR_LINALG. */
ndf_status ndf_linalg_solve(const ndf_array* a, const ndf_array* b, ndf_array** out);
/** Solves `a @ out = b`, reading the lower triangle of `a` if `lower` is nonzero, and otherwise the
 * upper. If `unit_diagonal` is nonzero, the diagonal is taken to be ones. A zero on the diagonal
 * is NDF_ERROR_LINALG. */
ndf_status ndf_linalg_solve_triangular(const ndf_array* a, const ndf_array* b, int32_t lower,
                                       int32_t unit_diagonal, ndf_array** out);
/** Makes the inverse of each square matrix. A matrix that is singular or not finite is
 * NDF_ERROR_LINALG. */
ndf_status ndf_linalg_inv(const ndf_array* x, ndf_array** out);
/** Makes the determinant of each square matrix: 0 if it is singular, and NaN if it is not
 * finite. */
ndf_status ndf_linalg_det(const ndf_array* x, ndf_array** out);
/** Makes the sign of each matrix's determinant, and the logarithm of its absolute value. */
ndf_status ndf_linalg_slogdet(const ndf_array* x, ndf_array** sign, ndf_array** logabsdet);
/** Makes the lower Cholesky factor from the lower triangle of `x`, or if `upper` is nonzero, the
 * upper from the upper. A matrix that is not positive definite is NDF_ERROR_LINALG. */
ndf_status ndf_linalg_cholesky(const ndf_array* x, int32_t upper, ndf_array** out);
/** Makes the QR factors of each m by n matrix. `q` is m by m if `complete` is nonzero, and
 * otherwise has `min(m, n)` columns. */
ndf_status ndf_linalg_qr(const ndf_array* x, int32_t complete, ndf_array** q, ndf_array** r);
/** Makes the ascending eigenvalues and the eigenvectors (as columns) of each Hermitian matrix,
 * reading only its lower triangle. */
ndf_status ndf_linalg_eigh(const ndf_array* x, ndf_array** eigenvalues, ndf_array** eigenvectors);
/** Makes the ascending eigenvalues of each Hermitian matrix, reading only its lower triangle. */
ndf_status ndf_linalg_eigvalsh(const ndf_array* x, ndf_array** out);
/** Makes the eigenvalues and eigenvectors (as columns) of each square matrix. They are always
 * complex, and in no particular order. */
ndf_status ndf_linalg_eig(const ndf_array* x, ndf_array** eigenvalues, ndf_array** eigenvectors);
/** Makes the eigenvalues of each square matrix, always complex and in no particular order. */
ndf_status ndf_linalg_eigvals(const ndf_array* x, ndf_array** out);
/** Makes the singular value decomposition `u @ diag(s) @ vh` of each matrix, with `s` descending.
 * `u` and `vh` are square if `full_matrices` is nonzero, and otherwise reduced. */
ndf_status ndf_linalg_svd(const ndf_array* x, int32_t full_matrices, ndf_array** u, ndf_array** s,
                          ndf_array** vh);
/** Makes the singular values of each matrix, in descending order. */
ndf_status ndf_linalg_svdvals(const ndf_array* x, ndf_array** out);
/** Makes the matrix exponential of each square matrix. */
ndf_status ndf_linalg_expm(const ndf_array* x, ndf_array** out);
/** Makes the least-squares solution of `a @ x = b`, each right-hand side's sum of squared
 * residuals, and the rank and singular values of `a`. With the columns scaled to similar norms,
 * singular values up to `rcond` times the largest count as 0. A negative `rcond` selects the
 * default. */
ndf_status ndf_linalg_lstsq(const ndf_array* a, const ndf_array* b, double rcond,
                            ndf_array** solution, ndf_array** residuals, ndf_array** rank,
                            ndf_array** singular_values);
/** Makes the pseudo-inverse of each matrix. Singular values up to `rtol` times the largest count as
 * 0. A negative `rtol` selects the default, `eps * max(m, n)`. */
ndf_status ndf_linalg_pinv(const ndf_array* x, double rtol, ndf_array** out);
/** Makes the rank of each matrix: the number of singular values above `rtol` times the largest. A
 * negative `rtol` selects the default, `eps * max(m, n)`. */
ndf_status ndf_linalg_matrix_rank(const ndf_array* x, double rtol, ndf_array** out);

/* ---- Sparse arrays ---- */

/** The format of a sparse matrix: compressed rows (NDF_CSR), compressed columns (NDF_CSC) or
 * coordinates (NDF_COO). */
typedef int32_t ndf_sparse_format;
enum { NDF_CSR = 1, NDF_CSC = 2, NDF_COO = 3 };

/** Makes a sparse matrix of the nonzero elements of the matrix `dense`. */
ndf_status ndf_sparse_from_dense(ndf_sparse_format format, const ndf_array* dense,
                                 ndf_sparse** out);
/** Makes a sparse matrix from copies of its values and two index vectors. `first` and `second` are
 * SciPy's `indices` and `indptr`, or for NDF_COO, the rows and the columns. Values at the same
 * position are summed. An index out of range is NDF_ERROR_INDEXING. */
ndf_status ndf_sparse_from_parts(ndf_sparse_format format, const ndf_array* data,
                                 const ndf_array* first, const ndf_array* second, int64_t n_rows,
                                 int64_t n_cols, ndf_sparse** out);
/** Gives the values and index vectors of `x`, without copying. `first` and `second` are `indices`
 * and `indptr`, or for NDF_COO, the rows and the columns; they are read-only. Writing to `data`
 * changes the matrix. */
ndf_status ndf_sparse_parts(const ndf_sparse* x, ndf_array** data, ndf_array** first,
                            ndf_array** second);

/** The properties of a sparse matrix, as ndf_sparse_describe gives them. */
typedef struct ndf_sparse_info {
  /** The caller sets this to `sizeof(ndf_sparse_info)`. */
  size_t struct_size;
  /** The storage format. */
  ndf_sparse_format format;
  /** The type of the values. */
  ndf_dtype dtype;
  /** The number of rows and the number of columns. */
  int64_t shape[2];
  /** The number of stored entries, stored zeros included. */
  int64_t nnz;
  /** The device that holds the matrix: "cpu" or "cuda:N". */
  char device[16];
} ndf_sparse_info;
/** Fills `info` with the properties of `x`. */
ndf_status ndf_sparse_describe(const ndf_sparse* x, ndf_sparse_info* info);
/** Makes a matrix with the stored positions of `x` and the values `data`, which it shares. It is
 * NDF_ERROR_SHAPE unless `data` is a vector with one value for each stored entry. */
ndf_status ndf_sparse_with_data(const ndf_sparse* x, const ndf_array* data, ndf_sparse** out);
/** Gives `x` in `format`. The result shares the values unless they have to be reordered. */
ndf_status ndf_sparse_asformat(const ndf_sparse* x, ndf_sparse_format format, ndf_sparse** out);
/** Gives another handle to `x` if it is on `device`, and otherwise a copy there. */
ndf_status ndf_sparse_to_device(const ndf_sparse* x, const char* device, ndf_sparse** out);
/** Gives the transpose, which shares the values. CSR becomes CSC, and CSC becomes CSR. */
ndf_status ndf_sparse_transpose(const ndf_sparse* x, ndf_sparse** out);
/** Makes a dense copy of `x`. */
ndf_status ndf_sparse_toarray(const ndf_sparse* x, ndf_array** out);
/** Makes the sum of two sparse matrices of one shape. It stores each position that either does. */
ndf_status ndf_sparse_add(const ndf_sparse* x1, const ndf_sparse* x2, ndf_sparse** out);
/** Makes the sparse matrix product of two sparse matrices. */
ndf_status ndf_sparse_matmul(const ndf_sparse* x1, const ndf_sparse* x2, ndf_sparse** out);
/** Makes the dense product of a sparse matrix and a dense vector or matrix. */
ndf_status ndf_sparse_matmul_dense(const ndf_sparse* x1, const ndf_array* x2, ndf_array** out);
/** Solves `a @ out = b` for a square sparse `a`, by Cholesky or LU. `b` is a vector or a matrix. A
 * matrix that is singular or not finite is NDF_ERROR_LINALG. */
ndf_status ndf_sparse_solve(const ndf_sparse* a, const ndf_array* b, ndf_array** out);
/** Makes the least-squares solution of `a @ x = b`, each right-hand side's sum of squared
 * residuals, and the rank of `a`. */
ndf_status ndf_sparse_lstsq(const ndf_sparse* a, const ndf_array* b, ndf_array** solution,
                            ndf_array** residuals, ndf_array** rank);

/** An iterative solver: NDF_CG for Hermitian positive definite matrices, or NDF_BICGSTAB or
 * NDF_GMRES for general ones. */
typedef int32_t ndf_iteration;
enum { NDF_CG = 1, NDF_BICGSTAB = 2, NDF_GMRES = 3 };
/** A preconditioner: NDF_JACOBI (the diagonal), NDF_ILU0 (incomplete LU with no fill), or 0 for
 * none. */
typedef int32_t ndf_preconditioner;
enum { NDF_JACOBI = 1, NDF_ILU0 = 2 };
/** Options of ndf_sparse_iterate. */
typedef struct ndf_iterative_options {
  /** The caller sets this to `sizeof(ndf_iterative_options)`. */
  size_t struct_size;
  /** The first guess. Null means zeros. */
  const ndf_array* x0;
  /** The solver has converged when `norm(b - a @ x) <= max(rtol * norm(b), atol)`. An `rtol` of 0
   * selects the default, 1e-5. With a negative `rtol`, only `atol` counts. */
  double rtol, atol;
  /** The most iterations. The default is 10 times the number of unknowns. */
  int64_t maxiter;
  /** The number of iterations after which GMRES restarts. The default is 20. */
  int32_t restart;
  /** The preconditioner to build from the matrix. The default is none. */
  ndf_preconditioner preconditioner;
} ndf_iterative_options;
/** The outcome of ndf_sparse_iterate. */
typedef struct ndf_iterative_info {
  /** The caller sets this to `sizeof(ndf_iterative_info)`. */
  size_t struct_size;
  /** The number of iterations taken. */
  int64_t iterations;
  /** The norm of `b - a @ solution`. */
  double residual;
  /** 1 if the residual meets the tolerance, and otherwise 0. */
  int64_t converged;
} ndf_iterative_info;
/** Solves `a @ solution = b` for a vector `b` by an iterative method. It returns NDF_OK even if the
 * method does not converge, so check `info->converged`. */
ndf_status ndf_sparse_iterate(ndf_iteration method, const ndf_sparse* a, const ndf_array* b,
                              const ndf_iterative_options* options, ndf_array** solution,
                              ndf_iterative_info* info);

/* ---- Factors, to solve with many times ---- */

/** A factorisation: NDF_LU, NDF_CHOLESKY, NDF_QR or NDF_LDL. Cholesky and LDL read only the lower
 * triangle of a Hermitian matrix. */
typedef int32_t ndf_factoring;
enum { NDF_LU = 1, NDF_CHOLESKY = 2, NDF_QR = 3, NDF_LDL = 4 };
/** Whether to solve with a matrix (NDF_NO_TRANS), its transpose (NDF_TRANS) or its conjugate
 * transpose (NDF_CONJ_TRANS). */
typedef int32_t ndf_transpose;
enum { NDF_NO_TRANS = 0, NDF_TRANS = 1, NDF_CONJ_TRANS = 2 };

/** Factors a dense matrix, or a stack of them. One that cannot be factored is NDF_ERROR_LINALG. */
ndf_status ndf_linalg_factorize(ndf_factoring method, const ndf_array* a, ndf_factors** out);
/** Factors a sparse matrix. A `method` of 0 chooses Cholesky or LU, and NDF_LDL is
 * NDF_ERROR_ARGUMENT. A matrix that cannot be factored is NDF_ERROR_LINALG. */
ndf_status ndf_sparse_factorize(ndf_factoring method, const ndf_sparse* a, ndf_factors** out);
/** Solves `op(a) @ out = b` for the factored matrix `a`, where `trans` chooses `op`. */
ndf_status ndf_factors_solve(const ndf_factors* factors, const ndf_array* b, ndf_transpose trans,
                             ndf_array** out);
/** Makes the sign of the factored matrix's determinant, and the logarithm of its absolute value. */
ndf_status ndf_factors_slogdet(const ndf_factors* factors, ndf_array** sign, ndf_array** logabsdet);
/** Makes a lower estimate of the factored matrix's condition number in the 1-norm. */
ndf_status ndf_factors_condition_estimate(const ndf_factors* factors, ndf_array** out);
/** Replaces sparse factors with those of `a`, which has new values at the same positions. Other
 * positions are NDF_ERROR_SHAPE, and dense factors are NDF_ERROR_ARGUMENT. */
ndf_status ndf_factors_refactor(ndf_factors* factors, const ndf_sparse* a);
/** Solves one system for each row of `data`, which holds new values for the factored sparse matrix.
 * `b` is one vector for all systems, or has the batch as its first axis. The factors stay
 * unchanged. Dense factors are NDF_ERROR_ARGUMENT. */
ndf_status ndf_factors_solve_batch(const ndf_factors* factors, const ndf_array* data,
                                   const ndf_array* b, ndf_transpose trans, ndf_array** out);

/* ---- Files ---- */

/** Options for loading and saving files. */
typedef struct ndf_file_options {
  /** The caller sets this to `sizeof(ndf_file_options)`. */
  size_t struct_size;
  /** The file's format, such as "npy". The default follows from the content or the extension. */
  const char* format;
  /** For loading: maps the file rather than read it. 'r' is read-only, '+' writes to the file, and
   * 'c' is copy-on-write, as NumPy's "r", "r+" and "c" are. */
  int32_t mmap_mode;
  /** For saving: if nonzero, the members of a .npz file are compressed. */
  int32_t deflate;
} ndf_file_options;

/** Loads a file's one dense array. A sparse matrix or named arrays are NDF_ERROR_FORMAT. */
ndf_status ndf_load(const char* path, const ndf_file_options* options, ndf_array** out);
/** Saves `x`. An existing file is replaced only once the new one is complete. */
ndf_status ndf_save(const char* path, const ndf_array* x, const ndf_file_options* options);
/** Loads a file's matrix as a sparse one. A dense matrix becomes NDF_COO. */
ndf_status ndf_sparse_load(const char* path, const ndf_file_options* options, ndf_sparse** out);
/** Saves a sparse matrix as .npz or Matrix Market. Any other format is NDF_ERROR_FORMAT. */
ndf_status ndf_sparse_save(const char* path, const ndf_sparse* x, const ndf_file_options* options);
/** Loads the named arrays of a file such as .npz or safetensors. Other contents are
 * NDF_ERROR_FORMAT. */
ndf_status ndf_archive_load(const char* path, const ndf_file_options* options, ndf_archive** out);
/** Saves named arrays as .npz or safetensors. Any other format is NDF_ERROR_FORMAT. */
ndf_status ndf_archive_save(const char* path, const ndf_archive* archive,
                            const ndf_file_options* options);
/** Makes an empty archive. */
ndf_status ndf_archive_new(ndf_archive** out);
/** Appends `x` under `name`, without copying. A name that is taken is NDF_ERROR_ARGUMENT. */
ndf_status ndf_archive_add(ndf_archive* archive, const char* name, const ndf_array* x);
/** Gives the `count` names of the arrays, in order. They are valid until this thread's next call
 * that returns text. */
ndf_status ndf_archive_names(const ndf_archive* archive, const char* const** names, int64_t* count);
/** Gives the array called `name`, without copying. An unknown name is NDF_ERROR_INDEXING, and a
 * member that could not be loaded is NDF_ERROR_FORMAT. */
ndf_status ndf_archive_at(const ndf_archive* archive, const char* name, ndf_array** out);

/** Options of ndf_read_csv. */
typedef struct ndf_csv_options {
  /** The caller sets this to `sizeof(ndf_csv_options)`. */
  size_t struct_size;
  /** The names of the `column_count` columns to read, or null to use `column_positions`. */
  const char* const* column_names;
  /** The positions, from 0, of the `column_count` columns to read. A negative one counts from the
   * end. */
  const int64_t* column_positions;
  /** The number of columns that are chosen. The default reads them all. */
  int32_t column_count;
  /** The dtype of the values. The default is float64. */
  ndf_dtype dtype;
  /** The ASCII characters between cells (`delimiter`) and before a fraction (`decimal`). By default
   * both are detected. */
  int32_t delimiter, decimal;
  /** The number of lines to skip at the start. */
  int32_t skiprows;
  /** 1 if a line names the columns, and -1 if none does. By default this is detected. */
  int32_t header;
  /** Cells to read as NaN, besides empty ones, NA and the like. */
  const char* const* na_values;
  /** The number of `na_values`. */
  int32_t na_value_count;
  /** The number of lines to skip at the end. */
  int32_t skipfooter;
  /** The file's text encoding, such as "cp1252"; by default UTF-8. Names are always returned in
   * UTF-8. */
  const char* encoding;
} ndf_csv_options;
/** Reads a table of numbers into a matrix, and gives the names of its columns. `name_count` is 0 if
 * there is no header. A bad cell or an ambiguous layout is NDF_ERROR_FORMAT. */
ndf_status ndf_read_csv(const char* path, const ndf_csv_options* options, ndf_array** values,
                        const char* const** names, int64_t* name_count);

/* ---- Contexts ---- */

/** Gives a handle to the root context, whose limits apply to the whole process. */
ndf_status ndf_env(ndf_context** out);
/** Gives a handle to the context that this thread has entered, or to the root if there is none. */
ndf_status ndf_context_current(ndf_context** out);
/** Makes a context that follows the settings of `parent` until it is given its own. The parent's
 * limits apply to it as well. */
ndf_status ndf_context_child(const ndf_context* parent, ndf_context** out);
/** Makes this thread work in `context` until the matching ndf_context_exit. */
ndf_status ndf_context_enter(const ndf_context* context);
/** Leaves the context that this thread entered last, or is NDF_ERROR_ARGUMENT if there is none. */
ndf_status ndf_context_exit(void);
/** Makes the calls that are computing in `context` or its descendants return NDF_ERROR_CANCELLED.
 * If there are none, the next call does. Any thread may call this. */
ndf_status ndf_context_cancel(ndf_context* context);

/** The value of a memory limit that means no limit. */
#define NDF_NO_LIMIT (-1)
/** A setting of a context. A switch is 0 or 1, and a memory limit is bytes or NDF_NO_LIMIT. */
typedef int32_t ndf_setting;
enum {
  /** The limit on host memory. */
  NDF_MAX_PRIMARY_MEMORY = 1,
  /** The limit on the memory of all GPUs together. */
  NDF_MAX_SPECIAL_MEMORY = 2,
  /** The limit on the memory of each GPU. */
  NDF_MAX_DEVICE_MEMORY = 3,
  /** The most threads for all of the context's operations together. */
  NDF_MAX_THREADS = 4,
  /** The most threads for one operation. */
  NDF_MAX_MASTER_THREADS = 5,
  /** The fewest elements for which a pass uses another thread. */
  NDF_ELEMENTWISE_THRESHOLD = 6,
  /** The fewest sub-arrays, such as rows, for which work along an axis uses another thread. */
  NDF_TAD_THRESHOLD = 7,
  /** Switch: ops stay pending so that several can be fused into one pass. */
  NDF_FUSION = 8,
  /** Switch: vendors' libraries, such as OpenBLAS, are used even where ndfuse has its own
   * kernel. */
  NDF_HELPERS = 9,
  /** Switch: a GPU may round the operands of float32 matrix products to TF32. */
  NDF_ALLOW_TF32 = 10,
  /** Switch: each pass over memory is logged. */
  NDF_VERBOSE = 11,
  /** Switch: every op finishes at its call. */
  NDF_DEBUG = 12,
  /** Switch: an op that creates a NaN or an infinity is NDF_ERROR_NON_FINITE. */
  NDF_STOP_AT_NON_FINITE = 13,
  /** Switch: passes are recorded for ndf_context_profile. */
  NDF_PROFILING = 14,
  /** Switch: new storage remembers its call stack for ndf_context_leak_report. */
  NDF_DETECT_LEAKS = 15,
  /** 0 logs nothing, 1 logs errors, and 2 also logs each call. */
  NDF_LOG_LEVEL = 16,
  /** Switch: the CPU may generate machine code for fused loops. */
  NDF_CODEGEN = 17
};
/** Changes a setting of `context`. A value out of range is NDF_ERROR_ARGUMENT. */
ndf_status ndf_context_set(ndf_context* context, ndf_setting setting, int64_t value);
/** Gives the value of a setting of `context`. */
ndf_status ndf_context_get(const ndf_context* context, ndf_setting setting, int64_t* value);
/** Sets the device on which the context makes arrays when no device is given. */
ndf_status ndf_context_set_default_device(ndf_context* context, const char* device);
/** Gives the name of the device on which the context makes arrays when no device is given. */
ndf_status ndf_context_default_device(const ndf_context* context, const char** device);
/** Limits the context's memory on `device` to `limit` bytes. NDF_NO_LIMIT lifts the limit. */
ndf_status ndf_context_set_device_limit(ndf_context* context, const char* device, int64_t limit);

/** A context's memory on one device, as ndf_context_memory gives it. */
typedef struct ndf_memory_info {
  /** The caller sets this to `sizeof(ndf_memory_info)`. */
  size_t struct_size;
  /** The bytes that are `in_use` now, their `peak`, and the context's own `limit` or
   * NDF_NO_LIMIT. */
  int64_t in_use, peak, limit;
} ndf_memory_info;
/** Fills `info` with the memory that `context` and its descendants use on `device`. */
ndf_status ndf_context_memory(const ndf_context* context, const char* device,
                              ndf_memory_info* info);
/** Lowers the context's peak on `device` to the bytes that are now in use. */
ndf_status ndf_context_reset_device_peak(ndf_context* context, const char* device);
/** Gives a text table of the passes that ran while NDF_PROFILING was on. */
ndf_status ndf_context_profile(const ndf_context* context, const char** table);
/** Gives a report of the storage that was made while NDF_DETECT_LEAKS was on and is still alive.
 * The text is empty if there is none. */
ndf_status ndf_context_leak_report(const ndf_context* context, const char** text);
/** Returns all freed memory that is kept for reuse to the system, on every device. */
ndf_status ndf_trim(void);
/** Sends log messages to `sink`, with their level (as for NDF_LOG_LEVEL) and `user`. A null sink
 * restores the default, which is standard error. */
ndf_status ndf_set_log_sink(void (*sink)(int32_t level, const char* message, void* user),
                            void* user);

/* ---- CUDA ----
 * The default GPU is the context's default device if that is a GPU, and otherwise "cuda:0". */

/** Gives the number of GPUs, which is 0 if there is no CUDA driver. */
ndf_status ndf_cuda_device_count(int32_t* count);
/** Gives the product name of a GPU. A null `device` means the default GPU. */
ndf_status ndf_cuda_device_name(const char* device, const char** name);
/** Gives the architecture of a GPU, such as "sm_90". A null `device` means the default GPU. */
ndf_status ndf_cuda_architecture(const char* device, const char** architecture);
/** Waits for all work that is queued on a GPU, without computing pending arrays. A null `device`
 * means the default GPU. */
ndf_status ndf_cuda_synchronize(const char* device);
/** Gives the `CUstream` on which this thread's context queues its work. A null `device` means the
 * default GPU. */
ndf_status ndf_cuda_stream(const char* device, uintptr_t* stream);
/** Stands in for a `CUstream` to mean that the application gives no stream. */
#define NDF_NO_STREAM UINTPTR_MAX
/** Makes this thread's context queue its work on the application's `CUstream`. Pass NDF_NO_STREAM
 * to return to the context's own, and do so before destroying yours. A null `device` means the
 * default GPU. */
ndf_status ndf_cuda_set_stream(const char* device, uintptr_t stream);

/** Makes an empty set of JIT options. */
ndf_status ndf_cuda_jit_options_new(ndf_cuda_jit_options** out);
/** Sets `option`, a `CUjit_option`. For a log buffer, `value` is the buffer's size. An unknown
 * option or a value out of range is NDF_ERROR_ARGUMENT. */
ndf_status ndf_cuda_jit_options_set(ndf_cuda_jit_options* options, int32_t option, int64_t value);
/** Gives the value of `option`, a `CUjit_option`, or a log buffer's size. An option that is not set
 * is NDF_ERROR_INDEXING. */
ndf_status ndf_cuda_jit_options_get(const ndf_cuda_jit_options* options, int32_t option,
                                    int64_t* value);
/** Unsets `option`, a `CUjit_option`, if it is set. */
ndf_status ndf_cuda_jit_options_remove(ndf_cuda_jit_options* options, int32_t option);
/** Gives the logs, and the time in milliseconds, of the last compile or link that used
 * `options`. */
ndf_status ndf_cuda_jit_options_report(const ndf_cuda_jit_options* options, const char** info_log,
                                       const char** error_log, double* wall_time);

/** Compiles CUDA C++ with NVRTC and its `flags`, and gives the PTX, the cubin and the warnings.
 * They are valid until this thread's next call that returns text or a cubin. A null `architecture`
 * means that of the default GPU. Invalid source is NDF_ERROR_COMPILE. */
ndf_status ndf_cuda_compile(const char* source, const char* architecture, const char* const* flags,
                            int32_t flag_count, const char** ptx, const void** cubin,
                            size_t* cubin_size, const char** log);
/** Makes an empty linker for `architecture`, such as "sm_90". Null means that of the default
 * GPU. */
ndf_status ndf_cuda_linker_new(const char* architecture, ndf_cuda_linker** out);
/** Compiles CUDA C++ with the NVRTC `flags`, and adds it. Invalid source is NDF_ERROR_COMPILE. */
ndf_status ndf_cuda_linker_add_source(ndf_cuda_linker* linker, const char* source,
                                      const char* const* flags, int32_t flag_count);
/** Adds a copy of the PTX text to the linker. */
ndf_status ndf_cuda_linker_add_ptx(ndf_cuda_linker* linker, const char* ptx);
/** Adds a copy of a relocatable cubin. Bytes that are not a whole cubin are NDF_ERROR_FORMAT. */
ndf_status ndf_cuda_linker_add_cubin(ndf_cuda_linker* linker, const void* cubin, size_t size);
/** Links all that was added, and gives the cubin, which is valid until this thread's next call that
 * returns text or a cubin. `options`, if not null, receives the logs. A failed link is
 * NDF_ERROR_COMPILE. */
ndf_status ndf_cuda_linker_link(const ndf_cuda_linker* linker, ndf_cuda_jit_options* options,
                                const void** cubin, size_t* size);

/** Options for loading a module. */
typedef struct ndf_cuda_module_options {
  /** The caller sets this to `sizeof(ndf_cuda_module_options)`. */
  size_t struct_size;
  /** The GPU to load on. Null means the default GPU. */
  const char* device;
  /** Options for the driver's compiler, which writes its logs back into them. May be null. */
  ndf_cuda_jit_options* jit;
  /** Extra flags for NVRTC. Only ndf_cuda_module_from_source uses them. */
  const char* const* flags;
  /** The number of `flags`. */
  int64_t flag_count;
} ndf_cuda_module_options;
/** Compiles CUDA C++ and loads it on a GPU. Invalid source is NDF_ERROR_COMPILE. */
ndf_status ndf_cuda_module_from_source(const char* source, const ndf_cuda_module_options* options,
                                       ndf_cuda_module** out);
/** Compiles PTX text and loads it on a GPU. Invalid PTX is NDF_ERROR_COMPILE. */
ndf_status ndf_cuda_module_from_ptx(const char* ptx, const ndf_cuda_module_options* options,
                                    ndf_cuda_module** out);
/** Loads a cubin on a GPU. Bytes that are not a whole cubin are NDF_ERROR_FORMAT. */
ndf_status ndf_cuda_module_from_cubin(const void* cubin, size_t size,
                                      const ndf_cuda_module_options* options,
                                      ndf_cuda_module** out);
/** Gives the module's kernel called `name`, or is NDF_ERROR_ARGUMENT if there is none. Declare the
 * kernel with C linkage so that its name is not mangled. */
ndf_status ndf_cuda_module_kernel(const ndf_cuda_module* module, const char* name,
                                  ndf_cuda_kernel** out);
/** Queues a kernel with `count` arguments. `grid` and `block` have three lengths each. An array
 * must be contiguous, and is passed as its address. A plain number is converted to the size of its
 * parameter. */
ndf_status ndf_cuda_kernel_launch(const ndf_cuda_kernel* kernel, const int64_t* grid,
                                  const int64_t* block, int64_t shared_bytes,
                                  const ndf_array* const* arguments, int32_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
