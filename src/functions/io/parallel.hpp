// How the readers of text formats use several threads: each parses some pieces of a block of text.
#pragma once

#include "core/team.hpp"

namespace ndfuse::io {

/// Calls `parse()` on each of `pieces`, which together hold so many `bytes` of text.
template <class Pieces>
void parse_all(Pieces& pieces, std::int64_t bytes) {
  constexpr int cost_of_a_byte = 12;
  Team({}, Workload{pieces.size() > 1 ? bytes : 0, cost_of_a_byte})
      .share(std::ssize(pieces), 1,
             [&](std::int64_t index, std::int64_t /*end*/) { pieces[index].parse(); });
}

}  // namespace ndfuse::io
