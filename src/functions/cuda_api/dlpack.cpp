// `to_dlpack` and `from_dlpack`, which share an array's memory with other libraries, on the CPU or
// a GPU. They are built on `borrow` and `wrap`.
#include "ndfuse/dlpack.hpp"

#include <dlpack/dlpack.h>

#include "core/text.hpp"
#include "functions/array/outside_owner.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/cuda.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

DLDataType data_type(DType dtype) {
  DLDataTypeCode code = dtype >= complex64 ? kDLComplex : kDLFloat;
  if (dtype <= uint64) code = dtype <= int64 ? kDLInt : kDLUInt;
  if (dtype == bool_) code = kDLBool;
  if (dtype == bfloat16) code = kDLBfloat;
  return {.code = static_cast<std::uint8_t>(code),
          .bits = static_cast<std::uint8_t>(8 * itemsize(dtype)),
          .lanes = 1};
}

DType dtype_for(DLDataType type) {
  for (int index = 0; index <= static_cast<int>(complex128); ++index) {
    const DLDataType known = data_type(static_cast<DType>(index));
    if (known.code == type.code && known.bits == type.bits && type.lanes == 1)
      return static_cast<DType>(index);
  }
  fail<DTypeError>("from_dlpack: type code ", type.code, " of ", type.bits,
                   " bits is not supported");
}

Device device_for(DLDevice device) {
  if (device.device_type == kDLCUDA) return {DeviceKind::cuda, device.device_id};
  if (device.device_type != kDLCPU && device.device_type != kDLCUDAHost)
    fail<DeviceError>("from_dlpack: the device is neither the CPU nor a CUDA GPU");
  return {};
}

/// An exported tensor with all that it points to. The consumer frees it through the tensor's
/// deleter.
struct Export {
  DLManagedTensorVersioned managed =
      {};  // NOLINT(bugprone-invalid-enum-default-initialization): all is set
  std::shared_ptr<void> memory;
  Shape shape;
  Strides strides;
};

}  // namespace

DLManagedTensorVersioned* to_dlpack(const Array& x, const ToDLPackOptions& options) {
  auto held = std::make_unique<Export>();
  const bool on_host = x.device() == Device{};
  const Access access = x.is_read_only() ? Access::exposed_read : Access::write;
  held->memory = on_host ? borrow(x, access) : cuda::borrow_on(x, access, options.stream);
  held->shape = x.shape();
  held->strides = x.strides();
  held->managed = {
      .version = {.major = 1, .minor = 0},
      .manager_ctx = held.get(),
      .deleter =
          [](DLManagedTensorVersioned* self) { delete static_cast<Export*>(self->manager_ctx); },
      .flags = (x.is_read_only() ? DLPACK_FLAG_BITMASK_READ_ONLY : 0) |
               (x.kind() == ArrayKind::compressed ? DLPACK_FLAG_BITMASK_IS_COPIED : 0),
      .dl_tensor = {.data = held->memory.get(),
                    .device = {on_host ? kDLCPU : kDLCUDA, x.device().index},
                    .ndim = x.ndim(),
                    .dtype = data_type(x.dtype()),
                    .shape = held->shape.data(),
                    .strides = held->strides.data(),
                    .byte_offset = 0}};
  return &held.release()->managed;
}

Array from_dlpack(DLManagedTensorVersioned* tensor) {
  if (tensor == nullptr || tensor->version.major != 1)
    fail<ArgumentError>("from_dlpack: it takes a tensor of DLPack 1.x");
  const DLTensor& given = tensor->dl_tensor;
  if (given.ndim < 0 || given.ndim > max_rank || (given.ndim > 0 && given.shape == nullptr))
    fail<ShapeError>("from_dlpack: the tensor needs a shape of rank 0 to ", max_rank);
  const auto owner = std::make_shared<OutsideOwner<DLManagedTensorVersioned>>();
  WrapOptions options = {.read_only = (tensor->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0,
                         .owner = owner,
                         .device = device_for(given.device)};
  const auto dims = [&](const std::int64_t* values) { return Dims(std::span(values, given.ndim)); };
  if (given.strides != nullptr) options.strides = dims(given.strides);
  Array x = wrap(static_cast<std::byte*>(given.data) + given.byte_offset, dtype_for(given.dtype),
                 dims(given.shape), options);
  owner->release = tensor->deleter;
  owner->user = tensor;
  return x;
}

}  // namespace ndfuse
