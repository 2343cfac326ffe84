// Gives ARPACK its memory, answers its requests for products, and unpacks its results.
#include "functions/sparse/arnoldi.hpp"

#include "devices/arpack.hpp"
#include "functions/array/complex_parts.hpp"
#include "ndfuse/evaluation.hpp"

namespace ndfuse::sparse {
namespace {

using devices::ArpackState;

Array on_host(const Shape& shape, DType dtype) { return zeros(shape, {dtype, Device{}}); }

Array applied(const Iteration& iteration, const VectorFunction& function, const Array& x) {
  if (!function) return x;
  Array y = function(x);
  require_untraced(iteration.op, y);
  if (y.shape() != x.shape())
    fail<ShapeError>(iteration.op, ": an operator gave shape ", y.shape(), " for shape ",
                     x.shape());
  if (is_complex(y.dtype()) && !is_complex(x.dtype()))
    fail<DTypeError>(iteration.op, ": an operator of real dtype gave ", y.dtype());
  evaluated_data(y);
  // LAPACK would end the process.
  if (!all(isfinite(y)))
    raise(LinAlgError(text(iteration.op, ": a product is not finite"), 0, none));
  return y;
}

/// The mass matrix times `x`. ARPACK takes it for an inner product, and would not notice if it were
/// none.
Array weighed(const Iteration& iteration, const Array& x) {
  Array y = applied(iteration, iteration.mass, x);
  if (ndfuse::sum((x * y) + (1e-8 * ndfuse::abs(x * y))) < 0)
    fail<ArgumentError>(iteration.op, ": M is not positive semidefinite; use eigs");
  return y;
}

ArpackState state_for(const Iteration& iteration, const EigsOptions& options) {
  constexpr std::array names = {"LM", "SM", "LA", "SA", "BE", "LR", "SR", "LI", "SI"};
  constexpr std::int64_t most = std::numeric_limits<int>::max();
  constexpr std::int64_t largest_basis = 25'000;
  const std::int64_t n = iteration.start.size();
  const std::int64_t ncv =
      std::min(options.ncv.value_or(std::max<std::int64_t>((2 * options.k) + 1, 20)), n);
  if (ncv < options.k + 2)
    fail<ArgumentError>(iteration.op, ": ncv must be at least k + 2, not ", ncv);
  if (3 * n > most || ncv > largest_basis)
    fail<ShapeError>(iteration.op, ": ", ncv, " vectors of ", n,
                     " are past ARPACK's 32-bit integers");
  const ArpackState::Problem general = is_complex(iteration.start.dtype())
                                           ? ArpackState::Problem::complex
                                           : ArpackState::Problem::real;
  const bool has_mass = iteration.is_symmetric && iteration.mass;
  return {iteration.is_symmetric ? ArpackState::Problem::symmetric : general,
          static_cast<int>(n),
          static_cast<int>(options.k),
          static_cast<int>(ncv),
          names.at(static_cast<std::size_t>(iteration.which)),
          has_mass ? (iteration.is_shifted ? 3 : 2) : 1,
          options.tol > 0 ? options.tol : std::numeric_limits<double>::epsilon() / 2,
          static_cast<int>(std::min(options.maxiter.value_or(10 * n), most))};
}

/// A real problem's complex pair has the real part of its vectors in one row of `basis`, and the
/// imaginary part in the next.
linalg::EigResult paired(const Array& values, const Array& basis, std::int64_t count) {
  const Array re = values(slice(0, count));
  const Array im = values(slice(basis.shape(0), basis.shape(0) + count));
  const Array signs = sign(im)(slice(), newaxis);
  const Array own = positions(Device{}, {count}, {1});
  const Array real_rows = gathered(basis, where(im < 0, own - 1, own));
  const Array imaginary_rows = gathered(basis, where(im > 0, own + 1, own));
  return {from_parts(re, im), from_parts(real_rows, signs * imaginary_rows).T()};
}

}  // namespace

linalg::EigResult iterate(const Iteration& iteration, const EigsOptions& options) {
  const DType dtype = iteration.start.dtype();
  const Device device = iteration.start.device();
  const auto apply = std::bind_front(applied, std::cref(iteration));
  ArpackState state = state_for(iteration, options);
  const std::int64_t n = state.n;

  // ARPACK's test of convergence is absolute for values under 4e-11, so the operator is scaled.
  const Array image = apply(iteration.after, apply(iteration.before, iteration.start));
  const auto gain = (max(abs(image)) / max(abs(iteration.start))).item<double>();
  const double scale = gain > 0 && std::isfinite(gain) ? std::exp2(std::floor(std::log2(gain))) : 1;

  const Array residual = cast_copy(on_device(iteration.start, Device{}), dtype);
  const Array basis = on_host({state.ncv, n}, dtype);
  const Array work = on_host({3 * n}, dtype);
  const Array small_work = on_host({state.work_size()}, dtype);
  const Array scratch = on_host({4, state.ncv}, complex128);
  const Array values = on_host({state.ncv * (is_complex(dtype) ? 1 : 2)}, dtype);
  state.resid = evaluated_data(residual);
  state.v = evaluated_data(basis);
  state.workd = evaluated_data(work);
  state.workl = evaluated_data(small_work);
  state.workev = evaluated_data(scratch);
  state.select = evaluated_data(scratch(3));
  state.values = evaluated_data(values);
  const auto place = [&](int which) {
    return Array(work(slice(state.ipntr[which] - 1, state.ipntr[which] - 1 + n)));
  };
  // ARPACK writes behind the graph's back, so nothing may stay pending on its memory.
  const auto operand = [&](int which) {
    const Array x = on_device(copy(place(which)), device);
    eval(x);
    return x;
  };
  const auto answer = [&](int which, const Array& y) {
    const Array destination = place(which);
    destination.assign(on_device(y, Device{}));
  };

  announce_long_work();
  const devices::Arpack arpack(iteration.op);
  for (arpack.call(state, false); state.ido != 99; arpack.call(state, false)) {
    if (state.ido == 2) {
      answer(1, weighed(iteration, operand(0)));
      continue;
    }
    const Array between =
        state.mode == 3 && state.ido == 1 ? operand(2) : apply(iteration.before, operand(0));
    if (state.mode == 2) answer(0, between / scale);
    answer(1, apply(iteration.after, between) / scale);
  }
  if (state.info == 0) arpack.call(state, true);
  if (state.info != 0 || state.converged() < options.k) {
    const std::string cause = state.info == 1 ? text("in ", state.maxiter, " restarts")
                                              : text("(ARPACK's status ", state.info, ')');
    raise(LinAlgError(
        text(iteration.op, ": it did not converge ", cause, "; try a sigma, or a larger ncv"), 0,
        none));
  }
  const std::int64_t count = state.converged();
  const auto [found, vectors] =
      state.problem == ArpackState::Problem::real
          ? paired(values, basis, count)
          : linalg::EigResult{values(slice(0, count)), basis(slice(0, count)).T()};
  // In mode 3, ARPACK has inverted the values.
  return {on_device(state.mode == 3 ? scale / found : scale * found, device),
          on_device(vectors, device)};
}

}  // namespace ndfuse::sparse
