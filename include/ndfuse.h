/* The C interface of ndfuse. Each function does what its C++ namesake does; the manual has more.
 *
 * - Results come last. A call that fails changes nothing, and sets its handle results to null.
 * - The caller frees each handle that it is given. Handles do not depend on each other's lives.
 * - A null pointer is NDF_ERROR_NULL, except for options, for a list of no items, and where noted.
 * - A struct starts with its size, which the caller sets. In options, a field of 0 is the default.
 * - Text is UTF-8. Text that a call gives lasts until this thread's next call that gives text.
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

#define NDF_MAX_RANK 32

typedef struct ndf_array ndf_array;
typedef struct ndf_loan ndf_loan;
typedef struct ndf_sparse ndf_sparse;
typedef struct ndf_factors ndf_factors;
typedef struct ndf_archive ndf_archive;
typedef struct ndf_context ndf_context;
typedef struct ndf_cuda_jit_options ndf_cuda_jit_options;
typedef struct ndf_cuda_linker ndf_cuda_linker;
typedef struct ndf_cuda_module ndf_cuda_module;
typedef struct ndf_cuda_kernel ndf_cuda_kernel;
struct DLManagedTensorVersioned;

/* These take null too. */
void ndf_array_free(ndf_array* x);
void ndf_loan_free(ndf_loan* loan);
void ndf_sparse_free(ndf_sparse* x);
void ndf_factors_free(ndf_factors* factors);
void ndf_archive_free(ndf_archive* archive);
void ndf_context_free(ndf_context* context);
void ndf_cuda_jit_options_free(ndf_cuda_jit_options* options);
void ndf_cuda_linker_free(ndf_cuda_linker* linker);
void ndf_cuda_module_free(ndf_cuda_module* module);
void ndf_cuda_kernel_free(ndf_cuda_kernel* kernel);

/* Such as "0.1.0". */
const char* ndf_version(void);

/* ---- Errors ---- */

typedef int32_t ndf_status;
enum {
  NDF_OK = 0,
  NDF_ERROR_NULL = 1,
  NDF_ERROR_ARGUMENT = 2,
  NDF_ERROR_SHAPE = 3,
  NDF_ERROR_DTYPE = 4,
  NDF_ERROR_RANGE = 5,
  NDF_ERROR_INDEXING = 6,
  NDF_ERROR_AXIS = 7,
  NDF_ERROR_LINALG = 8,
  NDF_ERROR_DEVICE = 9,
  NDF_ERROR_COMPILE = 10,
  NDF_ERROR_MEMORY_LIMIT = 11,
  NDF_ERROR_CANCELLED = 12,
  NDF_ERROR_NON_FINITE = 13,
  NDF_ERROR_FORMAT = 14,
  NDF_ERROR_FILE = 15,
  NDF_ERROR_INTERNAL = 16
};

/* The constant's name, or "unknown status". */
const char* ndf_status_string(ndf_status status);
/* The message of this thread's last failure, or "". It lasts until the next. */
const char* ndf_last_error(void);

/* A field that the error does not have is -1. */
typedef struct ndf_error_info {
  size_t struct_size;
  ndf_status status;
  int32_t error_number;
  int64_t batch_index, pivot;
  int64_t requested, in_use, allowed;
} ndf_error_info;
ndf_status ndf_last_error_info(ndf_error_info* info);

/* A call that fails runs the callback last of all, on its own thread, so that may `longjmp`. There
 * is one for the process, and null removes it. */
typedef void (*ndf_error_callback)(ndf_status status, const char* message, void* user);
ndf_status ndf_set_error_callback(ndf_error_callback callback, void* user);

/* ---- Arrays ---- */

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

typedef int32_t ndf_order;
enum { NDF_ORDER_C = 1, NDF_ORDER_F = 2 };

/* Plain numbers. They are weak as operands, so a float32 array times 0.5 stays float32. Elsewhere
 * they are read-only arrays of rank 0. */
