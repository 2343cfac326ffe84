// Sharing arrays with other libraries through DLPack 1.x, without copying.

#pragma once

#include <cstdint>
#include <optional>

#include "ndfuse/array.hpp"

struct DLManagedTensorVersioned;

namespace ndfuse {

/// Options of `to_dlpack`.
struct ToDLPackOptions {
  /// For an array on a GPU, the consumer's stream, which is made to wait for the array's work. The
  /// default, 1, is CUDA's legacy default stream. With `none`, nothing waits.
  std::optional<std::uintptr_t> stream = 1;
};

/// Computes `x` and returns a tensor that shares its memory. The consumer must call the tensor's
/// deleter. Until then the storage is exposed: ops read it before they return. A compressed array
/// lends a decoded copy.
NDFUSE_API DLManagedTensorVersioned* to_dlpack(const Array& x, const ToDLPackOptions& options = {});

/// Returns an array that shares the tensor's memory. The array takes ownership of the tensor,
/// unless the call throws. For a tensor on a GPU, it first waits for the device. Throws
/// `ArgumentError` for a null tensor or another major version, and `DTypeError` or `DeviceError`
/// for an unsupported type or device.
NDFUSE_API Array from_dlpack(DLManagedTensorVersioned* tensor);

}  // namespace ndfuse
