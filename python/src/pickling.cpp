// An array's state is (version, dtype, shape, order, device, little-endian bytes). Pickles outlive
// releases, so each version must stay readable.
#include <nanobind/stl/tuple.h>

#include <cstring>

#include "bindings.hpp"
#include "ndfuse/access.hpp"

namespace ndfuse::python {
namespace {

constexpr int version = 1;

using State = std::tuple<int, DType, Shape, std::string, std::string, nb::object>;

/// A view of the elements' bytes, or of a copy's if they are scattered or on a GPU.
Array bytes_of(const Array& x, Order order) {
  const GilRelease unlocked;
  const std::shared_ptr<void> memory = borrow(
      (x.is_contiguous(order) ? x : copy(x, {order})).to_device(Device{}), Access::exposed_read);
  return wrap(memory.get(), uint8, {x.nbytes()}, {.read_only = true, .owner = memory});
}

nb::tuple reduce(const Array& self, int protocol) {
  const bool by_columns = self.is_contiguous(Order::f) && !self.is_contiguous(Order::c);
  const nb::object view = memory_view(nb::cast(bytes_of(self, by_columns ? Order::f : Order::c)));
  const nb::object data = protocol >= 5 ? nb::module_::import_("pickle").attr("PickleBuffer")(view)
                                        : view.attr("tobytes")();
  return nb::make_tuple(nb::module_::import_("copyreg").attr("__newobj__"),
                        nb::make_tuple(nb::type<Array>()),
                        nb::make_tuple(version, to_string(self.dtype()), self.shape(),
                                       by_columns ? "F" : "C", to_string(self.device()), data));
}

Array restored(const State& state) {
  const auto& [written_as, dtype, shape, order, device, data] = state;
  if (written_as != version)
    throw FormatError("this pickled array is of version " + std::to_string(written_as) +
                      ", which needs a newer ndfuse");
  bool copied = false;
  const Array bytes = import_buffer(data, copied);
  const GilRelease unlocked;
  const Array x = empty(shape, {.dtype = dtype, .device = Device{}, .order = order_from(order)});
  if (bytes.nbytes() != x.nbytes() || !bytes.is_contiguous()) {
    throw FormatError("a pickled array of shape " + to_string(shape) + " cannot have " +
                      std::to_string(bytes.nbytes()) + " bytes");
  }
  if (x.size() > 0)
    std::memcpy(borrow(x, Access::write).get(), borrow(bytes, Access::read).get(), x.nbytes());
  return x.to_device(device);
}

}  // namespace

void bind_pickling(nb::class_<Array>& type) {
  type.def("__reduce_ex__", reduce,
           nb::sig("def __reduce_ex__(self, protocol: typing.SupportsIndex, /) -> "
                   "tuple[typing.Any, ...]"))
      .def("__setstate__",
           [](Array* self, const State& state) { new (self) Array(restored(state)); });
}

}  // namespace ndfuse::python
