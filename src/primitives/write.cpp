// Turns a write into an input of the graph, which orders it after the readers of the old values.
#include "primitives/write.hpp"

#include "graph/write.hpp"

namespace ndfuse {

void Write::run(const Array& destination, Array value) const {
  const Layout& layout = layout_of(destination);
  const std::int64_t offset = layout_of(value).offset;
  graph::Input input = {
      .dtype = value.dtype(), .storage = graph::Ref(storage_of(value)), .map = {offset, strides}};
  // The array is given up for a handle, which `graph::write` can drop before it looks for readers.
  graph::Handle name = state_of(value).storage;
  value = Array();
  graph::write(storage_of(destination), layout, std::move(input), std::move(name));
}

void Fill::run(const Array& destination) const {
  graph::Storage& storage = storage_of(destination);
  const Layout& layout = layout_of(destination);
  ir::Backend& backend = devices::backend_of(storage.device);
  if (layout.size() > 1 || backend.capabilities.is_asynchronous)
    return graph::write(storage, layout, graph::Input::of_constant(value, storage.dtype));
  // One element is no loop at all.
  graph::prepare_write(storage, layout);
  backend.copy(storage.region(layout.offset, 1),
               {const_cast<std::byte*>(value.bytes), nullptr, itemsize(storage.dtype)});
}

}  // namespace ndfuse
