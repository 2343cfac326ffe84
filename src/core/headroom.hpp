// Memory that is set aside before a call into a library, such as FFTW, that ends the process if it
// runs out.
#pragma once

#include <cstdint>

#include "core/noncopyable.hpp"

namespace ndfuse {

/// Keeps address space free for a library that calls `malloc` and cannot survive its refusal. While
/// a `Headroom` is alive, ndfuse's own large allocations leave its bytes free.
class Headroom : Noncopyable {
 public:
  /// Throws `MemoryLimitError` if the system does not have `bytes` left, even after the pool is
  /// emptied.
  explicit Headroom(std::int64_t bytes);
  ~Headroom();

  /// Whether the process's resource limits leave `bytes`, beside all the headroom that is kept.
  static bool has_room_for(std::int64_t bytes) noexcept;
  /// Whether any headroom is kept. It makes no system call.
  static bool is_kept() noexcept;

 private:
  std::int64_t bytes_;
};

}  // namespace ndfuse
