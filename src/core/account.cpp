// The ways through an account that touch what all threads share.
#include "core/account.hpp"

#include <algorithm>

namespace ndfuse {

std::int64_t Account::used() const noexcept {
  std::int64_t bytes = charged_;
  for (const Credit& credit : credits_) bytes -= credit.bytes;
  // Other threads may have charged and freed between those loads.
  return std::max<std::int64_t>(bytes, 0);
}

void Account::reset_peak() noexcept {
  collect_all();
  peak_ = charged_.load();
}

bool Account::add_to_charged(std::int64_t bytes) noexcept {
  const auto try_to_add = [&] {
    std::int64_t before = charged_;
    do {
      if (bytes > limit - before) return false;
    } while (!charged_.compare_exchange_weak(before, before + bytes));
    return true;
  };
  // A shard thus never holds more than it has had in use at once.
  if (!credits_.empty()) collect(credits_[thread_state().shard]);
  if (try_to_add()) return true;
  collect_all();
  return try_to_add();
}

void Account::raise_peak() noexcept {
  collect_all();
  const std::int64_t now = charged_;
  std::int64_t highest = peak_;
  while (now > highest && !peak_.compare_exchange_weak(highest, now)) {
  }
}

void Account::collect(Credit& credit) noexcept {
  if (credit.bytes != 0) charged_ -= credit.bytes.exchange(0);
}

void Account::collect_all() noexcept {
  for (Credit& credit : credits_) collect(credit);
}

}  // namespace ndfuse
