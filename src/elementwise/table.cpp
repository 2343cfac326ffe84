// The public `op_table()`: the op table without its type rules and costs.
#include "elementwise/table.hpp"

#include <algorithm>

namespace ndfuse {

std::span<const OpInfo> op_table() noexcept {
  static constexpr auto infos = [] {
    std::array<OpInfo, ops::op_count> all{};
    std::ranges::transform(ops::table, all.begin(), &ops::Row::info);
    return all;
  }();
  return infos;
}

}  // namespace ndfuse
