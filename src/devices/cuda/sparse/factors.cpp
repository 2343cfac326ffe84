// Sparse direct solvers on a GPU. They use cusolverSp and cusolverRf, which NVIDIA has deprecated,
// so no other file calls those.
#define DISABLE_CUSOLVER_DEPRECATED
#include <cusolverRf.h>
#include <cusolverSp.h>
#include <cusolverSp_LOWLEVEL_PREVIEW.h>

#include "devices/cuda/driver/session.hpp"

namespace ndfuse::devices::cuda {
namespace {

/// Brackets calls into the library, so that each has finished when it returns. That is needed
/// because cusolverRf takes no stream, and cusolverSp keeps state on the device that the next
/// caller, on any stream, goes on with.
///
/// The constructor makes the GPU's CUDA context current, and waits for the work on the memory in
/// `used`. `finish` waits for the library's own work, which is on the default stream.
class Exclusive : Noncopyable {
 public:
  Exclusive(Gpu& gpu, std::initializer_list<DeviceMemory*> used)
      : gpu_(gpu), current_(gpu.context()) {
    for (DeviceMemory* memory : used) gpu.wait_for(memory);
  }
  ~Exclusive() {
    if (!is_finished_) clean_up([&] { finish(); });
  }

  void finish() {
    is_finished_ = true;
    gpu_.wait_for_stream(CU_STREAM_LEGACY);
  }

 private:
  Gpu& gpu_;
  Current current_;
  bool is_finished_ = false;
};

Address column_of(const Region& matrix, std::int64_t column, std::int64_t rows, DType dtype) {
  return {matrix.data + (column * rows * itemsize(dtype))};
}

/// Calls the function for float64, or that for complex128.
#define NDFUSE_CALL_BY_FIELD(dtype, real, complex, ...)            \
  (is_complex(dtype) ? NDFUSE_CALL(cusolver, complex, __VA_ARGS__) \
                     : NDFUSE_CALL(cusolver, real, __VA_ARGS__))

/// Cholesky, or QR with no fewer rows than columns, by cusolverSp's separate stages: analyse,
/// factor and solve. It does not reorder the matrix.
class Staged final : public SparseFactors {
 public:
  Staged(Gpu& gpu, bool is_cholesky, const Csr& matrix, ContextState& payer)
      : gpu_(gpu), is_cholesky_(is_cholesky), a_(matrix), payer_(payer) {}
  ~Staged() override {
    clean_up([&] {
      const Current current(gpu_.context());
      if (cholesky_ != nullptr) NDFUSE_CALL(cusolver, cusolverSpDestroyCsrcholInfo, cholesky_);
      if (qr_ != nullptr) NDFUSE_CALL(cusolver, cusolverSpDestroyCsrqrInfo, qr_);
      if (description_ != nullptr) NDFUSE_CALL(cusparse, cusparseDestroyMatDescr, description_);
      if (handle_ != nullptr) NDFUSE_CALL(cusolver, cusolverSpDestroy, handle_);
    });
  }

  /// Analyses the pattern. A new descriptor already means a general matrix with indices from 0.
  void analyse() {
    Exclusive use(gpu_, {a_.starts.memory, a_.indices.memory});
    NDFUSE_CALL(cusolver, cusolverSpCreate, &handle_);
    NDFUSE_CALL(cusparse, cusparseCreateMatDescr, &description_);
    if (is_cholesky_) {
      NDFUSE_CALL(cusolver, cusolverSpCreateCsrcholInfo, &cholesky_);
      NDFUSE_CALL(cusolver, cusolverSpXcsrcholAnalysis, handle_, a_.rows, a_.count, description_,
                  starts(), indices(), cholesky_);
    } else {
      NDFUSE_CALL(cusolver, cusolverSpCreateCsrqrInfo, &qr_);
      NDFUSE_CALL(cusolver, cusolverSpXcsrqrAnalysis, handle_, a_.rows, a_.cols, a_.count,
                  description_, starts(), indices(), qr_);
    }
    use.finish();
  }

  Kind kind() const override { return Kind::cusolver_sp; }

