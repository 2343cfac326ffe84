// The sparse jobs that go to the SuiteSparse module: orderings, factorisations and solves. This
// opens the module, gives it a budget, and turns its exceptions into ndfuse's errors.
#include "devices/cpu/sparse/module.hpp"

#include "core/text.hpp"
#include "devices/cpu/backend.hpp"
#include "devices/cpu/dense/openblas.hpp"
#include "devices/cpu/modules.hpp"
#include "devices/cpu/sparse/kernels.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cpu {
namespace {

using namespace suitesparse_module;

constinit Module library(
    "libndfuse_suitesparse.so",
    "sparse direct solvers need the SuiteSparse module of the package ndfuse-gpl");

template <class Function>
Function* function_of(const char* name) {
  // SuiteSparse links OpenBLAS, which would otherwise be loaded with no regard to the thread cap.
  open_openblas();
  return reinterpret_cast<Function*>(library.symbol(name));
}

/// The error from a refused charge. It cannot be thrown through SuiteSparse's C code, so it waits
/// here until that code has returned.
thread_local std::exception_ptr refusal;

/// While one is alive, SuiteSparse's allocations on this thread fail once the job is cancelled. It
/// allocates as each phase starts, and gives up cleanly if it cannot.
struct Cancellable : Noncopyable {
  explicit Cancellable(const Execution& execution) noexcept {
    interruption = execution.interruption;
  }
  ~Cancellable() { interruption = nullptr; }

  static inline constinit thread_local Interruption* interruption = nullptr;
};

Budget budget_of(ContextState& payer) {
  return {&payer,
          [](void* owner, std::int64_t bytes) noexcept {
            try {
              if (Cancellable::interruption != nullptr)
                Cancellable::interruption->throw_if_cancelled();
              charge(*static_cast<ContextState*>(owner), {}, bytes);
              confirm_charge(*static_cast<ContextState*>(owner), {});
              return true;
            } catch (...) {
              refusal = std::current_exception();
              return false;
            }
          },
          [](void* owner, std::int64_t bytes) noexcept {
            refund(*static_cast<ContextState*>(owner), {}, bytes);
          }};
}

/// Makes a call into the module, and turns its exceptions into ndfuse's errors.
template <class Call>
auto with_typed_errors(const Call& call) {
  refusal = nullptr;
  try {
    return call();
  } catch (const std::bad_alloc&) {
    if (refusal) std::rethrow_exception(std::exchange(refusal, nullptr));
    raise(MemoryLimitError("the system refused SuiteSparse memory", 0, 0, std::nullopt));
  } catch (const std::runtime_error& error) {
    fail<DeviceError>(error.what());
  }
}

}  // namespace

std::unique_ptr<SparseFactors> CpuBackend::make_factors(SparseFactors::Kind kind,
                                                        const Csr& transposed, ContextState& payer,
                                                        const PlainLu* /*pivoted*/) {
  announce_long_work();
  auto* const make = function_of<MakeFactors>(make_factors_name);
  return std::unique_ptr<SparseFactors>(
      with_typed_errors([&] { return make(kind, transposed, budget_of(payer)); }));
}

std::optional<SparseFactors::Determinant> CpuBackend::determinant(SparseFactors& factors) {
  return with_typed_errors([&] { return factors.determinant(); });
}

void run_job(const OrderingJob& job, const Execution& execution) {
  const Team alone(execution, 1);
  if (job.method == OrderingJob::Method::rcm) return order_by_rcm(job, execution.payer);
  auto* const order = function_of<Order>(order_name);
  const ForkBarrier barrier;
  const Cancellable between_phases(execution);
  with_typed_errors([&] { order(job, budget_of(execution.payer)); });
}

void run_job(const SparseFactorJob& job, const Execution& execution) {
  const Team team(execution, workload_of(job));
  const BlasThreads threads(team.threads);
  const Cancellable between_phases(execution);
  job.fault = with_typed_errors([&] { return job.factors.factor(job.x, job.pivots); });
}

void run_job(const SparseSolveJob& job, const Execution& execution) {
  const Team team(execution, workload_of(job));
  // A call cannot be interrupted, so many right sides are solved for in turns.
  constexpr std::int64_t turn = 128;
  for (std::int64_t first = 0; first < job.columns; first += turn) {
    if (first > 0) team.throw_if_interrupted();
    const auto rest = [&](const Region& all) {
      return Region{all.data + (all.bytes / job.columns * first)};
    };
    // With few right sides the calls of BLAS are small, so threads would only wait for each other.
    const BlasThreads threads(job.columns >= 16 ? team.threads : 1);
    with_typed_errors([&] {
      job.factors.solve(rest(job.x), rest(job.out), std::min(turn, job.columns - first),
                        job.adjoint);
    });
  }
}

}  // namespace ndfuse::devices::cpu
