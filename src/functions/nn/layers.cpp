// `linear`, `embedding` and `dropout`.
#include <random>

#include "functions/nn/common.hpp"
#include "ndfuse/products.hpp"

namespace ndfuse::nn {
namespace {

/// A generator's seed is not atomic, so `manual_seed` makes a new one. The old stays, as another
/// thread may be drawing from it.
struct Seeded {
  random::Generator generator;
  Seeded* earlier = nullptr;
};

constinit std::atomic<Seeded*> latest = nullptr;

}  // namespace

void manual_seed(std::uint64_t seed) {
  auto* const seeded = new Seeded{random::Generator(seed)};
  seeded->earlier = latest.exchange(seeded);
}

random::Generator& generator_or_default(random::Generator* given) {
  if (given != nullptr) return *given;
  if (latest == nullptr) manual_seed(std::random_device()());
  return latest.load()->generator;
}

Array linear(const Array& input, const Array& weight, const LinearOptions& options) {
  // With fewer rows, packing the weights would cost more than a pass over the result.
  constexpr std::int64_t least_rows = 48;
  return invoke("linear", {input, weight}, [&] {
    require_floats("linear", input);
    require_floats("linear", weight);
    if (input.ndim() == 0 || weight.ndim() != 2 || input.shape(-1) != weight.shape(1)) {
      fail<ShapeError>("linear: a weight of shape ", weight.shape(),
                       " does not fit an input of shape ", input.shape());
    }
    require_parameter("linear", "bias", options.bias, {weight.shape(0)}, input);
    const DType dtype = result_type(input.dtype(), weight.dtype());
    const DType working = working_dtype(dtype);
    const auto bias = options.bias ? std::optional(as_dtype(*options.bias, working)) : none;
    const Shape rows = select(input.shape(), axis_range(0, input.shape().size() - 1));
    const Array x = reshape(input, {product(rows), input.shape(-1)});
    Array y;
    if (is_traced(x) || is_traced(weight) || (bias && is_traced(*bias)) ||
        x.shape(0) < least_rows || !capabilities(x).has_own_kernels) {
      y = matmul(as_dtype(x, working), as_dtype(weight, working).T());
      y = activated(bias ? y + *bias : y, options.activation);
    } else {
      y = contracted(as_dtype(x, working)(newaxis), 1, as_dtype(weight, working).T()(newaxis), bias,
                     options.activation);
    }
    return reshape(as_dtype(y, dtype), joined(rows, {weight.shape(0)}));
  });
}

Array embedding(const Array& input, const Array& weight, const EmbeddingOptions& options) {
  return invoke("embedding", {input, weight}, [&] {
    require_integers("embedding", "indices", input.dtype());
    if (weight.ndim() != 2)
      fail<ShapeError>("embedding: a weight of shape ", weight.shape(), " is no matrix");
    const std::int64_t count = weight.shape(0);
    if (any((input < 0) | (input >= count))) {
      fail<IndexingError>("embedding: indices from ", min(input).item(), " to ", max(input).item(),
                          " do not all name one of ", count, " rows");
    }
    // A row's gradient is a sum, which half floats would soon stop adding to.
    const Array table =
        is_traced(weight) ? as_dtype(weight, result_type(weight.dtype(), float32)) : weight;
    Array rows = as_dtype(take(table, input, {0}), weight.dtype());
    if (!options.padding_idx) return rows;
    const std::int64_t fixed = *options.padding_idx;
    if (fixed < -count || fixed >= count)
      fail<IndexingError>("embedding: padding_idx ", fixed, " is out of range for ", count,
                          " rows");
    if (!is_traced(rows)) return rows;
    return where(input(ellipsis, newaxis) == (fixed + count) % count, stop_gradient(rows), rows);
  });
}

Array dropout(const Array& input, const DropoutOptions& options) {
  return of_floats({"dropout", true}, input, [&](const Array& x) {
    if (std::isnan(options.p) || options.p < 0 || options.p > 1)
      fail<ArgumentError>("dropout: p must be from 0 to 1, not ", Scalar(options.p));
    if (!options.training || options.p == 0) return copy(x);
    // The draws are made in the order of `x` in memory, so that they fuse with it.
    const Dims order = memory_order(layout_of(x));
    const Array draws = generator_or_default(options.generator)
                            .random({select(x.shape(), order), float32, x.device()});
    const Array is_kept = moveaxis(draws, axis_range(0, order.size()), order) >= options.p;
    return where(is_kept, x * (options.p < 1 ? 1 / (1 - options.p) : 0), 0);
  });
}

}  // namespace ndfuse::nn
