// The device interface. The CPU, each GPU and the reference implement it, and the code above
// src/devices reaches a device through nothing else.
#pragma once

#include "core/team.hpp"
#include "elementwise/kernel.hpp"
#include "ir/job.hpp"
#include "ir/sweep.hpp"

namespace ndfuse::ir {

/// How back ends differ, where that decides which algorithm the code above them should choose. The
/// defaults describe the CPU.
struct Capabilities {
  /// Whether work is only queued. Each launch is then dear, reading a result means waiting for it,
  /// and queued work cannot be cancelled.
  bool is_asynchronous = false;
  /// Whether a reduction in the style of columns gives the bits of `Program::add_unrolled`. Only
  /// then may the planner put that in its place.
  bool may_unroll_reductions = true;
  /// Whether it runs ndfuse's own kernels for products and small matrices, which need no vendor's
  /// library: the dense routines of `Family::own`, sparse times sparse, and sparse times integers.
  bool has_own_kernels = true;
  /// Whether `make_factors` gives SuiteSparse's factors. If not, it gives cuSOLVER's.
  bool has_suitesparse = true;
  /// Whether its gemm takes the 16-bit floats.
  bool has_half_gemm = false;
  /// Whether its Cholesky routine may leave scratch in the upper triangle.
  bool cholesky_spoils_upper = false;
  /// Whether the workspace of a factorisation, which is counted in 32 bits, can be as large as the
  /// matrix.
  bool workspace_spans_matrix = false;
  /// The most axes that one `FftJob` transforms.
  int fft_axes = 1;
  /// The dtype in which `ldl_solve` takes its pivots.
  DType ldl_pivots = int32;
  /// The alignment, in bytes, that the dense operands and values of a sparse product need.
  int sparse_alignment = 1;
  /// Its library of factorisations, for messages.
  const char* lapack_name = "LAPACK";
};

/// One device: its memory, and the means to run programs and jobs on it. Any thread may call it.
class Backend {
 public:
  Backend(std::string own_name, const Capabilities& own_capabilities)
      : name(std::move(own_name)), capabilities(own_capabilities) {}
  virtual ~Backend() = default;

  /// Charges `payer`. Throws `MemoryLimitError` if a budget or the device has no room.
  virtual Buffer allocate(ContextState& payer, std::int64_t bytes) = 0;
  /// Copies `from.bytes`, and has finished when it returns. One region is on this device, and the
  /// other is on the host or on a device of this kind.
  virtual void copy(const Region& to, const Region& from) = 0;

  /// Runs or queues one fused loop. If it throws, it has written nothing, or was interrupted.
  virtual void run(const Program& program, const Execution& execution) = 0;
  /// Runs or queues one job.
  virtual void run(const Job& job, const Execution& execution) = 0;

  /// How it would run `program`, for `explain`, or nothing if it has only one way.
  virtual std::string path_of(const Program& /*program*/, const ContextState& /*governor*/) {
    return {};
  }

  // A back end that is not asynchronous has nothing to wait for.

  /// Waits for the work that this thread's context has queued.
  virtual void wait() {}
  /// Waits for the work that has touched an allocation, if `memory` is not null.
  virtual void wait_for(DeviceMemory* /*memory*/) {}
  /// Waits for all work on the device, that of other libraries included.
  virtual void wait_for_all() {}

  /// Throws a `DeviceError` if it can tell that `address` is not memory of this device.
  virtual void require_own(const void* /*address*/) {}

  /// The freed bytes that its pool keeps for reuse.
  virtual std::int64_t pool_bytes() = 0;
  /// Has the pool keep no more than its cap and the root context's limits allow.
  virtual void fit_pool() = 0;
  /// Gives back all that it keeps for reuse.
  virtual void trim() = 0;

  /// Analyses the pattern of `matrix` for a direct solver. `payer` is charged for its memory. Both
  /// must outlive the result. SuiteSparse takes the transpose, with int64 indices, and cuSOLVER the
  /// matrix, with int32 ones. Only cuSOLVER's LU has `pivoted`, whose pivots it then keeps.
  virtual std::unique_ptr<SparseFactors> make_factors(SparseFactors::Kind kind, const Csr& matrix,
                                                      ContextState& payer,
                                                      const PlainLu* pivoted) = 0;
  /// `factors.determinant()`, with its library's failures turned into ndfuse's errors.
  virtual std::optional<SparseFactors::Determinant> determinant(SparseFactors& /*factors*/) {
    return {};
  }

  // Only a back end that has `kernels` is given the next two. They give the bits of a program.

  /// It may rearrange `sweep`.
  virtual void sweep(Sweep& /*sweep*/) noexcept {}
  /// Returns false if it cannot.
  virtual bool reduce(const MatrixReduction& /*matrix*/) noexcept { return false; }

  /// Such as "avx2" or "cuda:0".
  const std::string name;
  const Capabilities capabilities;
  /// Kernels that the calling thread can run itself, to the same bits as a program, on arrays too
  /// small to be worth one. Null if the host cannot read the device's memory.
  const ops::KernelTable* kernels = nullptr;
};

}  // namespace ndfuse::ir
