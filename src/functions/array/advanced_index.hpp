#pragma once

#include "functions/array/common.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse {

/// The elements that an index with arrays picks, checked against their array.
class AdvancedIndex {
 public:
  AdvancedIndex(std::string_view op, const Array& x, const std::vector<Key>& keys);

  const Shape& shape() const noexcept { return shape_; }

  Array read() const { return gather(view_, offsets_, shape_, run_); }
  /// Writes `values` there, or adds them. They have the array's dtype, and broadcast to `shape()`.
  void write(bool adds, const Array& values) const {
    invoke(Scatter{adds, run_}, view_, broadcast_to(values, shape_), offsets_);
  }

 private:
  /// The array, with the entries that are no arrays applied.
  Array view_;
  Shape shape_;
  /// Where each run starts, from the first element of `view_`.
  Array offsets_;
  /// The adjacent elements that are picked together.
  std::int64_t run_ = 1;
};

/// The flat positions at which a mask is true, or the elements of `values` there.
Array masked_select(const Array& mask, const Array* values = nullptr);

/// Throws unless `mask` has the lengths of `shape` from `axis` on. The standard lets any be 0.
void require_mask_fits(std::string_view op, const Array& mask, const Shape& shape,
                       std::size_t axis);

}  // namespace ndfuse
