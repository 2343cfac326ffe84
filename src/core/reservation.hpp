// Counts memory that is no array's against the context's budget.
#pragma once

#include <algorithm>

#include "core/context.hpp"
#include "core/memory.hpp"

namespace ndfuse {

/// Charges the budget for memory that no `Buffer` holds, such as a tape's entries, or what a parser
/// needs for a damaged file. Call `add` before that memory is allocated.
class Reservation : Noncopyable {
 public:
  explicit Reservation(std::int64_t bytes = 0) { add(bytes); }
  ~Reservation() {
    if (bytes_ > uncounted) refund(*payer_, {}, bytes_ - uncounted);
  }

  void add(std::int64_t bytes) {
    if (bytes_ + bytes > uncounted) {
      charge(*payer_, {}, bytes_ + bytes - std::max(bytes_, uncounted));
      confirm_charge(*payer_, {});
    }
    bytes_ += bytes;
  }

 private:
  /// The first 256 KB are free. An ordinary header takes less, so mapping its file needs no budget.
  static constexpr std::int64_t uncounted = std::int64_t{256} << 10U;

  std::shared_ptr<ContextState> payer_ = this_context().share();
  std::int64_t bytes_ = 0;
};

}  // namespace ndfuse
