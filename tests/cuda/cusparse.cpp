// cuSPARSE's generic products and triangular solves, by their definitions.
#include <cusparse.h>

#include <memory>

#include "sparse_library.hpp"

using namespace stand_in;

// NOLINTBEGIN(readability-identifier-naming): the names are cuSPARSE's
struct cusparseContext : Handle {};
struct cusparseMatDescr {};
struct cusparseSpMatDescr : Rows {
  int64_t count = 0;
  cusparseFillMode_t fill = CUSPARSE_FILL_MODE_LOWER;
  cusparseDiagType_t diag = CUSPARSE_DIAG_TYPE_NON_UNIT;
};
struct cusparseDnMatDescr {
  int64_t rows;
  int64_t cols;
  int64_t ld;
  Numbers values;
};
struct cusparseDnVecDescr : cusparseDnMatDescr {};
struct cusparseSpSMDescr {
  void* scratch = nullptr;
  /// The values as they were at the analysis or the latest update, filled in stream order.
  std::shared_ptr<std::vector<std::byte>> values;
};

namespace {

using Status = cusparseStatus_t;
using Dense = cusparseDnMatDescr;
using Operation = cusparseOperation_t;

constexpr Status invalid = CUSPARSE_STATUS_INVALID_VALUE;
constexpr size_t scratch_bytes = 300;

template <class T>
Status create(T** out, bool valid, const T& value) {
  return valid ? (*out = new T(value), CUSPARSE_STATUS_SUCCESS) : invalid;
}

Status answer(size_t* bytes) { return *bytes = scratch_bytes, CUSPARSE_STATUS_SUCCESS; }

/// With no `beta`, it solves with the `copied` values.
Status submit(cusparseHandle_t handle, bool is_plain, const void* alpha, cusparseSpMatDescr a,
              Dense b, const void* beta, Dense c, cudaDataType type, void* scratch,
              const std::shared_ptr<std::vector<std::byte>>& copied = nullptr) {
  const bool valid = is_plain && scratch != nullptr && a.cols == b.rows && a.rows == c.rows &&
                     b.cols == c.cols && a.values.type == type && b.values.type == type &&
                     c.values.type == type;
  const Number scale = Numbers{alpha, type}[0];
  const Number kept = beta != nullptr ? Numbers{beta, type}[0] : 0;
  const Pointer given = a.values.data;
  if (copied) a.values.data = copied->data();
  const auto work = [=, alive = copied] {
    std::memset(scratch, '?', scratch_bytes);
    const bool backwards = beta == nullptr && a.fill == CUSPARSE_FILL_MODE_UPPER;
    for (int64_t step = 0; step < c.rows * c.cols; ++step) {
      const int64_t row = backwards ? c.rows - 1 - (step / c.cols) : step / c.cols;
      const int64_t j = step % c.cols;
      // A solve lets through what is not finite in its output, where this takes garbage to be so.
      Number sum = beta == nullptr && c.values[(row * c.ld) + j] != 0.0 ? NAN : 0;
      Number pivot = a.diag == CUSPARSE_DIAG_TYPE_UNIT ? 1 : 0;
      a.for_each_in(row, [&](int64_t col, Number value) {
        if (beta != nullptr) sum += value * b.values[(col * b.ld) + j];
        else if (col == row && a.diag != CUSPARSE_DIAG_TYPE_UNIT) pivot = value;
        else if (backwards ? col > row : col < row) sum += value * c.values[(col * c.ld) + j];
      });
      const int64_t at = (row * c.ld) + j;
      if (beta == nullptr) c.values.set(at, ((scale * b.values[(row * b.ld) + j]) - sum) / pivot);
      else c.values.set(at, (scale * sum) + (kept == 0.0 ? 0 : kept * c.values[at]));
    }
  };
  return enter_library(handle, valid, invalid, [&] {
    return enqueue(handle->stream, [=, device = handle->device] {
      touching(device, {a.starts, a.indices, given, b.values.data, c.values.data, scratch}, work);
    });
  });
}

bool is_plain(Operation first, Operation second = CUSPARSE_OPERATION_NON_TRANSPOSE) {
  return first == CUSPARSE_OPERATION_NON_TRANSPOSE && second == first;
}

}  // namespace

Status cusparseCreate(cusparseHandle_t* handle) {
  return enter_library(nullptr, true, invalid,
                       [&] { return *handle = new cusparseContext, CUDA_SUCCESS; });
}

Status cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  return enter_library(handle, true, invalid,
                       [&] { return handle->stream = stream, CUDA_SUCCESS; });
}

Status cusparseCreateCsr(cusparseSpMatDescr_t* out, int64_t rows, int64_t cols, int64_t count,
                         void* starts, void* indices, void* values, cusparseIndexType_t starts_type,
                         cusparseIndexType_t index_type, cusparseIndexBase_t base,
                         cudaDataType type) {
  const bool valid =
      starts_type == index_type && base == CUSPARSE_INDEX_BASE_ZERO && count <= rows * cols;
  return create(
      out, valid,
      {{rows, cols, starts, indices, {values, type}, index_type == CUSPARSE_INDEX_64I}, count});
}

Status cusparseCreateDnMat(cusparseDnMatDescr_t* out, int64_t rows, int64_t cols, int64_t ld,
                           void* values, cudaDataType type, cusparseOrder_t order) {
  return create(out, order == CUSPARSE_ORDER_ROW && leads(ld, cols),
                {rows, cols, ld, {values, type}});
}