ndf_status ndf_scalar_bool(int32_t value, ndf_array** out);
ndf_status ndf_scalar_int(int64_t value, ndf_array** out);
ndf_status ndf_scalar_uint(uint64_t value, ndf_array** out);
ndf_status ndf_scalar_real(double value, ndf_array** out);
ndf_status ndf_scalar_complex(double real, double imag, ndf_array** out);

typedef struct ndf_create_options {
  size_t struct_size;
  const char* device;
  ndf_dtype dtype;
  ndf_order order;
} ndf_create_options;

ndf_status ndf_empty(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                     ndf_array** out);
ndf_status ndf_zeros(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                     ndf_array** out);
ndf_status ndf_ones(const int64_t* shape, int32_t ndim, const ndf_create_options* options,
                    ndf_array** out);
ndf_status ndf_full(const int64_t* shape, int32_t ndim, const ndf_array* fill_value,
                    const ndf_create_options* options, ndf_array** out);
ndf_status ndf_arange(const ndf_array* start, const ndf_array* stop, const ndf_array* step,
                      const ndf_create_options* options, ndf_array** out);
ndf_status ndf_linspace(const ndf_array* start, const ndf_array* stop, int64_t num,
                        const ndf_create_options* options, ndf_array** out);
ndf_status ndf_eye(int64_t n_rows, int64_t n_cols, int64_t k, const ndf_create_options* options,
                   ndf_array** out);
/* Another handle to the same elements, or a copy if the options call for one. */
ndf_status ndf_asarray(const ndf_array* x, const ndf_create_options* options, ndf_array** out);
ndf_status ndf_copy(const ndf_array* x, const ndf_create_options* options, ndf_array** out);

/* These copy elements of `dtype`, in C order, from and to `nbytes` of host memory. An element
 * that an integer `dtype` cannot hold is an error. */
ndf_status ndf_from_host(const void* data, size_t nbytes, ndf_dtype dtype, const int64_t* shape,
                         int32_t ndim, const ndf_create_options* options, ndf_array** out);
ndf_status ndf_to_host(const ndf_array* x, ndf_dtype dtype, void* data, size_t nbytes);

typedef struct ndf_wrap_options {
  size_t struct_size;
  const int64_t* strides;
  const char* device;
  /* Is called once, on any thread, when no array needs the memory; but not if the call fails. */
  void (*release)(void* user);
  void* user;
  int64_t read_only;
} ndf_wrap_options;
/* An array over the caller's memory, with no copy. */
ndf_status ndf_wrap(void* data, ndf_dtype dtype, const int64_t* shape, int32_t ndim,
                    const ndf_wrap_options* options, ndf_array** out);
/* The address of the first element, which is good until the loan is freed. */
ndf_status ndf_borrow(const ndf_array* x, int32_t writes, void** data, ndf_loan** loan);

/* `stream` is the consumer's, as for `ndf_cuda_set_stream`. It is ignored on the CPU. */
ndf_status ndf_to_dlpack(const ndf_array* x, uintptr_t stream,
                         struct DLManagedTensorVersioned** out);
/* If this works, the array owns the tensor. On a GPU, it first waits for the device. */
ndf_status ndf_from_dlpack(struct DLManagedTensorVersioned* tensor, ndf_array** out);

typedef struct ndf_array_info {
  size_t struct_size;
  ndf_dtype dtype;
  int32_t ndim;
  int64_t size;
  int64_t nbytes;
  int64_t shape[NDF_MAX_RANK];
  int64_t strides[NDF_MAX_RANK];
  char device[16];
  int32_t is_read_only, is_pending;
} ndf_array_info;
ndf_status ndf_array_describe(const ndf_array* x, ndf_array_info* info);
ndf_status ndf_to_string(const ndf_array* x, const char** text);
ndf_status ndf_explain(const ndf_array* x, const char** text);
ndf_status ndf_eval(const ndf_array* const* arrays, int32_t count);
/* Between these, ops of this thread that read wrapped or lent memory stay pending and fuse. */
ndf_status ndf_deferred_enter(void);
ndf_status ndf_deferred_exit(void);

