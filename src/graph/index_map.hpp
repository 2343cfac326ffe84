// Composes index maps. That is how the planner fuses through views: it turns a read of a pending
// result into reads of that result's own operands.
#pragma once

#include <optional>

#include "graph/node.hpp"

namespace ndfuse::graph {

/// The most slices in which one pass reads a node.
inline constexpr std::int64_t most_slices = 8;

/// A *slice* of a dense array is its elements at one position of one axis, such as `d[..., 0]`. If
/// `map` reads a slice of an array of `size` elements, this gives the length of that axis. It gives
/// 1 if `map` reads the whole array, and nothing for any other part.
std::optional<std::int64_t> count_slices(const Dims& loop, const IndexMap& map, std::int64_t size);

/// Gives the map from `loop` to an operand of a pending node. `outer` maps `loop` to the node's
/// result, which is dense over `extents`. `inner` maps `extents` to the operand.
///
/// There is no such map if a reshape merged axes that the operand cannot step through evenly. For
/// example, if `x` has shape (4, 5), no one stride reads `x` for `(x[:, :3] * 2).reshape(12)`.
///
/// `outer` must reach each element of the result, or of a slice of it, once, zero strides aside.
/// Any axes of `inner` after those of `extents` are ignored.
std::optional<IndexMap> compose(const Dims& loop, const IndexMap& outer, const Dims& extents,
                                const IndexMap& inner);

}  // namespace ndfuse::graph