Status cusparseCreateDnVec(cusparseDnVecDescr_t* out, int64_t size, void* values,
                           cudaDataType type) {
  return create(out, size >= 0, {{size, 1, 1, {values, type}}});
}

Status cusparseCreateMatDescr(cusparseMatDescr_t* out) { return create(out, true, {}); }
Status cusparseSpSM_createDescr(cusparseSpSMDescr_t* out) { return create(out, true, {}); }
Status cusparseDestroyMatDescr(cusparseMatDescr_t x) { return delete x, Status{}; }
Status cusparseSpSM_destroyDescr(cusparseSpSMDescr_t x) { return delete x, Status{}; }
Status cusparseDestroySpMat(cusparseConstSpMatDescr_t x) { return delete x, Status{}; }
Status cusparseDestroyDnMat(cusparseConstDnMatDescr_t x) { return delete x, Status{}; }
Status cusparseDestroyDnVec(cusparseConstDnVecDescr_t x) { return delete x, Status{}; }

Status cusparseSpMatSetAttribute(cusparseSpMatDescr_t a, cusparseSpMatAttribute_t attribute,
                                 void* data, size_t bytes) {
  if (bytes != sizeof a->fill) return invalid;
  std::memcpy(attribute == CUSPARSE_SPMAT_FILL_MODE ? Pointer(&a->fill) : Pointer(&a->diag), data,
              bytes);
  return Status{};
}

Status cusparseSpMV_bufferSize(cusparseHandle_t, Operation, const void*, cusparseConstSpMatDescr_t,
                               cusparseConstDnVecDescr_t, const void*, cusparseDnVecDescr_t,
                               cudaDataType, cusparseSpMVAlg_t, size_t* bytes) {
  return answer(bytes);
}

Status cusparseSpMV(cusparseHandle_t handle, Operation op, const void* alpha,
                    cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x, const void* beta,
                    cusparseDnVecDescr_t y, cudaDataType type, cusparseSpMVAlg_t, void* scratch) {
  return submit(handle, is_plain(op), alpha, *a, static_cast<const Dense&>(*x), beta,
                static_cast<const Dense&>(*y), type, scratch);
}

Status cusparseSpMM_bufferSize(cusparseHandle_t, Operation, Operation, const void*,
                               cusparseConstSpMatDescr_t, cusparseConstDnMatDescr_t, const void*,
                               cusparseDnMatDescr_t, cudaDataType, cusparseSpMMAlg_t,
                               size_t* bytes) {
  return answer(bytes);
}

Status cusparseSpMM(cusparseHandle_t handle, Operation op_a, Operation op_b, const void* alpha,
                    cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b, const void* beta,
                    cusparseDnMatDescr_t c, cudaDataType type, cusparseSpMMAlg_t, void* scratch) {
  const bool fits =
      c->cols <= 65535 && reinterpret_cast<uintptr_t>(b->values.data.address) % 16 == 0;
  return submit(handle, is_plain(op_a, op_b) && fits, alpha, *a, *b, beta, *c, type, scratch);
}

Status cusparseSpSM_bufferSize(cusparseHandle_t, Operation, Operation, const void*,
                               cusparseConstSpMatDescr_t, cusparseConstDnMatDescr_t,
                               cusparseDnMatDescr_t, cudaDataType, cusparseSpSMAlg_t,
                               cusparseSpSMDescr_t, size_t* bytes) {
  return answer(bytes);
}

Status cusparseSpSM_updateMatrix(cusparseHandle_t handle, cusparseSpSMDescr_t analysis,
                                 void* values, cusparseSpSMUpdate_t part) {
  return enter_library(handle, part == CUSPARSE_SPSM_UPDATE_GENERAL, invalid, [&] {
    return enqueue(handle->stream, [values, copy = analysis->values, device = handle->device] {
      touching(device, {values}, [&] { std::memcpy(copy->data(), values, copy->size()); });
    });
  });
}

Status cusparseSpSM_analysis(cusparseHandle_t handle, Operation, Operation, const void*,
                             cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t,
                             cusparseDnMatDescr_t, cudaDataType type, cusparseSpSMAlg_t,
                             cusparseSpSMDescr_t analysis, void* scratch) {
  if (a->rows != a->cols) return invalid;
  ++stand_in_controls.analyses;
  *analysis = {scratch, std::make_shared<std::vector<std::byte>>(a->count * size_of(type))};
  return cusparseSpSM_updateMatrix(handle, analysis, a->values.data, CUSPARSE_SPSM_UPDATE_GENERAL);
}

Status cusparseSpMatSetValues(cusparseSpMatDescr_t a, void* values) {
  return a->values.data = values, Status{};
}

Status cusparseDnMatSetValues(cusparseDnMatDescr_t x, void* values) {
  return x->values.data = values, Status{};
}

Status cusparseGetProperty(libraryPropertyType type, int* value) {
  return *value = type == MAJOR_VERSION ? 12 : 6, Status{};
}

Status cusparseSpSM_solve(cusparseHandle_t handle, Operation op_a, Operation op_b,
                          const void* alpha, cusparseConstSpMatDescr_t a,
                          cusparseConstDnMatDescr_t b, cusparseDnMatDescr_t c, cudaDataType type,
                          cusparseSpSMAlg_t, cusparseSpSMDescr_t analysis) {
  return submit(handle, is_plain(op_a, op_b), alpha, *a, *b, nullptr, *c, type, analysis->scratch,
                analysis->values);
}
// NOLINTEND(readability-identifier-naming)