/* ---- Views and writes ---- */

typedef int32_t ndf_key_kind;
enum {
  NDF_KEY_SLICE = 0,
  NDF_KEY_POSITION = 1,
  NDF_KEY_NEWAXIS = 2,
  NDF_KEY_ELLIPSIS = 3,
  NDF_KEY_ARRAY = 4
};
/* One entry of an index. With only `struct_size` set, it is the whole axis. */
typedef struct ndf_key {
  size_t struct_size;
  ndf_key_kind kind;
  int16_t has_start, has_stop;
  int64_t start, stop, step;
  int64_t position;
  /* A mask or integers. */
  const ndf_array* array;
} ndf_key;

/* A view, or if a key is an array, a copy. */
ndf_status ndf_get_at(const ndf_array* x, const ndf_key* keys, int32_t count, ndf_array** out);
ndf_status ndf_set_at(const ndf_array* x, const ndf_key* keys, int32_t count,
                      const ndf_array* value);
ndf_status ndf_add_at(const ndf_array* x, const ndf_key* keys, int32_t count,
                      const ndf_array* value);
ndf_status ndf_assign(const ndf_array* x, const ndf_array* value);

ndf_status ndf_reshape(const ndf_array* x, const int64_t* shape, int32_t ndim, ndf_array** out);
ndf_status ndf_broadcast_to(const ndf_array* x, const int64_t* shape, int32_t ndim,
                            ndf_array** out);
ndf_status ndf_permute_dims(const ndf_array* x, const int64_t* axes, int32_t count,
                            ndf_array** out);
ndf_status ndf_expand_dims(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out);
/* In these two, null `axes` means all that it can. */
ndf_status ndf_squeeze(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out);
ndf_status ndf_flip(const ndf_array* x, const int64_t* axes, int32_t count, ndf_array** out);
ndf_status ndf_matrix_transpose(const ndf_array* x, ndf_array** out);
ndf_status ndf_concat(const ndf_array* const* arrays, int32_t count, int64_t axis, ndf_array** out);
ndf_status ndf_stack(const ndf_array* const* arrays, int32_t count, int64_t axis, ndf_array** out);

/* ---- Elementwise ops and reductions ---- */

/* NDF_OP_add, NDF_OP_exp and so on. The table only grows at its end. */
typedef int32_t ndf_op;
enum {
  NDF_OP_where = 0,
#define NDFUSE_UNARY(name, ...) NDF_OP_##name,
#define NDFUSE_BINARY(name, ...) NDF_OP_##name,
#define NDFUSE_IN(space, arity, name, ...) NDF_OP_##name,
#include "ndfuse/op_table.inc"
};

typedef struct ndf_op_info {
  size_t struct_size;
  /* These last as long as the library. */
  const char* name;
  const char* summary;
  int32_t arity, max_ulp;
} ndf_op_info;
ndf_status ndf_op_count(int32_t* count);
ndf_status ndf_op_describe(ndf_op op, ndf_op_info* info);

ndf_status ndf_apply(ndf_op op, const ndf_array* const* operands, int32_t count, ndf_array** out);
ndf_status ndf_unary(ndf_op op, const ndf_array* x, ndf_array** out);
ndf_status ndf_binary(ndf_op op, const ndf_array* x1, const ndf_array* x2, ndf_array** out);
/* Writes `op(x, operand)` to `x`. */
ndf_status ndf_update(ndf_op op, const ndf_array* x, const ndf_array* operand);
ndf_status ndf_astype(const ndf_array* x, ndf_dtype dtype, ndf_array** out);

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
typedef struct ndf_reduce_options {
  size_t struct_size;
  /* Null is all of them. */
  const int64_t* axes;
  int32_t axis_count;
  int32_t keepdims;
  /* Of NDF_VAR and NDF_STD. */
  double correction;
  /* An `ndf_dtype`, of NDF_SUM and NDF_PROD. */
  int64_t dtype;
} ndf_reduce_options;
ndf_status ndf_reduce(ndf_reduction reduction, const ndf_array* x,
                      const ndf_reduce_options* options, ndf_array** out);

