// The smallest piece of what a back end is given: some bytes, on some device.
#pragma once

#include "core/dtype.hpp"
#include "core/memory.hpp"

namespace ndfuse::ir {

/// An operand of a job or a copy. Only its own device can read `data`.
struct Region {
  std::byte* data = nullptr;
  /// The allocation that `data` is in, by which a GPU orders its work. Null on the host, and for
  /// memory that belongs to another library.
  DeviceMemory* memory = nullptr;
  std::int64_t bytes = 0;
  Device device = {};

  template <class T>
  T* as() const noexcept {
    return reinterpret_cast<T*>(data);
  }
};

}  // namespace ndfuse::ir

// The back ends use the names of `ir` throughout.
namespace ndfuse::devices {
using namespace ir;
}  // namespace ndfuse::devices