  std::optional<std::int64_t> factor(const Region& given, Pivots /*pivots*/) override {
    const Address values = {given.data};
    if (scratch_.bytes() == 0) allocate(given);
    Exclusive use(gpu_, {given.memory, scratch_.device_memory()});
    int fault = -1;
    if (is_cholesky_) {
      NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrcholFactor, cusolverSpZcsrcholFactor, handle_,
                           a_.rows, a_.count, description_, values, starts(), indices(), cholesky_,
                           scratch_.data());
      NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrcholZeroPivot, cusolverSpZcsrcholZeroPivot,
                           handle_, cholesky_, 0, &fault);
    } else {
      NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrqrSetup, cusolverSpZcsrqrSetup, handle_, a_.rows,
                           a_.cols, a_.count, description_, values, starts(), indices(), {}, qr_);
      NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrqrFactor, cusolverSpZcsrqrFactor, handle_,
                           a_.rows, a_.cols, a_.count, nullptr, nullptr, qr_, scratch_.data());
      // SPQR's tolerance, for columns that are scaled to a norm near 1.
      const double least =
          20 * static_cast<double>(a_.rows + a_.cols) * std::numeric_limits<double>::epsilon();
      NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrqrZeroPivot, cusolverSpZcsrqrZeroPivot, handle_,
                           qr_, least, &fault);
    }
    use.finish();
    return fault < 0 ? std::nullopt : std::optional<std::int64_t>(fault);
  }

  void solve(const Region& b, const Region& x, std::int64_t columns, bool /*adjoint*/) override {
    Exclusive use(gpu_, {b.memory, x.memory});
    for (std::int64_t j = 0; j < columns; ++j) {
      const Address from = column_of(b, j, a_.rows, a_.dtype);
      const Address to = column_of(x, j, a_.cols, a_.dtype);
      if (is_cholesky_) {
        NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrcholSolve, cusolverSpZcsrcholSolve, handle_,
                             a_.rows, from, to, cholesky_, scratch_.data());
      } else {
        NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrqrSolve, cusolverSpZcsrqrSolve, handle_,
                             a_.rows, a_.cols, from, to, qr_, scratch_.data());
      }
    }
    use.finish();
  }

 private:
  const int* starts() const { return a_.starts.as<int>(); }
  const int* indices() const { return a_.indices.as<int>(); }

  void allocate(const Region& given) {
    const Address values = {given.data};
    std::size_t own_bytes = 0;
    std::size_t bytes = 0;
    Exclusive use(gpu_, {given.memory});
    if (is_cholesky_) {
      NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrcholBufferInfo, cusolverSpZcsrcholBufferInfo,
                           handle_, a_.rows, a_.count, description_, values, starts(), indices(),
                           cholesky_, &own_bytes, &bytes);
    } else {
      NDFUSE_CALL_BY_FIELD(a_.dtype, cusolverSpDcsrqrBufferInfo, cusolverSpZcsrqrBufferInfo,
                           handle_, a_.rows, a_.cols, a_.count, description_, values, starts(),
                           indices(), qr_, &own_bytes, &bytes);
    }
    use.finish();
    scratch_ = Buffer(payer_, static_cast<std::int64_t>(bytes) + 1, gpu_);
  }

  Gpu& gpu_;
  bool is_cholesky_;
  Csr a_;
  ContextState& payer_;
  Buffer scratch_;
  cusolverSpHandle_t handle_ = nullptr;
  cusparseMatDescr_t description_ = nullptr;
  csrcholInfo_t cholesky_ = nullptr;
  csrqrInfo_t qr_ = nullptr;
};

/// Real LU by cusolverRf. The host has factored the matrix once, and the GPU factors new values
/// with the same pattern and pivots.
class Refactoring final : public SparseFactors {
 public:
  Refactoring(Gpu& gpu, const Csr& matrix, ContextState& payer)
      : gpu_(gpu),
        a_(matrix),
        orders_(payer, 2 * matrix.rows * itemsize(int32), gpu),
        scratch_(payer, matrix.rows * itemsize(float64), gpu) {}
  ~Refactoring() override {
    if (handle_ == nullptr) return;
    clean_up([&] {
      const Current current(gpu_.context());
      NDFUSE_CALL(cusolver, cusolverRfDestroy, handle_);
    });
  }