/* ---- Dense linear algebra ---- */

ndf_status ndf_matmul(const ndf_array* x1, const ndf_array* x2, ndf_array** out);
ndf_status ndf_einsum(const char* subscripts, const ndf_array* const* operands, int32_t count,
                      ndf_array** out);
ndf_status ndf_linalg_solve(const ndf_array* a, const ndf_array* b, ndf_array** out);
ndf_status ndf_linalg_solve_triangular(const ndf_array* a, const ndf_array* b, int32_t lower,
                                       int32_t unit_diagonal, ndf_array** out);
ndf_status ndf_linalg_inv(const ndf_array* x, ndf_array** out);
ndf_status ndf_linalg_det(const ndf_array* x, ndf_array** out);
ndf_status ndf_linalg_slogdet(const ndf_array* x, ndf_array** sign, ndf_array** logabsdet);
ndf_status ndf_linalg_cholesky(const ndf_array* x, int32_t upper, ndf_array** out);
ndf_status ndf_linalg_qr(const ndf_array* x, int32_t complete, ndf_array** q, ndf_array** r);
ndf_status ndf_linalg_eigh(const ndf_array* x, ndf_array** eigenvalues, ndf_array** eigenvectors);
ndf_status ndf_linalg_eigvalsh(const ndf_array* x, ndf_array** out);
ndf_status ndf_linalg_eig(const ndf_array* x, ndf_array** eigenvalues, ndf_array** eigenvectors);
ndf_status ndf_linalg_eigvals(const ndf_array* x, ndf_array** out);
ndf_status ndf_linalg_svd(const ndf_array* x, int32_t full_matrices, ndf_array** u, ndf_array** s,
                          ndf_array** vh);
ndf_status ndf_linalg_svdvals(const ndf_array* x, ndf_array** out);
ndf_status ndf_linalg_expm(const ndf_array* x, ndf_array** out);
/* In these, a negative tolerance is the default one. */
ndf_status ndf_linalg_lstsq(const ndf_array* a, const ndf_array* b, double rcond,
                            ndf_array** solution, ndf_array** residuals, ndf_array** rank,
                            ndf_array** singular_values);
ndf_status ndf_linalg_pinv(const ndf_array* x, double rtol, ndf_array** out);
ndf_status ndf_linalg_matrix_rank(const ndf_array* x, double rtol, ndf_array** out);

/* ---- Sparse arrays ---- */

typedef int32_t ndf_sparse_format;
enum { NDF_CSR = 1, NDF_CSC = 2, NDF_COO = 3 };

ndf_status ndf_sparse_from_dense(ndf_sparse_format format, const ndf_array* dense,
                                 ndf_sparse** out);
/* The others are `indices` and `indptr`, or for NDF_COO, rows and columns. */
ndf_status ndf_sparse_from_parts(ndf_sparse_format format, const ndf_array* data,
                                 const ndf_array* first, const ndf_array* second, int64_t n_rows,
                                 int64_t n_cols, ndf_sparse** out);
/* The same three. `data` may be written. */
ndf_status ndf_sparse_parts(const ndf_sparse* x, ndf_array** data, ndf_array** first,
                            ndf_array** second);

