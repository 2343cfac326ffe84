// The iterative solvers `cg`, `bicgstab` and `gmres`, composed of dense functions and products.
// Each method runs until its own recurrence says that it is done, or breaks down. `iterate` then
// computes the true residual, and starts the method again if that is too large.
#include <cmath>

#include "core/taking_gradient.hpp"
#include "functions/linalg/stacks.hpp"
#include "functions/sparse/krylov.hpp"
#include "ndfuse/evaluation.hpp"
#include "primitives/dense_gradients.hpp"

namespace ndfuse::sparse {
namespace {

/// One run of a method, between restarts. It solves `a @ step = r`, where `r` is the residual
/// scaled to norm 1. The method returns the step, and may overwrite `r`.
struct Cycle {
  const LinearOperator& a;
  const IterativeOptions& options;
  DType dtype;
  double tolerance;
  std::int64_t most_iterations;
  std::int64_t iterations = 0;

  Array checked(const Array& product) const {
    if (is_complex(product.dtype()) && !is_complex(dtype))
      fail<DTypeError>("an operator gave ", product.dtype(),
                       " for a real vector; pass a complex b");
    return as_dtype(product, dtype);
  }
  Array times_a(const Array& x) const { return checked(a(x)); }
  /// `M(x)`, or `x` itself if there is no preconditioner. What `M` returns is copied if it is a
  /// view of `x`, so that the caller may then write `x`.
  Array preconditioned(const Array& x) const {
    if (!options.M) return x;
    const Array z = checked((*options.M)(x));
    return &storage_of(z) == &storage_of(x) ? copy(z) : z;
  }
  Scalar scalar(Number value) const {
    return is_complex(dtype) ? Scalar(value) : Scalar(value.real());
  }
  bool may_go_on() const noexcept { return iterations < most_iterations; }
};

Number dot(const Array& x, const Array& y) { return vecdot(x, y).item<Number>(); }
/// False for 0, a subnormal, infinity or NaN, any of which means that the method has broken down.
bool is_usable(Number factor) { return std::isnormal(std::abs(factor)); }

Array conjugate_gradients(Cycle& cycle, const Array& r) {
  Array x = zeros_like(r);
  const Array p = copy(cycle.preconditioned(r));
  double rho = dot(r, p).real();
  while (cycle.may_go_on()) {
    Array q = cycle.times_a(p);
    const double alpha = rho / dot(p, q).real();
    if (!is_usable(alpha)) break;
    ++cycle.iterations;
    r -= alpha * std::move(q);
    x += alpha * p;
    const double squares = dot(r, r).real();
    if (std::sqrt(squares) <= cycle.tolerance) break;
    Array z = cycle.preconditioned(r);
    const double next = cycle.options.M ? dot(r, z).real() : squares;
    p.assign(std::move(z) + ((next / std::exchange(rho, next)) * p));
  }
  return x;
}

/// BiCGSTAB.
Array stabilised_gradients(Cycle& cycle, const Array& r) {
  Array x = zeros_like(r);
  const Array shadow = copy(r);
  const Array p = copy(r);
  Number rho = 1;
  while (cycle.may_go_on()) {
    const Array direction = cycle.preconditioned(p);
    const Array v = copy(cycle.times_a(direction));
    const Number alpha = rho / dot(shadow, v);
    if (!is_usable(alpha)) break;
    ++cycle.iterations;
    x += cycle.scalar(alpha) * direction;
    r -= cycle.scalar(alpha) * v;
    if (norm_of(r) <= cycle.tolerance) break;
    const Array correction = cycle.preconditioned(r);
    Array t = cycle.times_a(correction);
    const Number omega = dot(t, r) / dot(t, t);
    if (!is_usable(omega)) break;
    x += cycle.scalar(omega) * correction;
    r -= cycle.scalar(omega) * std::move(t);
    const Number next = dot(shadow, r);
    const Number beta = next / std::exchange(rho, next) * (alpha / omega);
    if (norm_of(r) <= cycle.tolerance || !is_usable(beta)) break;
    p.assign(r + (cycle.scalar(beta) * (p - (cycle.scalar(omega) * v))));
  }
  return x;
}

/// GMRES. Givens rotations keep its least-squares problem triangular, and the last element of
/// `target` then gives the residual's norm. It is preconditioned on the right, so that the residual
/// which it minimises is the true one.
Array minimal_residual(Cycle& cycle, const Array& r) {
  struct Rotation {
    Number cosine;
    Number sine;

    void turn(Number& a, Number& b) const {
      b = (cosine * b) - (sine * std::exchange(a, (std::conj(cosine) * a) + (std::conj(sine) * b)));
    }
  };
  const std::int64_t most = std::min({cycle.options.restart, r.size(), cycle.most_iterations});
  KrylovBasis basis(r, most);
  std::vector<std::vector<Number>> triangle;
  std::vector<Rotation> rotations;
  std::vector<Number> target = {1};
  for (std::int64_t j = 0; j < most && cycle.may_go_on() && std::abs(target[j]) > cycle.tolerance;
       ++j) {
    std::vector<Number> column = basis.extend(cycle.times_a(cycle.preconditioned(basis.last())));
    for (std::int64_t i = 0; i < j; ++i) rotations[i].turn(column[i], column[i + 1]);
    const double length = std::hypot(std::abs(column[j]), std::abs(column[j + 1]));
    if (!is_usable(length)) break;
    ++cycle.iterations;
    rotations.push_back({column[j] / length, column[j + 1] / length});
    column[j] = length;
    triangle.push_back(std::move(column));
    target.emplace_back(0);
    rotations[j].turn(target[j], target[j + 1]);
  }
  target.pop_back();
  for (std::size_t j = target.size(); j-- > 0;) {
    target[j] /= triangle[j][j];
    for (std::size_t i = 0; i < j; ++i) target[i] -= target[j] * triangle[j][i];
  }
  return cycle.preconditioned(basis.combination(asarray(target, {.device = Device{}})));
}

using Iteration = Array (*)(Cycle&, const Array&);

/// Sets `is_differentiated` if a gradient is being taken through `a` or `b`. The result is
/// untraced.
IterativeResult iterate(std::string_view op, Iteration method, const LinearOperator& a,
                        const Array& b, const IterativeOptions& options, bool& is_differentiated) {
  const bool traces = !thread_state().is_untraced;
  is_differentiated = is_traced(b);
  const autodiff::Untraced scope;
  require_vector(op, "b", b);
  const std::int64_t most = options.maxiter.value_or(10 * b.size());
  if (std::isnan(options.rtol + options.atol) || options.rtol < 0 || options.atol < 0 || most < 0 ||
      options.restart < 1)
    fail<ArgumentError>(op, ": rtol, atol and maxiter must be 0 or more, and restart 1 or more");
  if (options.x0) require_on(op, *options.x0, b.device());
  if (options.x0 && options.x0->shape() != b.shape())
    fail<ShapeError>(op, ": x0 has shape ", options.x0->shape(), ", and b ", b.shape());
  const auto norm = [](const Array& x) { return linalg::vector_norm(x).item<double>(); };
  const Array right = cast_copy(b, working_dtype(b.dtype()));
  if (!std::isfinite(norm(right))) raise(LinAlgError(text(op, ": b is not finite"), 0, none));

  const bool has_start = options.x0 && norm(right) > 0;
  Array x = has_start ? cast_copy(*options.x0,
                                  result_type(right.dtype(), working_dtype(options.x0->dtype())))
                      : zeros_like(right);
  Array r = right - [&] {
    const autodiff::Untraced as_before(!traces);
    Array product = a(x);
    is_differentiated = is_differentiated || is_traced(product);
    // A function may keep what it computes in its first call, for the application to use later. So
    // that call is traced.
    if (options.M && traces && (is_differentiated || TakingGradient::is_on()))
      (*options.M)(as_dtype(x, product.dtype()));
    return product;
  }();
  x = as_dtype(x, r.dtype());
  const double tolerance = std::max(options.rtol * norm(right), options.atol);
  IterativeResult result = {x, 0, norm(r)};
  while (result.residual > tolerance && std::isfinite(result.residual) &&
         result.iterations < most) {
    Cycle cycle = {a, options, r.dtype(), tolerance / result.residual, most - result.iterations};
    r /= result.residual;
    x = x + (result.residual * method(cycle, r));
    if (cycle.iterations == 0) break;
    r = right - cycle.times_a(x);
    result = {x, result.iterations + cycle.iterations, norm(r)};
  }
  result.converged = result.residual <= tolerance;
  eval(result.solution);
  return result;
}

/// The adjoint of `a` as it is now, for vectors like `x`.
LinearOperator adjoint_of(const LinearOperator& a, const Array& x) {
  const auto times = [&](const autodiff::Arrays& vector) { return autodiff::Arrays{a(vector[0])}; };
  return [pullback = vjp(times, {x}).pullback](const Array& y) { return pullback({y})[0]; };
}

/// The inverse of `a`, for the backward pass. It is a constant there. It keeps records of the
/// application's functions, not the functions, since what those refer to may be gone by then.
std::shared_ptr<autodiff::LinearSystem> inverse_of(std::string_view op, Iteration method,
                                                   const LinearOperator& a, const Array& x,
                                                   const IterativeOptions& options) {
  IterativeOptions settings = options;
  settings.x0 = none;
  const LinearOperator turned = adjoint_of(a, x);
  if (options.M) settings.M = adjoint_of(*options.M, x);
  return std::make_shared<autodiff::LinearSystem>([=](const Array& b, bool adjoint) -> Array {
    IterativeOptions own = settings;
    if (own.M && !adjoint) own.M = adjoint_of(*own.M, x);
    // The tolerance is relative, since a cotangent has other units than `b`.
    own.atol = 0;
    if (own.rtol == 0) own.rtol = IterativeOptions().rtol;
    bool unused = false;
    const IterativeResult found =
        iterate(op, method, adjoint ? turned : adjoint_of(turned, x), b(slice(), 0), own, unused);
    if (!found.converged)
      raise(LinAlgError(text(op, ": the solve for its gradient did not converge"), 0, none));
    return found.solution(slice(), newaxis);
  });
}

// The gradient is that of the exact solution, not of the iterations. It is taken through steps of
// Newton's method, `x + inv(a) @ (b - a(x))`, whose values count as zero. Each makes one more order
// of derivative right, so there is one for each tape.
IterativeResult solve_by(std::string_view op, Iteration method, const LinearOperator& a,
                         const Array& b, const IterativeOptions& options) {
  const ApiCall call(op, b);
  bool is_differentiated = false;
  IterativeResult result = iterate(op, method, a, b, options, is_differentiated);
  if (!is_differentiated) return result;
  Array& x = result.solution;
  const auto inverse = inverse_of(op, method, a, copy(x), options);
  const auto rule = [&](const Array& /*result*/) -> autodiff::Rule {
    if (!result.converged) return autodiff::missing_rule(text(op, " that has not converged"));
    return [inverse](autodiff::Backward& step) {
      const Array g = step.cotangent()(slice(), newaxis);
      step.give(0, autodiff::solve_system(inverse, Array(), g, true)(slice(), 0));
    };
  };
  for (std::size_t done = 0, orders = 1; done < orders; ++done) {
    const Array residual = b - a(x);
    orders = autodiff::links_of(residual).size();
    x = x + autodiff::with_rule({residual}, [&] { return zeros_like(x); }, rule);
  }
  return result;
}

}  // namespace

IterativeResult cg(const LinearOperator& a, const Array& b, const IterativeOptions& options) {
  return solve_by("cg", conjugate_gradients, a, b, options);
}

IterativeResult bicgstab(const LinearOperator& a, const Array& b, const IterativeOptions& options) {
  return solve_by("bicgstab", stabilised_gradients, a, b, options);
}

IterativeResult gmres(const LinearOperator& a, const Array& b, const IterativeOptions& options) {
  return solve_by("gmres", minimal_residual, a, b, options);
}

}  // namespace ndfuse::sparse
