#pragma once

namespace ndfuse {

/// Gives wrapped memory back to C code. Set `release` once nothing more can fail, so that a call
/// that throws leaves the memory with its caller.
template <class User>
struct OutsideOwner {
  OutsideOwner() = default;
  OutsideOwner(const OutsideOwner&) = delete;
  OutsideOwner& operator=(const OutsideOwner&) = delete;
  ~OutsideOwner() {
    if (release != nullptr) release(user);
  }

  void (*release)(User*) = nullptr;
  User* user = nullptr;
};

}  // namespace ndfuse
