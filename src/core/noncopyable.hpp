// A base for guards and interfaces, whose objects have an identity and so cannot be copied or
// moved.
#pragma once

namespace ndfuse {

struct Noncopyable {
  Noncopyable() = default;
  Noncopyable(const Noncopyable&) = delete;
  Noncopyable& operator=(const Noncopyable&) = delete;
};

}  // namespace ndfuse