  void set_up(const PlainLu& lu) {
    const Csr& a = lu.matrix;
    const std::int64_t half = orders_.bytes() / 2;
    gpu_.copy({orders_.data(), orders_.device_memory()}, lu.row_order);
    gpu_.copy({orders_.data() + half, orders_.device_memory()}, lu.col_order);
    Exclusive use(gpu_, {a_.starts.memory, a_.indices.memory, scratch_.device_memory()});
    NDFUSE_CALL(cusolver, cusolverRfCreate, &handle_);
    NDFUSE_CALL(cusolver, cusolverRfSetMatrixFormat, handle_, CUSOLVERRF_MATRIX_FORMAT_CSR,
                CUSOLVERRF_UNIT_DIAGONAL_STORED_L);
    NDFUSE_CALL(cusolver, cusolverRfSetResetValuesFastMode, handle_,
                CUSOLVERRF_RESET_VALUES_FAST_MODE_ON);
    const Csr& l = lu.lower;
    const Csr& u = lu.upper;
    NDFUSE_CALL(cusolver, cusolverRfSetupHost, a.rows, a.count, a.starts.as<int>(),
                a.indices.as<int>(), a.values.as<double>(), l.count, l.starts.as<int>(),
                l.indices.as<int>(), l.values.as<double>(), u.count, u.starts.as<int>(),
                u.indices.as<int>(), u.values.as<double>(), lu.row_order.as<int>(),
                lu.col_order.as<int>(), handle_);
    NDFUSE_CALL(cusolver, cusolverRfAnalyze, handle_);
    use.finish();
  }

  Kind kind() const override { return Kind::cusolver_rf; }

  /// cusolverRf cannot say which pivot is zero, so a fault is always reported at column 0.
  std::optional<std::int64_t> factor(const Region& values, Pivots /*pivots*/) override {
    Exclusive use(gpu_, {values.memory});
    NDFUSE_CALL(cusolver, cusolverRfResetValues, a_.rows, a_.count, a_.starts.as<int>(),
                a_.indices.as<int>(), values.as<double>(), row_order(), row_order() + a_.rows,
                handle_);
    const Status status = NDFUSE_TRY(cusolver, cusolverRfRefactor, handle_);
    use.finish();
    if (status.code == CUSOLVER_STATUS_ZERO_PIVOT) return 0;
    status.check();
    return {};
  }

  void solve(const Region& b, const Region& x, std::int64_t columns, bool /*adjoint*/) override {
    gpu_.copy(x, b);
    Exclusive use(gpu_, {x.memory});
    for (std::int64_t j = 0; j < columns; ++j) {
      NDFUSE_CALL(cusolver, cusolverRfSolve, handle_, row_order(), row_order() + a_.rows, 1,
                  Address{scratch_.data()}, a_.rows, column_of(x, j, a_.rows, float64), a_.rows);
    }
    use.finish();
  }

 private:
  int* row_order() const { return Address{orders_.data()}; }

  Gpu& gpu_;
  Csr a_;
  /// The order of the rows and then that of the columns, as int32.
  Buffer orders_;
  Buffer scratch_;
  cusolverRfHandle_t handle_ = nullptr;
};

}  // namespace

std::unique_ptr<SparseFactors> Gpu::make_factors(SparseFactors::Kind kind, const Csr& matrix,
                                                 ContextState& payer, const PlainLu* pivoted) {
  if (pivoted != nullptr) {
    auto refactoring = std::make_unique<Refactoring>(*this, matrix, payer);
    refactoring->set_up(*pivoted);
    return refactoring;
  }
  auto factors =
      std::make_unique<Staged>(*this, kind == SparseFactors::Kind::cholmod, matrix, payer);
  factors->analyse();
  return factors;
}

}  // namespace ndfuse::devices::cuda
