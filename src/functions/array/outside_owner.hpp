// The owner that the C interface and DLPack pass to `wrap`, for memory that a C callback frees.
#pragma once

#include "core/noncopyable.hpp"

namespace ndfuse {

/// Calls `release(user)` when it is destroyed. Set `release` only once nothing more can fail, so
/// that a call that throws leaves the memory with its caller.
template <class User>
struct OutsideOwner : Noncopyable {
  ~OutsideOwner() {
    if (release != nullptr) release(user);
  }

  void (*release)(User*) = nullptr;
  User* user = nullptr;
};

}  // namespace ndfuse
