// The engines for SuiteSparse, for cuSOLVER's Cholesky and QR, and for cuSOLVER's LU.
#include "functions/sparse/engines.hpp"

#include <cmath>

#include "functions/linalg/stacks.hpp"
#include "ndfuse/sorting.hpp"
#include "ndfuse/sparse_direct.hpp"

namespace ndfuse::sparse {
namespace {

class HostEngine final : public Engine {
 public:
  HostEngine(Library library, const SparseArray& a) { analyse_on_host(library, a); }

  std::optional<std::int64_t> factor(const SparseArray& a, Pivots pivots) override {
    return run_factor(on_device(a.tocsc().data(), {}), pivots);
  }
};

/// cusolverSp's Cholesky and QR. These do not reorder a matrix to reduce fill, so the engine does.
class OrderedEngine final : public Engine {
 public:
  OrderedEngine(bool is_cholesky, const SparseArray& a) : is_cholesky_(is_cholesky) {
    // The permutation is worked out once, on a matrix whose values are the entries' positions,
    // counted from 1. A negative one marks an entry that is mirrored, and must be conjugated.
    SparseArray places = a.with_data(positions(a.device(), {a.nnz()}, {1}, 1));
    if (is_cholesky) {
      places = tril(places) - tril(places, {-1}).T();
      order_ = ordering(places, Ordering::amd);
      places = take(places, order_);
    } else {
      order_ = on_device(column_order(places), a.device());
    }
    places = take(places, order_, {1}).tocsr();
    sources_ = places.data();
    inverse_ = argsort(order_);
    shape_ = a.shape();
    matrix_ = stored_csr(pattern_of(places), empty_on(sources_, {0}, a.dtype()));
    analyse(is_cholesky ? Library::cholmod : Library::spqr);
  }

  std::optional<std::int64_t> factor(const SparseArray& a, Pivots pivots) override {
    const Array values = gathered(a.data(), ndfuse::abs(sources_) - 1);
    const auto fault = run_factor(where(sources_ < 0, linalg::conjugate(values), values), pivots);
    return fault ? std::optional(order_(*fault).item<std::int64_t>()) : none;
  }

  Array solve(const Array& b, bool adjoint) override {
    return gathered(Engine::solve(is_cholesky_ ? gathered(b, order_) : b, adjoint), inverse_);
  }

 private:
  /// An order of the columns for QR. R is the Cholesky factor of `a.T @ a`, so that product is
  /// ordered. A dense row would fill the product whatever the order, so such rows are left out.
  static Array column_order(const SparseArray& a) {
    const SparseArray rows = a.tocsr().astype(bool_).to_device({});
    const Array lengths = count_nonzero(rows, {1});
    const SparseArray sparse_rows =
        take(rows, nonzero(lengths <= 16 + (10 * std::sqrt(a.shape(1))))[0]);
    return ordering(matmul(sparse_rows.T(), sparse_rows), Ordering::amd);
  }

  bool is_cholesky_;
  Array order_;
  Array inverse_;
  /// For each entry of `matrix_`, its signed position, from 1, among the caller's values.
  Array sources_;
};

/// LU on a GPU. KLU chooses the pivots on the host, and cusolverRf then factors with those pivots.
class RefactoringEngine final : public Engine {
 public:
  explicit RefactoringEngine(const SparseArray& a) : host_(Library::plain_klu, a) {
    shape_ = a.shape();
    matrix_ = stored_csr(pattern_of(a.tocsr()), empty_on(a.data(), {0}, float64));
  }

  std::optional<std::int64_t> factor(const SparseArray& a, Pivots pivots) override {
    const SparseArray rows = a.tocsr();
    if (pivots != Pivots::kept || !factors_) {
      factors_.reset();
      if (const auto fault = host_.factor(a, pivots == Pivots::strict ? pivots : Pivots::fresh))
        return fault;
      adopt_pivots(rows.to_device({}));
    }
    return run_factor(rows.data(), pivots);
  }

