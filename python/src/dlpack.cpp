// DLPack, in both directions and in both its versioned and its older form.
#include "ndfuse/dlpack.hpp"

#include <dlpack/dlpack.h>
#include <nanobind/stl/pair.h>

#include <memory>
#include <utility>

#include "bindings.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/cuda.hpp"
#include "ndfuse/evaluation.hpp"

namespace ndfuse::python {
namespace {

using Pair = std::pair<int, int>;

template <class Managed>
constexpr bool is_versioned = std::same_as<Managed, DLManagedTensorVersioned>;
template <class Managed>
constexpr const char* capsule_name = is_versioned<Managed> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* used_name =
    is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

Pair place_of(Device device) { return {device == Device{} ? kDLCPU : kDLCUDA, device.index}; }

Device device_at(Pair place) {
  if (place.first == kDLCUDA) return {DeviceKind::cuda, place.second};
  if (place.first != kDLCPU && place.first != kDLCUDAHost) {
    throw nb::buffer_error("DLPack: the device is neither the CPU nor a CUDA GPU");
  }
  return {};
}

/// The consumer's stream, or nothing if it wants no ordering.
std::optional<cuda::StreamHandle> stream_from(std::optional<std::int64_t> stream, Device device) {
  if (device == Device{} && stream)
    throw ArgumentError("__dlpack__: an array on the CPU has no stream");
  if (stream == -1) return std::nullopt;
  if (stream.value_or(1) < 1) {
    throw ArgumentError(
        "__dlpack__: a stream is None or 1 for the default, 2, -1 or a handle, not " +
        std::to_string(stream.value_or(1)));
  }
  return stream.value_or(1);
}

using Lent = std::unique_ptr<DLManagedTensorVersioned, void (*)(DLManagedTensorVersioned*)>;

template <class Managed>
nb::object capsule_of(Managed* managed) {
  PyObject* capsule = PyCapsule_New(managed, capsule_name<Managed>, [](PyObject* self) {
    if (PyCapsule_IsValid(self, capsule_name<Managed>) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(self, capsule_name<Managed>));
    unused->deleter(unused);
  });
  if (capsule != nullptr) return nb::steal(capsule);
  managed->deleter(managed);
  throw nb::python_error();
}

DLManagedTensor* in_older_form(DLManagedTensorVersioned* tensor) {
  Lent lent(tensor, tensor->deleter);
  return new DLManagedTensor{tensor->dl_tensor, lent.release(), [](DLManagedTensor* self) {
                               auto* const inner =
                                   static_cast<DLManagedTensorVersioned*>(self->manager_ctx);
                               inner->deleter(inner);
                               delete self;
                             }};
}

nb::object export_array(const Array& self, std::optional<std::int64_t> stream,
                        std::optional<Pair> max_version, std::optional<Pair> dl_device,
                        std::optional<bool> copy) {
  const Device device = dl_device ? device_at(*dl_device) : self.device();
  const std::optional<cuda::StreamHandle> consumer = stream_from(stream, device);
  const bool versioned = max_version && max_version->first >= 1;
  // The older form cannot say that memory is read-only.
  const bool copies = copy == true || device != self.device() ||
                      self.kind() == ArrayKind::compressed || (!versioned && self.is_read_only());
  if (copies && copy == false) {
    throw nb::buffer_error(
        "__dlpack__: another device, a compressed array, or a read-only one before DLPack 1.0, "
        "needs a copy");
  }
  DLManagedTensorVersioned* const tensor = [&] {
    const GilRelease unlocked;
    return to_dlpack(copies ? asarray(self, {.device = device, .copy = true}) : self, {consumer});
  }();
  if (copies) tensor->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return versioned ? capsule_of(tensor) : capsule_of(in_older_form(tensor));
}

template <class Managed>
Array import_capsule(nb::handle capsule) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.ptr(), capsule_name<Managed>));
  if (managed == nullptr) throw nb::python_error();
  std::uint64_t flags = 0;
  if constexpr (is_versioned<Managed>) {
    if (managed->version.major != 1)
      throw nb::buffer_error("from_dlpack: only DLPack 1.x is supported");
    flags = managed->flags;
  }
  // The producer's deleter may need Python, and an array may outlive that.
  const auto deleter = [](DLManagedTensorVersioned* self) {
    auto* const inner = static_cast<Managed*>(self->manager_ctx);
    MaybeWithoutGil::release_now();
    if (inner->deleter != nullptr && nb::is_alive()) inner->deleter(inner);
    delete self;
  };
  auto outer = std::make_unique<DLManagedTensorVersioned>(
      DLManagedTensorVersioned{{1, 0}, managed, deleter, flags, managed->dl_tensor});
  Array x = ndfuse::from_dlpack(outer.get());
  std::ignore = outer.release();
  PyCapsule_SetName(capsule.ptr(), used_name<Managed>);
  return x;
}

Array from_dlpack(nb::handle object, DeviceLike device, std::optional<bool> copy) {
  const AsarrayOptions options = {.device = device.device(), .copy = copy};
  const Array shared = is_ours(object) ? array_of(object) : import_dlpack(object);
  const MaybeWithoutGil unlocked;
  Array result = asarray(shared, options);
  eval(result);
  return result;
}

}  // namespace

Array import_dlpack(nb::handle object) {
  refuse_masked(object);
  const nb::object exporter = object.attr("__dlpack__");
  const Device device = nb::hasattr(object, "__dlpack_device__")
                            ? device_at(nb::cast<Pair>(object.attr("__dlpack_device__")()))
                            : Device{};
  nb::dict ordering;
  if (device != Device{})
    ordering["stream"] = std::max<cuda::StreamHandle>(cuda::stream(device), 1);
  nb::object capsule;
  try {
    capsule = exporter("max_version"_a = nb::make_tuple(1, 0), **ordering);
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = exporter(**ordering);
  }
  if (device != Device{}) {
    // The import would wait too, but with the GIL.
    const GilRelease unlocked;
    cuda::synchronize(device);
  }
  if (PyCapsule_IsValid(capsule.ptr(), capsule_name<DLManagedTensor>) != 0) {
    return import_capsule<DLManagedTensor>(capsule);
  }
  return import_capsule<DLManagedTensorVersioned>(capsule);
}

void bind_dlpack(nb::module_& module, ArrayClass& type) {
  type.def("__dlpack__", export_array, nb::kw_only(), "stream"_a = nb::none(),
           "max_version"_a = nb::none(), "dl_device"_a = nb::none(), "copy"_a = nb::none(),
           "Exports the memory, which is exposed until the consumer lets go of it.");
  type.def("__dlpack_device__", [](const Array& self) { return place_of(self.device()); });
  module.def("from_dlpack", from_dlpack, "x"_a, nb::kw_only(), "device"_a = nb::none(),
             "copy"_a = nb::none(),
             "An array over another library's memory, unless `copy` is True.");
}

}  // namespace ndfuse::python
