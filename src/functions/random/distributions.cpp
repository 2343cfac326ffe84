// The distributions of `Generator`. Each checks its parameters, and applies elementwise ops to the
// random numbers of a `Draw`, so the result fuses like any other expression.
#include "elementwise/scalar/random.hpp"
#include "functions/random/draw.hpp"
#include "functions/random/replay.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse::random {
namespace {

constexpr auto checkable = Draw::checkable;

/// A parameter as an operand. An array is cast to `dtype`. A plain number stays a scalar, so that
/// it is a constant of the pass. `value` may point to `array`, so this cannot be copied.
struct Parameter : Noncopyable {
  Parameter(const Operand& given, DType dtype)
      : array(given.array() != nullptr ? as_dtype(*given.array(), dtype) : Array()),
        value(given.array() != nullptr ? Operand(array) : given) {}

  Array array;
  Operand value;
};

Array scaled_normal(Draw& draw, const Operand& loc, const Operand& scale) {
  const DType dtype = draw.real_dtype();
  draw.require(checkable(scale) >= 0, "the scale must be 0 or more");
  return (draw.standard_normal() * Parameter(scale, dtype).value) + Parameter(loc, dtype).value;
}

void require_probability(const Draw& draw, const Operand& p) {
  draw.require((checkable(p) >= 0) & (checkable(p) <= 1), "p must be from 0 to 1");
}

}  // namespace

std::vector<Generator> Generator::spawn(std::int64_t n_children) {
  constexpr std::int64_t most_children = std::int64_t{1} << 22U;
  if (n_children < 0 || n_children > most_children) {
    fail<ArgumentError>("spawn: the count must be from 0 to ", most_children, ", not ", n_children);
  }
  const std::uint64_t first = Replay::reserve(position_, n_children);
  const std::uint64_t seed = Replay::seed_for(seed_);
  std::vector<Generator> children;
  children.reserve(n_children);
  for (std::int64_t i = 0; i < n_children; ++i)
    children.emplace_back(ops::scalar::philox(first + i, seed));
  return children;
}

Array Generator::random(const DrawOptions& options) {
  return invoke("random", {}, [&] {
    Draw draw("random", *this, {}, options, float64);
    draw.real_dtype();
    return draw.uniform(draw.dtype());
  });
}

Array Generator::uniform(const Operand& low, const Operand& high, const DrawOptions& options) {
  return invoke("uniform", {low, high}, [&] {
    Draw draw("uniform", *this, {low, high}, options, float64);
    const DType dtype = draw.real_dtype();
    const Array start = draw.parameter(low, dtype);
    const Array width = draw.parameter(high, dtype) - start;
    draw.require(isfinite(width) & (width >= 0), "high - low must be finite, and 0 or more");
    return as_dtype((draw.uniform(dtype) * width) + start, draw.dtype());
  });
}

Array Generator::integers(const Operand& low, const Operand& high, const DrawOptions& options) {
  return invoke("integers", {low, high}, [&] {
    Draw draw("integers", *this, {low, high}, options, int64);
    require_integers("integers", "the dtype's elements", draw.dtype());
    // `high` may be 2^64, to include the greatest uint64, though no dtype holds that bound.
    const bool to_the_end = high.array() == nullptr &&
                            high.scalar().kind() == Scalar::Kind::integer &&
                            !high.scalar().is_exact_integer() && high.scalar().real() == 0x1p64;
    const Array first = checkable(low).to_device(draw.device());
    const Array end =
        checkable(to_the_end ? Operand(~std::uint64_t{0}) : high).to_device(draw.device());
    require_integers("integers", "the bounds", first.dtype());
    require_integers("integers", "the bounds", end.dtype());
    const IntegerInfo range = iinfo(draw.dtype());
    const Array past_end = as_dtype(end, uint64) + (to_the_end ? 1 : 0);
    draw.require(((first < end) | to_the_end) & (first >= range.min) &
                     ((end <= 0) | (past_end - 1 <= range.max)),
                 "low must be below high, and both within the dtype");
    const Array start = as_dtype(first, uint64);
    return as_dtype(uniform_below(draw.bits(), past_end - start) + start, draw.dtype());
  });
}

Array Generator::normal(const Operand& loc, const Operand& scale, const DrawOptions& options) {
  return invoke("normal", {loc, scale}, [&] {
    Draw draw("normal", *this, {loc, scale}, options, float64);
    return as_dtype(scaled_normal(draw, loc, scale), draw.dtype());
  });
}

Array Generator::lognormal(const Operand& mean, const Operand& sigma, const DrawOptions& options) {
  return invoke("lognormal", {mean, sigma}, [&] {
    Draw draw("lognormal", *this, {mean, sigma}, options, float64);
    return as_dtype(exp(scaled_normal(draw, mean, sigma)), draw.dtype());
  });
}

Array Generator::truncated_normal(const Operand& lower, const Operand& upper,
                                  const DrawOptions& options) {
  return invoke("truncated_normal", {lower, upper}, [&] {
    Draw draw("truncated_normal", *this, {lower, upper}, options, float64);
    draw.real_dtype();
    const Array a = draw.parameter(lower, float64);
    const Array b = draw.parameter(upper, float64);
    draw.require((a < b) & (a < 36) & (b > -36),
                 "lower must be below upper, and they must reach within 36 of 0");
    // A draw is the inverse of the distribution function at a uniform level. That function is most
    // precise in the left tail, so a range that lies more to the right is mirrored.
    const Array side = where(a + b > 0, -1.0, 1.0);
    const Array start = special::ndtr(a * side);
    const Array share = draw.open_uniform();
    const Array level = start + (share * (special::ndtr(b * side) - start));
    // If the range is too narrow for the distribution function to resolve, the density is all but
    // flat over it, and the draw is uniform.
    const Array drawn = where((b - a) * maximum(abs(a), 1) < 1e-8, a + (share * (b - a)),
                              special::ndtri(minimum(level, 1 - 0x1p-53)) * side);
    return as_dtype(clip(drawn, a, b), draw.dtype());
  });
}

Array Generator::exponential(const Operand& scale, const DrawOptions& options) {
  return invoke("exponential", {scale}, [&] {
    Draw draw("exponential", *this, {scale}, options, float64);
    draw.real_dtype();
    draw.require(checkable(scale) >= 0, "the scale must be 0 or more");
    return as_dtype(-log(draw.open_uniform()) * scale, draw.dtype());
  });
}

Array Generator::bernoulli(const Operand& p, const DrawOptions& options) {
  return invoke("bernoulli", {p}, [&] {
    Draw draw("bernoulli", *this, {p}, options, bool_);
    require_probability(draw, p);
    return as_dtype(draw.uniform(float64) < p, draw.dtype());
  });
}

Array Generator::binomial(const Operand& n, const Operand& p, const DrawOptions& options) {
  return invoke("binomial", {n, p}, [&] {
    Draw draw("binomial", *this, {n, p}, options, int64);
    require_probability(draw, p);
    const Array trials = checkable(n);
    const std::uint64_t most = std::min(
        is_integer(draw.dtype()) ? iinfo(draw.dtype()).max : no_limit, std::uint64_t{1} << 52U);
    draw.require((trials >= 0) & (trials <= most) & (trials == floor(trials)),
                 "n must be a count within the dtype and 2^52");
    return as_dtype(binomial_from(draw.uniform(float64), n, p), draw.dtype());
  });
}

}  // namespace ndfuse::random
