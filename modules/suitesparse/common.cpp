// The SuiteSparse module's two entry points, its orderings by AMD and METIS, and the helpers that
// its solvers share.
#include "common.hpp"

#include <amd.h>

#include <cstring>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ndfuse::devices::cpu::suitesparse_module {
namespace {

int xtype_of(DType dtype) { return is_complex(dtype) ? CHOLMOD_COMPLEX : CHOLMOD_REAL; }

}  // namespace

void fail_with(const char* library, std::int64_t status, bool is_out_of_memory) {
  if (is_out_of_memory) throw std::bad_alloc();
  throw std::runtime_error(std::string(library) + " failed with status " + std::to_string(status));
}

Workspace::Workspace(const Budget* budget) : budget_(budget) {
  cholmod_l_start(&common_);
  common_.print = 0;
  // OpenMP's threads would be outside the caps, and do not survive a fork.
  common_.nthreads_max = 1;
  common_.useGPU = 0;
}

Workspace::~Workspace() {
  const Charged charged(budget_);
  cholmod_l_finish(&common_);
}

void Workspace::check() const {
  if (common_.status < CHOLMOD_OK)
    fail_with("CHOLMOD", common_.status, common_.status == CHOLMOD_OUT_OF_MEMORY);
}

cholmod_sparse sparse_view(const Csr& transposed, const Region& values, int stype) {
  cholmod_sparse view = {};
  view.nrow = transposed.cols;
  view.ncol = transposed.rows;
  view.nzmax = transposed.count;
  view.p = transposed.starts.data;
  view.i = transposed.indices.data;
  view.x = values.data;
  view.stype = stype;
  view.itype = CHOLMOD_LONG;
  view.xtype = values.data != nullptr ? xtype_of(transposed.dtype) : CHOLMOD_PATTERN;
  view.dtype = CHOLMOD_DOUBLE;
  view.sorted = view.packed = 1;
  return view;
}

cholmod_dense dense_view(const Region& values, DType dtype, std::int64_t rows, std::int64_t cols) {
  cholmod_dense view = {};
  view.nrow = view.d = rows;
  view.ncol = cols;
  view.nzmax = rows * cols;
  view.x = values.data;
  view.xtype = xtype_of(dtype);
  view.dtype = CHOLMOD_DOUBLE;
  return view;
}

void take_result(cholmod_dense* result, const Region& to, DType dtype, Workspace& workspace) {
  if (result == nullptr)
    fail_with("CHOLMOD", workspace.get()->status, workspace.get()->status == CHOLMOD_OUT_OF_MEMORY);
  std::memcpy(to.data, result->x, result->nrow * result->ncol * itemsize(dtype));
  cholmod_l_free_dense(&result, workspace.get());
}

double sign_of(const std::int64_t* permutation, std::int64_t n) {
  const auto seen = zeroed<bool>(n);
  double sign = 1;
  for (std::int64_t first = 0; first < n; ++first) {
    if (std::exchange(seen[first], true)) continue;
    for (std::int64_t at = permutation[first]; at != first; at = permutation[at]) {
      seen[at] = true;
      sign = -sign;
    }
  }
  return sign;
}

namespace {

/// METIS has one random generator for the process, so its calls take turns. ndfuse holds a
/// `ForkBarrier` around each call that takes this mutex.
constinit std::mutex metis;

/// METIS's own nested dissection replaces the process's handlers of SIGTERM and SIGABRT while it
/// runs. CHOLMOD's asks METIS only for separators, which leaves them alone.
void dissect(cholmod_sparse* matrix, std::int64_t* order, cholmod_common* common) {
  std::vector<std::int64_t> tree(matrix->nrow);
  std::vector<std::int64_t> members(matrix->nrow);
  // METIS aborts if the system refuses it memory, so CHOLMOD first tries a block of its worst case.
  common->metis_memory = 1;
  const std::scoped_lock lock(metis);
  cholmod_l_nested_dissection(matrix, nullptr, 0, order, tree.data(), members.data(), common);
}

}  // namespace

void order_by_metis(cholmod_sparse matrix, std::int64_t* order, const Budget& budget) {
  // CHOLMOD's bound on the memory that METIS needs for both triangles of the matrix, with room for
  // CHOLMOD's own copies of the graph.
  const auto bytes =
      static_cast<std::int64_t>(8 * ((24 * matrix.nzmax) + (60 * matrix.nrow) + 4096));
  if (!budget.charge(budget.owner, bytes)) throw std::bad_alloc();
  const auto refund = [&](const Budget* payer) { payer->refund(payer->owner, bytes); };
  const std::unique_ptr<const Budget, decltype(refund)> charge(&budget, refund);
  const Charged uncounted(nullptr);
  Workspace workspace(nullptr);
  dissect(&matrix, order, workspace.get());
  workspace.check();
}

extern "C" [[gnu::visibility("default")]] MakeFactors ndfuse_suitesparse_make_factors;
extern "C" [[gnu::visibility("default")]] Order ndfuse_suitesparse_order;

SparseFactors* ndfuse_suitesparse_make_factors(Kind kind, const Csr& transposed, Budget budget) {
  if (kind == Kind::cholmod) return make_cholesky(transposed, budget).release();
  if (kind == Kind::spqr) return make_qr(transposed, budget).release();
  auto klu = kind == Kind::umfpack ? nullptr : make_klu(kind, transposed, budget);
  return (klu ? std::move(klu) : make_umfpack(transposed, budget)).release();
}

void ndfuse_suitesparse_order(const OrderingJob& job, Budget budget) {
  auto* const order = job.out.as<std::int64_t>();
  if (job.method == OrderingJob::Method::metis)
    return order_by_metis(sparse_view(job.a, {}, -1), order, budget);
  const Charged charged(&budget);
  const int status = amd_l_order(job.a.rows, job.a.starts.as<std::int64_t>(),
                                 job.a.indices.as<std::int64_t>(), order, nullptr, nullptr);
  if (status < AMD_OK) fail_with("AMD", status, status == AMD_OUT_OF_MEMORY);
}

}  // namespace ndfuse::devices::cpu::suitesparse_module
