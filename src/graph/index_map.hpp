#pragma once

#include <optional>

#include "graph/node.hpp"

namespace ndfuse::graph {

/// Given that `outer` reads a dense result of `extents` at each point of `loop`, and that `inner`
/// reads an operand at each element of that result, gives the map from `loop` to the operand. There
/// is none if a reshape merged axes that the operand cannot step through evenly.
///
/// `outer` must cover the result, zero strides aside. Any further axes of `inner` are ignored.
std::optional<IndexMap> compose(const Dims& loop, const IndexMap& outer, const Dims& extents,
                                const IndexMap& inner);

}  // namespace ndfuse::graph
