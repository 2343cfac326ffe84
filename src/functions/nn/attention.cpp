// Attention is computed for one block of heads and queries at a time, whose scores fit the cache.
// The backward pass computes each block again.
#include <cmath>

#include "functions/nn/common.hpp"
#include "ndfuse/products.hpp"

namespace ndfuse::nn {
namespace {

constexpr std::string_view op = "scaled_dot_product_attention";

struct Block {
  double scale;
  double dropout_p;
  bool is_causal;
  /// The number of its first query.
  std::int64_t first = 0;
  random::Generator generator = random::Generator(0);

  /// The operands are the queries, keys and values, and then any mask.
  Arrays operator()(const Arrays& operands) const {
    Array scores = matmul(operands[0], operands[1].mT()) * scale;
    if (operands.size() > 3) {
      const Array& mask = operands[3];
      scores = mask.dtype() == bool_ ? where(mask, scores, -infinity)
                                     : scores + as_dtype(mask, scores.dtype());
    }
    if (is_causal) {
      const Array lag =
          positions(scores.device(), {scores.shape(-2), scores.shape(-1)}, {1, -1}, first);
      scores = where(as_dtype(lag, int32) >= 0, scores, -infinity);
    }
    const Array top = autodiff::untraced([&] { return max(scores, {-1, true}); });
    Array weights = exp(std::move(scores) - where(top == -infinity, 0, top));
    const Array total = sum(weights, {.axis = -1, .keepdims = true});
    weights = std::move(weights) * (1 / where(total == 0, 1, total));
    random::Generator draws = generator;
    if (dropout_p != 0) weights = dropout(weights, {dropout_p, true, &draws});
    return {matmul(weights, operands[2])};
  }
};

/// Fills `out`. Each operand has its batch axes. They are cut from `axis` on until the scores are
/// small enough.
void attend(const Arrays& operands, const Array& out, std::size_t axis, Block block,
            random::Generator* generator) {
  // With fewer queries, a block's products would be bound by reading the keys.
  constexpr std::int64_t least_queries = 32;
  const std::size_t queries = out.shape().size() - 2;
  const std::int64_t bytes = out.nbytes() / out.shape(-1) * operands[1].shape(-2);
  const std::int64_t most =
      capabilities(out).is_asynchronous ? tuning.window_block_bytes : tuning.score_block_bytes;
  if (bytes <= most || axis > queries) {
    Arrays seen = operands;
    if (block.is_causal) {
      const Slice visible = slice(0, block.first + out.shape(-2));
      for (const int i : {1, 2}) seen[i] = seen[i](ellipsis, visible, slice());
      if (seen.size() > 3) seen[3] = seen[3](ellipsis, visible);
    }
    if (generator != nullptr) block.generator = generator->spawn(1)[0];
    return out.assign(autodiff::with_gradient_of(seen, [&] { return block(seen); }, block)[0]);
  }
  const std::int64_t length = out.shape()[axis];
  const std::int64_t step = std::max(most / (bytes / length), axis == queries ? least_queries : 1);
  for (std::int64_t first = 0; first < length; first += step) {
    const Slice range = slice(first, first + step);
    Arrays parts = operands;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      if (axis < queries || i == 0 || i == 3) parts[i] = along(parts[i], axis, range);
    }
    if (axis == queries) block.first = first;
    attend(parts, along(out, axis, range), axis + 1, block, generator);
  }
}

Shape batch_of(const Array& x) { return select(x.shape(), axis_range(0, x.shape().size() - 2)); }

/// `x` with its axis of heads cut in two, the first of length `outer`.
Array in_groups(const Array& x, std::int64_t outer) {
  Shape shape = batch_of(x);
  shape.back() = outer;
  return reshape(x, joined(shape, {x.shape(-3) / outer, x.shape(-2), x.shape(-1)}));
}

/// Queries, keys and values, with any mask, each broadcast to one batch.
Arrays checked_operands(Arrays operands, const std::optional<Array>& mask, bool is_grouped) {
  Shape batch;
  const Array query = operands[0];
  const Array key = operands[1];
  if (query.shape(-1) != key.shape(-1) || key.shape(-2) != operands[2].shape(-2)) {
    fail<ShapeError>(op, ": queries of shape ", query.shape(), ", keys of ", key.shape(),
                     " and values of ", operands[2].shape(), " do not fit together");
  }
  const std::int64_t groups = is_grouped ? key.shape(-3) : 1;
  if (is_grouped &&
      (groups == 0 || query.shape(-3) % groups != 0 || operands[2].shape(-3) != groups))
    fail<ShapeError>(op, ": keys of shape ", key.shape(), " and values of ", operands[2].shape(),
                     " need one number of heads, which divides that of ", query.shape());
  for (const Array& x : operands) {
    Shape own = batch_of(x);
    if (is_grouped) own.back() = query.shape(-3);
    batch = broadcast(op, batch, own);
  }
  if (mask) {
    require_on(op, *mask, query.device());
    if (mask->dtype() != bool_ && !is_real_float(mask->dtype()))
      fail<DTypeError>(op, ": a mask is of bools, or of floats to add, not of ", mask->dtype(),
                       "; for 0 and 1, pass mask != 0");
    const Shape scores = joined(batch, {query.shape(-2), key.shape(-2)});
    if (broadcast(op, mask->shape(), scores) != scores)
      fail<ShapeError>(op, ": a mask of shape ", mask->shape(), " does not fit scores of ", scores);
    operands.push_back(broadcast_to(*mask, scores));
  }
  if (is_grouped) {
    for (Array& x : operands) x = in_groups(x, groups);
    batch.back() = groups;
    batch.push_back(query.shape(-3) / groups);
  }
  for (Array& x : operands) x = broadcast_to(x, joined(batch, {x.shape(-2), x.shape(-1)}));
  return operands;
}

}  // namespace

Array scaled_dot_product_attention(const Array& query, const Array& key, const Array& value,
                                   const AttentionOptions& options) {
  return invoke(op, {query, key, value}, [&] {
    for (const Array* x : {&query, &key, &value}) {
      require_floats(op, *x);
      require_matrices(op, *x);
    }
    const DType dtype = result_type(query.dtype(), result_type(key.dtype(), value.dtype()));
    const DType working = working_dtype(dtype);
    const bool is_grouped =
        options.enable_gqa && std::min({query.ndim(), key.ndim(), value.ndim()}) > 2;
    const Arrays operands = checked_operands(
        {as_dtype(query, working), as_dtype(key, working), as_dtype(value, working)},
        options.attn_mask, is_grouped);
    // The result has the queries' order in memory, so that heads which were cut from rows join
    // again.
    Shape shape = joined(batch_of(operands[0]), {query.shape(-2), value.shape(-1)});
    checked_size(op, shape, working);
    const Array out =
        invoke(Empty{query.device(),
                     working,
                     {shape, dense_strides(shape, memory_order(layout_of(operands[0])))}});
    const double scale =
        options.scale.value_or(1 / std::sqrt(std::max(static_cast<double>(query.shape(-1)), 1.0)));
    if (key.shape(-2) == 0) {
      out.assign(0);
    } else if (out.size() > 0) {
      attend(operands, out, 0, {scale, options.dropout_p, options.is_causal},
             options.dropout_p != 0 ? &generator_or_default(options.generator) : nullptr);
    }
    if (!is_grouped) return as_dtype(out, dtype);
    shape = select(shape, axis_range(0, shape.size() - 4));
    return as_dtype(
        reshape(out, joined(shape, {query.shape(-3), query.shape(-2), value.shape(-1)})), dtype);
  });
}

}  // namespace ndfuse::nn
