// Keeps a damaged or hostile file from making its reader pass the context's memory budget.
#pragma once

#include <algorithm>

#include "core/memory.hpp"

namespace ndfuse::io {

/// Charges the budget for memory whose size a file decides and that no `Buffer` holds, such as that
/// of a library's parser. Call `add` before that memory is allocated.
class Reservation : Noncopyable {
 public:
  explicit Reservation(std::int64_t bytes = 0) { add(bytes); }
  ~Reservation() {
    if (bytes_ > uncounted) refund(payer_, {}, bytes_ - uncounted);
  }

  void add(std::int64_t bytes) {
    if (bytes_ + bytes > uncounted) {
      charge(payer_, {}, bytes_ + bytes - std::max(bytes_, uncounted));
      confirm_charge(payer_, {});
    }
    bytes_ += bytes;
  }

 private:
  /// The first 256 KB are free. An ordinary header takes less, so mapping its file needs no budget.
  static constexpr std::int64_t uncounted = std::int64_t{256} << 10U;

  ContextState& payer_ = this_context();
  std::int64_t bytes_ = 0;
};

}  // namespace ndfuse::io