 private:
  /// KLU's L or U, in compressed columns whose indices are not sorted.
  struct Columns {
    Columns(std::int64_t n, std::int64_t count)
        : starts(empty({n + 1}, {int64, Device{}})),
          indices(empty_on(starts, {count}, int64)),
          values(empty_on(starts, {count}, float64)) {}

    ir::Csr view() const {
      return {
          .starts = region_of(starts), .indices = region_of(indices), .values = region_of(values)};
    }
    StoredCsr by_rows() const {
      const SparseArray rows =
          csc_array(values, indices, starts, {Shape{starts.size() - 1, starts.size() - 1}}).tocsr();
      if (rows.nnz() > ir::largest_int)
        fail<ShapeError>("lu: factors of ", rows.nnz(),
                         " entries are past cuSOLVER's 32-bit integers");
      return stored_csr(pattern_of(rows), rows.data());
    }

    Array starts;
    Array indices;
    Array values;
  };

  /// Hands KLU's factors and orders to cusolverRf. The first `extract` only gives their sizes.
  void adopt_pivots(const SparseArray& on_host) {
    const std::int64_t n = shape_[0];
    ir::PlainLu parts;
    host_.factors().extract(parts);
    const Columns lower(n, parts.lower.count);
    const Columns upper(n, parts.upper.count);
    Array orders = empty({2, n}, {int64, Device{}});
    parts = {lower.view(), upper.view(), region_of(orders(0)), region_of(orders(1))};
    host_.factors().extract(parts);

    const StoredCsr a = stored_csr(pattern_of(on_host), on_host.data());
    const StoredCsr l = lower.by_rows();
    const StoredCsr u = upper.by_rows();
    orders = cast_copy(orders, int32);
    parts = {l.view(), u.view(), region_of(orders(0)), region_of(orders(1)), a.view()};
    analyse(Library::cusolver_rf, &parts);
  }

  HostEngine host_;
};

}  // namespace

void Engine::analyse(Library library, const ir::PlainLu* pivoted) {
  factors_ = devices::backend_of(device()).make_factors(library, matrix_.view(), *payer_, pivoted);
}

void Engine::analyse_on_host(Library library, const SparseArray& a) {
  const SparseArray columns = a.tocsc().to_device({});
  shape_ = a.shape();
  matrix_ = stored_csr(pattern_of(columns), columns.data(), int64);
  analyse(library);
  // Each factoring brings its own values. The empty array only keeps the dtype and the device.
  matrix_.values = empty_on(columns.data(), {0}, a.dtype());
}

std::optional<SparseFactors::Determinant> Engine::determinant() {
  return devices::backend_of(device()).determinant(*factors_);
}

std::optional<std::int64_t> Engine::run_factor(const Array& values, Pivots pivots) {
  return invoke(SparseFactor{*factors_, pivots}, matrix_, values);
}

Array Engine::solve(const Array& b, bool adjoint) {
  // cuSOLVER destroys the right side.
  const Array right = is_suitesparse() ? Array(b.T()) : cast_copy(b.T(), b.dtype(), Order::c);
  const Array x = invoke(SparseSolve{*factors_, adjoint, shape_[adjoint ? 0 : 1]}, matrix_, right);
  return x.T();
}

std::unique_ptr<Engine> host_engine(Library library, const SparseArray& a) {
  return std::make_unique<HostEngine>(library, a);
}

std::unique_ptr<Engine> cusolver_engine(Library library, const SparseArray& a) {
  if (std::max({a.shape(0), a.shape(1), 2 * a.nnz()}) > ir::largest_int)
    fail<ShapeError>("a matrix of ", a.nnz(), " entries in ", a.shape(),
                     " is past cuSOLVER's 32-bit integers");
  if (library == Library::cholmod || library == Library::spqr)
    return std::make_unique<OrderedEngine>(library == Library::cholmod, a);
  return is_complex(a.dtype()) ? nullptr : std::make_unique<RefactoringEngine>(a);
}

}  // namespace ndfuse::sparse
