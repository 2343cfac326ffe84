#include "devices/cpu/sparse/module.hpp"

#include "core/text.hpp"
#include "devices/cpu/dense/openblas.hpp"
#include "devices/cpu/modules.hpp"
#include "devices/cpu/sparse/kernels.hpp"
#include "devices/cpu/sparse/sparse.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cpu {
namespace {

using namespace suitesparse_module;

constinit Module library("libndfuse_suitesparse.so",
                         "sparse direct solvers need ndfuse's SuiteSparse module");

template <class Function>
Function* function_of(const char* name) {
  // SuiteSparse links OpenBLAS, which would otherwise be loaded with no regard to the thread cap.
  open_openblas();
  return reinterpret_cast<Function*>(library.symbol(name));
}

/// The error waits here while the C code unwinds by itself.
thread_local std::exception_ptr refusal;

Budget budget_of(ContextState& payer) {
  return {&payer,
          [](void* owner, std::int64_t bytes) noexcept {
            try {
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

std::unique_ptr<SparseFactors> make_factors(SparseFactors::Kind kind, const Csr& transposed,
                                            ContextState& payer) {
  auto* const make = function_of<MakeFactors>(make_factors_name);
  return std::unique_ptr<SparseFactors>(
      with_typed_errors([&] { return make(kind, transposed, budget_of(payer)); }));
}

std::optional<SparseFactors::Determinant> determinant_of(SparseFactors& factors) {
  return with_typed_errors([&] { return factors.determinant(); });
}

void run_in_module(const SparseJob& job, const Team& team) {
  if (job.factors == nullptr) {
    auto* const order = function_of<Order>(order_name);
    const ForkBarrier barrier;
    return with_typed_errors([&] { order(job, budget_of(team.execution.payer)); });
  }
  // A solve's calls of BLAS are many and small, so threads would only wait for each other.
  const bool is_large = job.kind == SparseJob::Kind::factor || job.columns >= 16;
  // A call cannot be interrupted, so many right sides are solved for in turns.
  constexpr std::int64_t columns_in_a_turn = 128;
  for (std::int64_t first = 0; first < job.columns; first += columns_in_a_turn) {
    if (first > 0) team.throw_if_interrupted();
    SparseJob turn = job;
    turn.columns = std::min(columns_in_a_turn, job.columns - first);
    turn.x.data += job.x.bytes / job.columns * first;
    turn.out.data += job.out.bytes / job.columns * first;
    const BlasThreads threads(is_large ? team.threads : 1);
    with_typed_errors([&] { turn.run_on_factors(); });
  }
}

}  // namespace ndfuse::devices::cpu