typedef struct ndf_sparse_info {
  size_t struct_size;
  ndf_sparse_format format;
  ndf_dtype dtype;
  int64_t shape[2];
  int64_t nnz;
  char device[16];
} ndf_sparse_info;
ndf_status ndf_sparse_describe(const ndf_sparse* x, ndf_sparse_info* info);
ndf_status ndf_sparse_with_data(const ndf_sparse* x, const ndf_array* data, ndf_sparse** out);
ndf_status ndf_sparse_asformat(const ndf_sparse* x, ndf_sparse_format format, ndf_sparse** out);
ndf_status ndf_sparse_to_device(const ndf_sparse* x, const char* device, ndf_sparse** out);
ndf_status ndf_sparse_transpose(const ndf_sparse* x, ndf_sparse** out);
ndf_status ndf_sparse_toarray(const ndf_sparse* x, ndf_array** out);
ndf_status ndf_sparse_add(const ndf_sparse* x1, const ndf_sparse* x2, ndf_sparse** out);
ndf_status ndf_sparse_matmul(const ndf_sparse* x1, const ndf_sparse* x2, ndf_sparse** out);
ndf_status ndf_sparse_matmul_dense(const ndf_sparse* x1, const ndf_array* x2, ndf_array** out);
ndf_status ndf_sparse_solve(const ndf_sparse* a, const ndf_array* b, ndf_array** out);
ndf_status ndf_sparse_lstsq(const ndf_sparse* a, const ndf_array* b, ndf_array** solution,
                            ndf_array** residuals, ndf_array** rank);

typedef int32_t ndf_iteration;
enum { NDF_CG = 1, NDF_BICGSTAB = 2, NDF_GMRES = 3 };
typedef int32_t ndf_preconditioner;
enum { NDF_JACOBI = 1, NDF_ILU0 = 2 };
typedef struct ndf_iterative_options {
  size_t struct_size;
  const ndf_array* x0;
  /* An `rtol` of 0 is the default one, and a negative one leaves `atol` alone to decide. */
  double rtol, atol;
  int64_t maxiter;
  int32_t restart;
  ndf_preconditioner preconditioner;
} ndf_iterative_options;
typedef struct ndf_iterative_info {
  size_t struct_size;
  int64_t iterations;
  double residual;
  int64_t converged;
} ndf_iterative_info;
ndf_status ndf_sparse_iterate(ndf_iteration method, const ndf_sparse* a, const ndf_array* b,
                              const ndf_iterative_options* options, ndf_array** solution,
                              ndf_iterative_info* info);

/* ---- Factors, to solve with many times ---- */

typedef int32_t ndf_factoring;
enum { NDF_LU = 1, NDF_CHOLESKY = 2, NDF_QR = 3, NDF_LDL = 4 };
typedef int32_t ndf_transpose;
enum { NDF_NO_TRANS = 0, NDF_TRANS = 1, NDF_CONJ_TRANS = 2 };

ndf_status ndf_linalg_factorize(ndf_factoring method, const ndf_array* a, ndf_factors** out);
/* With a method of 0, it chooses. There is no sparse NDF_LDL. */
ndf_status ndf_sparse_factorize(ndf_factoring method, const ndf_sparse* a, ndf_factors** out);
ndf_status ndf_factors_solve(const ndf_factors* factors, const ndf_array* b, ndf_transpose trans,
                             ndf_array** out);
ndf_status ndf_factors_slogdet(const ndf_factors* factors, ndf_array** sign, ndf_array** logabsdet);
ndf_status ndf_factors_condition_estimate(const ndf_factors* factors, ndf_array** out);
/* These two are for the factors of a sparse array. */
ndf_status ndf_factors_refactor(ndf_factors* factors, const ndf_sparse* a);
ndf_status ndf_factors_solve_batch(const ndf_factors* factors, const ndf_array* data,
                                   const ndf_array* b, ndf_transpose trans, ndf_array** out);

/* ---- Files ---- */

typedef struct ndf_file_options {
  size_t struct_size;
  /* Such as "npy". By default it follows from the content or the name. */
  const char* format;
  /* For loading: 'r', '+' or 'c', as NumPy's "r", "r+" and "c". */
  int32_t mmap_mode;
  /* For saving. */
  int32_t deflate;
} ndf_file_options;

