// cusolverSp's staged Cholesky and QR, and cusolverRf, on dense copies. They work at once on the
// default stream, so work that is still queued on another is not seen.
#define DISABLE_CUSOLVER_DEPRECATED
#include <cusolverRf.h>
#include <cusolverSp.h>
#include <cusolverSp_LOWLEVEL_PREVIEW.h>
#include <lapacke.h>

#include "sparse_library.hpp"

using namespace stand_in;

namespace {

/// Each step needs the one before it.
struct Stages {
  enum Stage : std::uint8_t { created, analysed, sized, set_up, factored };

  Stage stage = created;
  std::vector<Number> matrix;
  std::vector<Number> scales;
  int fault = 0;

  bool advance(Stage needed, Stage next) { return stage >= needed && (stage = next, true); }
};

}  // namespace

// NOLINTBEGIN(readability-identifier-naming, bugprone-macro-parentheses): the names are cuSOLVER's
struct cusolverSpContext : Handle {};
struct csrcholInfo : Stages {};
struct csrqrInfo : Stages {};
struct cusolverRfCommon : Handle, Stages {
  bool stores_ones = false;
  /// Where L and U have entries.
  std::vector<bool> pattern;
  std::vector<int> row_order;
  std::vector<int> col_order;
};

namespace {

using Status = cusolverStatus_t;
using Sp = cusolverSpHandle_t;
using Rf = cusolverRfHandle_t;
using Description = cusparseMatDescr_t;

constexpr Status invalid = CUSOLVER_STATUS_INVALID_VALUE;
constexpr size_t scratch_bytes = 200;
constexpr int order = LAPACK_COL_MAJOR;

Status run(
    const Handle* handle, bool valid, const std::vector<const void*>& addresses = {},
    const std::function<void()>& work = [] {}) {
  return enter_library(handle, valid, invalid,
                       [&] { return touching(current_device(), addresses, work), CUDA_SUCCESS; });
}

Status size(Sp handle, Stages* info, size_t* own, size_t* scratch) {
  *own = *scratch = scratch_bytes;
  return run(handle, info->advance(Stages::analysed, Stages::sized));
}

Status load(const Handle* handle, bool valid, Stages* info, const Rows& a) {
  return run(handle, valid, {a.starts, a.indices, a.values.data},
             [&] { info->matrix = a.dense(); });
}

Status cholesky(Sp handle, csrcholInfo_t info, const Rows& a, void* scratch) {
  if (const Status status = load(handle, info->advance(Stages::sized, Stages::factored), info, a))
    return status;
  return run(handle, scratch != nullptr, {scratch}, [&] {
    std::memset(scratch, '?', scratch_bytes);
    info->fault = LAPACKE_zpotrf(order, 'L', a.rows, Pointer(info->matrix.data()), a.rows);
    // Only a zero pivot is sure to be reported.
    if (info->fault > 0 && info->matrix[(info->fault - 1) * (a.rows + size_t{1})].real() < 0) {
      info->fault = 0;
      info->matrix.back() = std::nan("");
    }
  });
}

Status qr(Sp handle, csrqrInfo_t info, int m, int n, void* scratch) {
  return run(handle, scratch != nullptr && info->advance(Stages::set_up, Stages::factored),
             {scratch}, [&] {
               std::memset(scratch, '?', scratch_bytes);
               info->scales.resize(n);
               LAPACKE_zgeqrf(order, m, n, Pointer(info->matrix.data()), m,
                              Pointer(info->scales.data()));
             });
}

Status qr_fault(Sp handle, csrqrInfo_t info, double tolerance, int* position) {
  return run(handle, info->stage == Stages::factored, {}, [&] {
    *position = -1;
    const size_t m = info->matrix.size() / info->scales.size();
    for (size_t j = info->scales.size(); j-- > 0;) {
      if (std::abs(info->matrix[j * (m + 1)]) <= tolerance) *position = static_cast<int>(j);
    }
  });
}

Status solve(Sp handle, Stages* info, int m, int n, Numbers b, Numbers x, void* scratch) {
  return run(handle, info->stage == Stages::factored && scratch != nullptr,
             {b.data, x.data, scratch}, [&] {
               std::vector<Number> own(m);
               for (int i = 0; i < m; ++i) own[i] = b[i];
               const Pointer factors = info->matrix.data();
               if (info->scales.empty()) {
                 LAPACKE_zpotrs_work(order, 'L', n, 1, factors, n, Pointer(own.data()), n);
               } else {
                 LAPACKE_zunmqr(order, 'L', 'C', m, 1, n, factors, m, Pointer(info->scales.data()),
                                Pointer(own.data()), m);
                 LAPACKE_ztrtrs_work(order, 'U', 'N', 'N', n, 1, factors, m, Pointer(own.data()),
                                     m);
                 for (int i = 0; i < m; ++i) b.set(i, NAN);
               }
               for (int i = 0; i < n; ++i) x.set(i, own[i]);
             });
}

std::vector<Number> permuted(Rf handle, const std::vector<Number>& a) {
  const size_t n = handle->row_order.size();
  std::vector<Number> result(n * n);
  for (size_t at = 0; at < n * n; ++at)
    result[at] = a[handle->row_order[at % n] + (n * handle->col_order[at / n])];
  return result;
}

void require_orders(Rf handle, const int* p, const int* q) {
  if (!std::equal(handle->row_order.begin(), handle->row_order.end(), p) ||
      !std::equal(handle->col_order.begin(), handle->col_order.end(), q))
    fault(CUDA_ERROR_ILLEGAL_ADDRESS, "the permutations are not those that were set up");
}

}  // namespace

