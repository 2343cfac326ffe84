// `permutation` and `choice`. Both draw indices, mostly by sorting or searching random numbers, and
// then take the items at those indices.
#include "functions/random/draw.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/sorting.hpp"

namespace ndfuse::random {
namespace {

/// What is drawn from: an axis of an array, or the integers below a count.
class Population {
 public:
  Population(std::string_view op, const Operand& given, std::int64_t axis,
             const Array* weights = nullptr)
      : axis_(axis) {
    const Array* x = given.array();
    device = weights != nullptr ? weights->device() : this_context().default_device();
    if (x != nullptr) device = x->device();
    if (x != nullptr && x->ndim() > 0) {
      array_ = x;
      size = x->shape()[normalize_axis(op, axis, x->shape().size())];
      return;
    }
    const Scalar count = x != nullptr ? x->item() : given.scalar();
    if (!fits(count, int64) || count.real() < 0)
      fail<ArgumentError>(op, ": it takes an array or a count, not ", count);
    size = static_cast<std::int64_t>(count.bits());
  }

  Array at(const Array& indices) const {
    return array_ != nullptr ? take(*array_, indices, {axis_}) : indices;
  }

  std::int64_t size = 0;
  Device device;

 private:
  const Array* array_ = nullptr;
  std::int64_t axis_;
};

/// A draw of one number for each item of the population.
Draw one_for_each(std::string_view op, Generator& generator, const Population& population) {
  return {
      op, generator, {}, {.size = Shape{population.size}, .device = population.device}, float64};
}

Array checked_weights(const Array& given, std::int64_t size, std::int64_t least_chosen) {
  require_real("choice", given.dtype());
  if (given.shape() != Shape{size})
    fail<ShapeError>("choice: p of shape ", given.shape(), " does not fit ", size, " items");
  Array weights = as_dtype(given, float64);
  if (!all(weights >= 0) || !isfinite(sum(weights)) ||
      count_nonzero(weights).item<std::int64_t>() < least_chosen) {
    fail<ArgumentError>("choice: p must be finite and not negative, with at least ", least_chosen,
                        " above 0");
  }
  // The greatest weight is scaled to 1, since sums of subnormal weights would have few digits.
  return size > 0 ? weights / max(weights) : weights;
}

/// `count` different indices. Duplicates are dropped and drawn again, which soon ends if `count` is
/// a small part of the population.
Array few_distinct(Generator& generator, const Population& population, std::int64_t count) {
  Array drawn = empty({0}, {int64, population.device});
  while (drawn.size() < count) {
    drawn = concat({drawn, generator.integers(0, population.size,
                                              {.size = Shape{count - drawn.size()},
                                               .device = population.device})});
    drawn = take(drawn, sort(unique_all(drawn).indices));
  }
  return drawn;
}

}  // namespace

Array Generator::permutation(const Operand& x, const FirstAxis& options) {
  return invoke("permutation", {x}, [&] {
    const Population population("permutation", x, options.axis);
    return population.at(argsort(one_for_each("permutation", *this, population).bits()));
  });
}

Array Generator::choice(const Operand& a, const ChoiceOptions& options) {
  return invoke("choice", {a, options.p ? Operand(*options.p) : a}, [&] {
    const Population population("choice", a, options.axis, options.p ? &*options.p : nullptr);
    const std::int64_t count = checked_size("choice", options.size, int64);
    const std::int64_t needed = options.replace ? std::min<std::int64_t>(count, 1) : count;
    if (needed > population.size)
      fail<ArgumentError>("choice: ", count, " cannot be drawn from ", population.size, " items");
    const DrawOptions drawn = {.size = options.size, .device = population.device};
    const Array weights =
        options.p ? checked_weights(*options.p, population.size, needed) : Array();
    if (options.replace && (!options.p || count == 0)) {
      return population.at(integers(0, std::max<std::int64_t>(population.size, 1), drawn));
    }
    if (options.replace) {
      // Rounding must not let a draw fall on an item of no weight, so those are left out.
      const Array possible = nonzero(weights)[0];
      const Array ends = cumulative_sum(take(weights, possible));
      return population.at(take(possible, searchsorted(ends(slice(0, -1)), random(drawn) * ends(-1),
                                                       {SearchSide::right})));
    }
    if (!options.p && count <= population.size / 8)
      return population.at(reshape(few_distinct(*this, population, count), options.size));
    // Each item gets a random key, and those with the least keys are chosen. With weights, the key
    // is the logarithm of an exponential variate divided by the weight, so that each next item is
    // chosen in proportion to its weight.
    Draw draw = one_for_each("choice", *this, population);
    const Array order =
        argsort(options.p ? log(-log(draw.open_uniform())) - log(weights) : draw.bits());
    return population.at(reshape(copy(order(slice(0, count))), options.size));
  });
}

}  // namespace ndfuse::random