ndf_status ndf_load(const char* path, const ndf_file_options* options, ndf_array** out);
ndf_status ndf_save(const char* path, const ndf_array* x, const ndf_file_options* options);
ndf_status ndf_sparse_load(const char* path, const ndf_file_options* options, ndf_sparse** out);
ndf_status ndf_sparse_save(const char* path, const ndf_sparse* x, const ndf_file_options* options);
ndf_status ndf_archive_load(const char* path, const ndf_file_options* options, ndf_archive** out);
ndf_status ndf_archive_save(const char* path, const ndf_archive* archive,
                            const ndf_file_options* options);
ndf_status ndf_archive_new(ndf_archive** out);
ndf_status ndf_archive_add(ndf_archive* archive, const char* name, const ndf_array* x);
ndf_status ndf_archive_names(const ndf_archive* archive, const char* const** names, int64_t* count);
ndf_status ndf_archive_at(const ndf_archive* archive, const char* name, ndf_array** out);

typedef struct ndf_csv_options {
  size_t struct_size;
  /* `column_count` columns, by one of these. */
  const char* const* column_names;
  const int64_t* column_positions;
  int32_t column_count;
  ndf_dtype dtype;
  int32_t delimiter, decimal;
  int32_t skiprows;
  /* 1 if a line names the columns, and -1 if none does. */
  int32_t header;
  /* `na_value_count` more cells to read as NaN. */
  const char* const* na_values;
  int32_t na_value_count;
  /* Lines to pass over at the end. */
  int32_t skipfooter;
  /* Such as "cp1252"; by default UTF-8. The names are given in UTF-8. */
  const char* encoding;
} ndf_csv_options;
ndf_status ndf_read_csv(const char* path, const ndf_csv_options* options, ndf_array** values,
                        const char* const** names, int64_t* name_count);

/* ---- Contexts ---- */

/* The root. */
ndf_status ndf_env(ndf_context** out);
ndf_status ndf_context_current(ndf_context** out);
ndf_status ndf_context_child(const ndf_context* parent, ndf_context** out);
/* This thread works in the context until the matching exit. */
ndf_status ndf_context_enter(const ndf_context* context);
ndf_status ndf_context_exit(void);
ndf_status ndf_context_cancel(ndf_context* context);

/* A switch is 0 or 1, and a limit is bytes or NDF_NO_LIMIT. */
#define NDF_NO_LIMIT (-1)
typedef int32_t ndf_setting;
enum {
  NDF_MAX_PRIMARY_MEMORY = 1,
  NDF_MAX_SPECIAL_MEMORY = 2,
  NDF_MAX_DEVICE_MEMORY = 3,
  NDF_MAX_THREADS = 4,
  NDF_MAX_MASTER_THREADS = 5,
  NDF_ELEMENTWISE_THRESHOLD = 6,
  NDF_TAD_THRESHOLD = 7,
  NDF_FUSION = 8,
  NDF_HELPERS = 9,
  NDF_ALLOW_TF32 = 10,
  NDF_VERBOSE = 11,
  NDF_DEBUG = 12,
  NDF_STOP_AT_NON_FINITE = 13,
  NDF_PROFILING = 14,
  NDF_DETECT_LEAKS = 15,
  /* 0 is quiet, 1 errors, and 2 a trace. */
  NDF_LOG_LEVEL = 16
};
ndf_status ndf_context_set(ndf_context* context, ndf_setting setting, int64_t value);
ndf_status ndf_context_get(const ndf_context* context, ndf_setting setting, int64_t* value);
ndf_status ndf_context_set_default_device(ndf_context* context, const char* device);
ndf_status ndf_context_default_device(const ndf_context* context, const char** device);
ndf_status ndf_context_set_device_limit(ndf_context* context, const char* device, int64_t limit);

typedef struct ndf_memory_info {
  size_t struct_size;
  int64_t in_use, peak, limit;
} ndf_memory_info;
ndf_status ndf_context_memory(const ndf_context* context, const char* device,
                              ndf_memory_info* info);
