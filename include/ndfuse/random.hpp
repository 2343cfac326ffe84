// `Generator`, which draws arrays of random numbers.

#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse::random {

/// The shape of a draw: a length, a shape, or `none` to follow the distribution's parameters.
struct Size : std::optional<Shape> {
  Size() = default;
  /// Leaves the shape to the distribution's parameters.
  Size(std::nullopt_t /*none*/) {}
  /// Asks for a vector of `length` elements.
  template <std::integral T>
  Size(T length) : optional(Shape{static_cast<std::int64_t>(length)}) {}
  /// Asks for the listed shape, such as `{3, 4}`.
  Size(std::initializer_list<std::int64_t> lengths) : optional(Shape(lengths)) {}
  /// Asks for `shape`.
  Size(Shape shape) : optional(std::move(shape)) {}
  /// Asks for `shape` if it is given, and otherwise leaves it to the parameters.
  Size(std::optional<Shape> shape) : optional(std::move(shape)) {}
};

/// Options of a `Generator`'s distributions.
struct DrawOptions {
  /// The shape of the result. The default is the shape that the parameters broadcast to. Parameters
  /// that do not broadcast to the size throw `ShapeError`.
  Size size = {};
  /// The dtype of the result. The default is int64 for `integers` and `binomial`, bool for
  /// `bernoulli`, and float64 for the rest, which throw `DTypeError` for any but a real float.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is that of any array parameter, or else the context's.
  std::optional<Device> device = std::nullopt;
};

/// Options of `Generator::choice`.
struct ChoiceOptions {
  /// The shape of the sample. The default draws one item.
  Shape size = {};
  /// If true, an item may be drawn more than once.
  bool replace = true;
  /// A vector with each item's weight. Weights must be finite and not negative, but need not sum to
  /// 1. By default all items are equally likely.
  std::optional<Array> p = std::nullopt;
  /// The axis along which the items of an array lie.
  std::int64_t axis = 0;
};

/// A Philox random number generator: a seed, and a position in that seed's stream. Each element
/// drawn depends only on those and on its own index in C order, so draws fuse with other ops, and
/// do not depend on threads or devices. Threads may share a generator. The draws differ from
/// NumPy's, and are not for cryptography.
class NDFUSE_API Generator {
 public:
  /// Makes a generator for `seed`. Pass a saved `position()` to resume a stream.
  explicit Generator(std::uint64_t seed, std::uint64_t position = 0) noexcept
      : seed_(seed), position_(position) {}
  /// Makes an independent copy, which will repeat the draws of `other`.
  Generator(const Generator& other) noexcept : Generator(other.seed(), other.position()) {}
  /// Takes the seed and position of `other`, and so will repeat its draws.
  Generator& operator=(const Generator& other) noexcept {
    seed_ = other.seed();
    position_ = other.position();
    return *this;
  }
  ~Generator() = default;

  /// Returns the seed.
  std::uint64_t seed() const noexcept { return seed_; }
  /// Returns the position in the stream: the number of counters used so far, which for most
  /// distributions is one for each element drawn.
  std::uint64_t position() const noexcept { return position_; }

  /// Returns `n_children` new generators, each with a stream of its own, and advances this one.
  /// Throws `ArgumentError` unless the count is from 0 to 2^22.
  std::vector<Generator> spawn(std::int64_t n_children);

  /// Draws uniform floats from 0 up to but not including 1.
  Array random(const DrawOptions& options = {});
  /// Draws uniform floats from `low` to `high`. Rounding can give `high` itself. Throws
  /// `ArgumentError` if `high - low` is negative or not finite.
  Array uniform(const Operand& low = 0, const Operand& high = 1, const DrawOptions& options = {});
  /// Draws uniform integers from `low` up to but not including `high`, without bias. Throws
  /// `ArgumentError` if that range is empty or does not fit the dtype, and `DTypeError` unless the
  /// bounds and the dtype are integers.
  Array integers(const Operand& low, const Operand& high, const DrawOptions& options = {});
  /// Draws from the normal distribution with mean `loc` and standard deviation `scale`. A negative
  /// `scale` throws `ArgumentError`.
  Array normal(const Operand& loc = 0, const Operand& scale = 1, const DrawOptions& options = {});
  /// Draws from the normal distribution with mean 0 and standard deviation 1.
  Array standard_normal(const DrawOptions& options = {}) { return normal(0, 1, options); }
  /// Draws numbers whose logarithm is normal, with this `mean` and standard deviation `sigma`. A
  /// negative `sigma` throws `ArgumentError`.
  Array lognormal(const Operand& mean = 0, const Operand& sigma = 1,
                  const DrawOptions& options = {});
  /// Draws from the standard normal distribution restricted to the range from `lower` to `upper`.
  /// Throws `ArgumentError` unless `lower < upper`, `lower < 36` and `upper > -36`.
  Array truncated_normal(const Operand& lower, const Operand& upper,
                         const DrawOptions& options = {});
  /// Draws from the exponential distribution with mean `scale`. A negative `scale` throws
  /// `ArgumentError`.
  Array exponential(const Operand& scale = 1, const DrawOptions& options = {});
  /// Draws true with probability `p`, and otherwise false. Throws `ArgumentError` unless `p` is
  /// from 0 to 1.
  Array bernoulli(const Operand& p = 0.5, const DrawOptions& options = {});
  /// Draws the number of successes in `n` trials of probability `p`. Throws `ArgumentError` unless
  /// `p` is from 0 to 1, and `n` is a whole number from 0 to 2^52 that fits the dtype.
  Array binomial(const Operand& n, const Operand& p, const DrawOptions& options = {});

  /// Returns a random sample of the items of the array `a`, or of the integers below `a` if it is a
  /// count. Throws `ArgumentError` if there are too few items or the weights are invalid.
  Array choice(const Operand& a, const ChoiceOptions& options = {});
  /// Returns a copy of the array `x` shuffled along an axis, or if `x` is a count, the integers
  /// below it in random order.
  Array permutation(const Operand& x, const FirstAxis& options = {});

 private:
  friend class Draw;

  std::uint64_t seed_;
  std::atomic<std::uint64_t> position_;
};

}  // namespace ndfuse::random
