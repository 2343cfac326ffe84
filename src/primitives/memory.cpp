// Moves elements between devices, and lends them to the application.
#include "graph/write.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse {
namespace {

/// Keeps an array's storage alive, and exposed if the borrower may write it.
class Loan {
 public:
  Loan(const Array& x, Access access) : array_(x), exposes_(access != Access::read) {
    if (exposes_) graph::expose(storage_of(x), layout_of(x), access == Access::write);
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    // The borrower's kernels may still be running, on any stream.
    devices::wait_for_device(array_.device());
    if (exposes_) graph::conceal(storage_of(array_));
  }

 private:
  Array array_;
  bool exposes_;
};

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
  graph::Storage& storage = storage_of(x);
  const std::int64_t place = layout_of(x).offset + offset;
  if (storage.blocks) return ReadElement().run(plain(view_of(x, {{}, {}, place})));
  graph::evaluate(storage);
  Cell cell;
  devices::backend_of(storage.device).copy({cell.bytes}, storage.region(place, 1));
  return cell;
}

std::shared_ptr<void> Lend::run(const Array& x) const {
  if (access == Access::write) require_writable("borrow", x);
  const Array lent = decoded(x);
  std::byte* const data = evaluated_data(lent);
  return {std::make_shared<Loan>(lent, access), data};
}

}  // namespace ndfuse
