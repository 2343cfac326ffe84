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
Array bytes_of(const Array& x, Order order, Access access) {
  const GilRelease unlocked;
  const std::shared_ptr<void> memory =
      borrow((x.is_contiguous(order) ? x : copy(x, {order})).to_device(Device{}), access);
  return wrap(memory.get(), uint8, {x.nbytes()}, {.read_only = true, .owner = memory});
}

nb::object data_of(const Array& x, Order order, int protocol) {
  const auto view = [&](Access access) {
    return memory_view(nb::cast(bytes_of(x, order, access)));
  };
  const auto copied = [&] { return view(Access::read).attr("tobytes")(); };
  if (protocol < 5) return copied();
  try {
    return nb::module_::import_("pickle").attr("PickleBuffer")(view(Access::exposed_read));
  } catch (const MemoryLimitError&) {
    // Lending the memory first computes what is pending on it, and copying does not.
    return copied();
  }
}

nb::tuple reduce(const Array& self, int protocol) {
  const bool by_columns = self.is_contiguous(Order::f) && !self.is_contiguous(Order::c);
  const nb::object data = data_of(self, by_columns ? Order::f : Order::c, protocol);
  return nb::make_tuple(nb::module_::import_("copyreg").attr("__newobj__"),
                        nb::make_tuple(nb::handle(reinterpret_cast<PyObject*>(array_type))),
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

void bind_pickling(ArrayClass& type) {
  type.def("__reduce_ex__", reduce,
           nb::sig("def __reduce_ex__(self, protocol: typing.SupportsIndex, /) -> "
                   "tuple[typing.Any, ...]"))
      .def("__setstate__",
           [](Destination self, const State& state) { rebind(self.object, restored(state)); });
}

}  // namespace ndfuse::python