Status cusolverSpCreate(Sp* handle) {
  return run(nullptr, true, {}, [&] { *handle = new cusolverSpContext; });
}
Status cusolverRfCreate(Rf* handle) {
  return run(nullptr, true, {}, [&] { *handle = new cusolverRfCommon; });
}
Status cusolverSpCreateCsrcholInfo(csrcholInfo_t* info) {
  return *info = new csrcholInfo, Status{};
}
Status cusolverSpCreateCsrqrInfo(csrqrInfo_t* info) { return *info = new csrqrInfo, Status{}; }
Status cusolverSpDestroy(Sp handle) { return delete handle, Status{}; }
Status cusolverRfDestroy(Rf handle) { return delete handle, Status{}; }
Status cusolverSpDestroyCsrcholInfo(csrcholInfo_t info) { return delete info, Status{}; }
Status cusolverSpDestroyCsrqrInfo(csrqrInfo_t info) { return delete info, Status{}; }

Status cusolverSpXcsrcholAnalysis(Sp handle, int n, int count, Description description,
                                  const int* starts, const int* indices, csrcholInfo_t info) {
  return run(handle, n > 0 && count > 0 && description != nullptr, {starts, indices},
             [&] { info->stage = Stages::analysed; });
}

Status cusolverSpXcsrqrAnalysis(Sp handle, int m, int n, int count, Description description,
                                const int* starts, const int* indices, csrqrInfo_t info) {
  return run(handle, m >= n && n > 0 && count > 0 && description != nullptr, {starts, indices},
             [&] { info->stage = Stages::analysed; });
}

#define STAGED(letter, T, type)                                                                    \
  Status cusolverSp##letter##csrcholBufferInfo(Sp handle, int, int, Description, const T*,         \
                                               const int*, const int*, csrcholInfo_t info,         \
                                               size_t* own, size_t* scratch) {                     \
    return size(handle, info, own, scratch);                                                       \
  }                                                                                                \
  Status cusolverSp##letter##csrcholFactor(Sp handle, int n, int, Description, const T* values,    \
                                           const int* starts, const int* indices,                  \
                                           csrcholInfo_t info, void* scratch) {                    \
    return cholesky(handle, info, {n, n, starts, indices, {values, type}}, scratch);               \
  }                                                                                                \
  Status cusolverSp##letter##csrcholZeroPivot(Sp handle, csrcholInfo_t info, double,               \
                                              int* position) {                                     \
    return run(handle, info->stage == Stages::factored, {}, [&] { *position = info->fault - 1; }); \
  }                                                                                                \
  Status cusolverSp##letter##csrcholSolve(Sp handle, int n, const T* b, T* x, csrcholInfo_t info,  \
                                          void* scratch) {                                         \
    return solve(handle, info, n, n, {b, type}, {x, type}, scratch);                               \
  }                                                                                                \
  Status cusolverSp##letter##csrqrBufferInfo(Sp handle, int, int, int, Description, const T*,      \
                                             const int*, const int*, csrqrInfo_t info,             \
                                             size_t* own, size_t* scratch) {                       \
    return size(handle, info, own, scratch);                                                       \
  }                                                                                                \
  Status cusolverSp##letter##csrqrSetup(Sp handle, int m, int n, int, Description,                 \
                                        const T* values, const int* starts, const int* indices,    \
                                        T shift, csrqrInfo_t info) {                               \
    const bool valid =                                                                             \
        Numbers{&shift, type}[0] == 0.0 && info->advance(Stages::sized, Stages::set_up);           \
    return load(handle, valid, info, {m, n, starts, indices, {values, type}});                     \
  }                                                                                                \
  Status cusolverSp##letter##csrqrFactor(Sp handle, int m, int n, int, T*, T*, csrqrInfo_t info,   \
                                         void* scratch) {                                          \
    return qr(handle, info, m, n, scratch);                                                        \
  }                                                                                                \
  Status cusolverSp##letter##csrqrZeroPivot(Sp handle, csrqrInfo_t info, double tolerance,         \
                                            int* position) {                                       \
    return qr_fault(handle, info, tolerance, position);                                            \
  }                                                                                                \
  Status cusolverSp##letter##csrqrSolve(Sp handle, int m, int n, T* b, T* x, csrqrInfo_t info,     \
                                        void* scratch) {                                           \
    return solve(handle, info, m, n, {b, type}, {x, type}, scratch);                               \
  }

