// Moves elements between devices, and lends them to the application.
#include "graph/write.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {
namespace {

/// Keeps an array's storage alive, and exposed if the borrower may write it.
class Loan : Noncopyable {
 public:
  Loan(const Array& x, Access access) : array_(x), exposes_(access != Access::read) {
    if (exposes_) graph::expose(storage_of(x), layout_of(x), access == Access::write);
    ++storage_of(x).loans;
  }
  ~Loan() {
    // The borrower's kernels may still be running, on any stream.
    devices::wait_for_device(array_.device());
    --storage_of(array_).loans;
    if (exposes_) graph::conceal(storage_of(array_));
  }

 private:
  Array array_;
  bool exposes_;
};

/// `x`, or if it is compressed, a decoded copy with the very same strides, gaps included.
Array decoded(const Array& x) {
  if (!storage_of(x).blocks) return x;
  Layout layout = layout_of(x);
  // Decodes all the elements from the lowest address of `x` to the highest. With negative strides,
  // `before` of them lie ahead of its first element.
  const Footprint reach(evaluated_data(x), layout.shape, layout.strides, x.dtype());
  const std::int64_t item = itemsize(x.dtype());
  const std::int64_t before =
      (reinterpret_cast<std::uintptr_t>(evaluated_data(x)) - reach.begin) / item;
  const std::int64_t length = x.size() == 0 ? 0 : (reach.end - reach.begin) / item;
  const Array all = plain(view_of(x, {{length}, {1}, layout.offset - before}));
  layout.offset = before;
  return view_of(all, std::move(layout));
}

}  // namespace

Array Transfer::run(const Array& x) const {
  const Strides dense = dense_strides(x.shape(), memory_order(layout_of(x)));
  const Dims axes = long_axes(x.shape(), axis_range(0, x.shape().size()));
  const bool is_dense = select(x.strides(), axes) == select(dense, axes);
  const Array source = is_dense ? plain(x) : cast_copy(x, x.dtype());
  const Region from = region_of(source);
  Array moved = invoke(Empty{device, x.dtype(), {x.shape(), is_dense ? dense : source.strides()}});
  devices::copy(region_of(moved), from);
  return moved;
}

Cell ReadElement::run(const Array& x) const {
  require_untraced("reading a number from an array", x);
  graph::Storage& storage = storage_of(x);
  const std::int64_t place = layout_of(x).offset + offset;
  if (storage.blocks) return ReadElement().run(plain(view_of(x, {{}, {}, place})));
  graph::evaluate(storage);
  Cell cell;
  devices::backend_of(storage.device).copy({cell.bytes}, storage.region(place, 1));
  return cell;
}

std::shared_ptr<void> Lend::run(const Array& x) const {
  require_untraced("taking an array's values out of ndfuse", x);
  if (access == Access::write) require_writable("borrow", x);
  const Array lent = decoded(x);
  std::byte* const data = evaluated_data(lent);
  return {std::make_shared<Loan>(lent, access), data};
}

}  // namespace ndfuse
