#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

struct DLManagedTensorVersioned;

namespace ndfuse {

struct ToDLPackOptions {
  /// For an array on a GPU, the consumer's stream, which waits for the array's work. With none,
  /// nothing waits.
  std::optional<std::uintptr_t> stream = 1;
};

/// Lends the memory, which is exposed until the consumer calls the tensor's deleter. A compressed
/// array lends a decoded copy.
NDFUSE_API DLManagedTensorVersioned* to_dlpack(const Array& x, const ToDLPackOptions& options = {});

/// An array over the tensor's memory. Unless this throws, the array owns the tensor. On a GPU, it
/// first waits for the device.
NDFUSE_API Array from_dlpack(DLManagedTensorVersioned* tensor);

}  // namespace ndfuse