STAGED(D, double, CUDA_R_64F)
STAGED(Z, cuDoubleComplex, CUDA_C_64F)

Status cusolverRfSetMatrixFormat(Rf handle, cusolverRfMatrixFormat_t format,
                                 cusolverRfUnitDiagonal_t diagonal) {
  handle->stores_ones = diagonal == CUSOLVERRF_UNIT_DIAGONAL_STORED_L;
  return run(handle, format == CUSOLVERRF_MATRIX_FORMAT_CSR);
}

Status cusolverRfSetResetValuesFastMode(Rf handle, cusolverRfResetValuesFastMode_t) {
  return run(handle, handle->stage == Stages::created);
}

/// It refuses factors whose product is not the permuted matrix.
Status cusolverRfSetupHost(int n, int, int* starts, int* indices, double* values, int,
                           int* l_starts, int* l_indices, double* l_values, int, int* u_starts,
                           int* u_indices, double* u_values, int* p, int* q, Rf handle) {
  handle->row_order.assign(p, p + n);
  handle->col_order.assign(q, q + n);
  handle->matrix = permuted(handle, Rows{n, n, starts, indices, {values, CUDA_R_64F}}.dense());
  const Rows lower = {n, n, l_starts, l_indices, {l_values, CUDA_R_64F}};
  const Rows upper = {n, n, u_starts, u_indices, {u_values, CUDA_R_64F}};
  handle->pattern.assign(static_cast<size_t>(n) * n, false);
  bool valid = handle->stores_ones;
  for (int64_t i = 0; i < n; ++i) {
    std::vector<Number> product(n);
    std::vector<double> sizes(n);
    upper.for_each_in(i, [&](int64_t j, Number) {
      handle->pattern[i + (j * n)] = true, valid = valid && j >= i;
    });
    lower.for_each_in(i, [&](int64_t k, Number l) {
      handle->pattern[i + (k * n)] = true;
      valid = valid && (k < i || (k == i && l == 1.0));
      upper.for_each_in(
          k, [&](int64_t j, Number u) { product[j] += l * u, sizes[j] += std::abs(l * u); });
    });
    for (int64_t j = 0; j < n; ++j)
      valid = valid && std::abs(product[j] - handle->matrix[i + (j * n)]) <= 1e-12 * sizes[j];
  }
  return run(handle, valid && handle->advance(Stages::created, Stages::analysed));
}

Status cusolverRfAnalyze(Rf handle) {
  return run(handle, handle->advance(Stages::analysed, Stages::set_up));
}

Status cusolverRfResetValues(int n, int, int* starts, int* indices, double* values, int* p, int* q,
                             Rf handle) {
  return run(handle, handle->advance(Stages::set_up, Stages::set_up),
             {starts, indices, values, p, q}, [&] {
               require_orders(handle, p, q);
               handle->matrix =
                   permuted(handle, Rows{n, n, starts, indices, {values, CUDA_R_64F}}.dense());
             });
}

/// With no pivoting, and nothing outside the pattern.
Status cusolverRfRefactor(Rf handle) {
  bool has_pivots = true;
  const Status status = run(handle, handle->stage == Stages::set_up, {}, [&] {
    std::vector<Number>& a = handle->matrix;
    const size_t n = handle->row_order.size();
    for (size_t k = 0; k < n && (has_pivots = a[k * (n + 1)] != 0.0); ++k) {
      for (size_t i = k + 1; i < n; ++i) {
        if (!handle->pattern[i + (k * n)]) continue;
        a[i + (k * n)] /= a[k * (n + 1)];
        for (size_t j = k + 1; j < n; ++j) {
          if (handle->pattern[i + (j * n)]) a[i + (j * n)] -= a[i + (k * n)] * a[k + (j * n)];
        }
      }
    }
    if (has_pivots) handle->stage = Stages::factored;
  });
  return has_pivots ? status : CUSOLVER_STATUS_ZERO_PIVOT;
}

Status cusolverRfSolve(Rf handle, int* p, int* q, int columns, double* scratch, int ld_scratch,
                       double* x, int ldx) {
  const int n = static_cast<int>(handle->row_order.size());
  return run(handle,
             handle->stage == Stages::factored && columns == 1 && ld_scratch >= n && ldx >= n,
             {p, q, scratch, x}, [&] {
               require_orders(handle, p, q);
               const auto entry = [&](int i, int j) { return handle->matrix[i + (j * n)].real(); };
               for (int i = 0; i < n; ++i) {
                 scratch[i] = x[p[i]];
                 for (int j = 0; j < i; ++j) scratch[i] -= entry(i, j) * scratch[j];
               }
               for (int i = n - 1; i >= 0; --i) {
                 for (int j = i + 1; j < n; ++j) scratch[i] -= entry(i, j) * scratch[j];
                 x[q[i]] = scratch[i] /= entry(i, i);
               }
             });
}
// NOLINTEND(readability-identifier-naming, bugprone-macro-parentheses)