ndf_status ndf_context_reset_device_peak(ndf_context* context, const char* device);
ndf_status ndf_context_profile(const ndf_context* context, const char** table);
ndf_status ndf_context_leak_report(const ndf_context* context, const char** text);
ndf_status ndf_trim(void);
/* A null sink is standard error. */
ndf_status ndf_set_log_sink(void (*sink)(int32_t level, const char* message, void* user),
                            void* user);

/* ---- CUDA. Here a null device is the default GPU, and a null architecture is its. ---- */

ndf_status ndf_cuda_device_count(int32_t* count);
ndf_status ndf_cuda_device_name(const char* device, const char** name);
ndf_status ndf_cuda_architecture(const char* device, const char** architecture);
ndf_status ndf_cuda_synchronize(const char* device);
ndf_status ndf_cuda_stream(const char* device, uintptr_t* stream);
/* A `CUstream`, or NDF_NO_STREAM for the context's own. */
#define NDF_NO_STREAM UINTPTR_MAX
ndf_status ndf_cuda_set_stream(const char* device, uintptr_t stream);

/* An option is a `CUjit_option`. That of a buffer takes the buffer's size. */
ndf_status ndf_cuda_jit_options_new(ndf_cuda_jit_options** out);
ndf_status ndf_cuda_jit_options_set(ndf_cuda_jit_options* options, int32_t option, int64_t value);
/* For one that is not set, this is NDF_ERROR_INDEXING. */
ndf_status ndf_cuda_jit_options_get(const ndf_cuda_jit_options* options, int32_t option,
                                    int64_t* value);
ndf_status ndf_cuda_jit_options_remove(ndf_cuda_jit_options* options, int32_t option);
ndf_status ndf_cuda_jit_options_report(const ndf_cuda_jit_options* options, const char** info_log,
                                       const char** error_log, double* wall_time);

/* `flags` are for NVRTC. A cubin lasts as text does. */
ndf_status ndf_cuda_compile(const char* source, const char* architecture, const char* const* flags,
                            int32_t flag_count, const char** ptx, const void** cubin,
                            size_t* cubin_size, const char** log);
ndf_status ndf_cuda_linker_new(const char* architecture, ndf_cuda_linker** out);
ndf_status ndf_cuda_linker_add_source(ndf_cuda_linker* linker, const char* source,
                                      const char* const* flags, int32_t flag_count);
ndf_status ndf_cuda_linker_add_ptx(ndf_cuda_linker* linker, const char* ptx);
ndf_status ndf_cuda_linker_add_cubin(ndf_cuda_linker* linker, const void* cubin, size_t size);
ndf_status ndf_cuda_linker_link(const ndf_cuda_linker* linker, ndf_cuda_jit_options* options,
                                const void** cubin, size_t* size);

typedef struct ndf_cuda_module_options {
  size_t struct_size;
  const char* device;
  ndf_cuda_jit_options* jit;
  const char* const* flags;
  int64_t flag_count;
} ndf_cuda_module_options;
ndf_status ndf_cuda_module_from_source(const char* source, const ndf_cuda_module_options* options,
                                       ndf_cuda_module** out);
ndf_status ndf_cuda_module_from_ptx(const char* ptx, const ndf_cuda_module_options* options,
                                    ndf_cuda_module** out);
ndf_status ndf_cuda_module_from_cubin(const void* cubin, size_t size,
                                      const ndf_cuda_module_options* options,
                                      ndf_cuda_module** out);
ndf_status ndf_cuda_module_kernel(const ndf_cuda_module* module, const char* name,
                                  ndf_cuda_kernel** out);
/* `grid` and `block` have three lengths each. A plain number takes the size of its parameter. */
ndf_status ndf_cuda_kernel_launch(const ndf_cuda_kernel* kernel, const int64_t* grid,
                                  const int64_t* block, int64_t shared_bytes,
                                  const ndf_array* const* arguments, int32_t count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size, readability-identifier-naming) */

#endif
