// Indexing by arrays of integers or bools, which NumPy calls advanced indexing. The functions in
// indexing.cpp use it to turn an index into the offsets that `Gather` and `Scatter` take.
#pragma once

#include "functions/array/common.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse {

/// The elements of `x` that `keys` select. The constructor throws if the keys do not fit `x`.
class AdvancedIndex {
 public:
  AdvancedIndex(std::string_view op, const Array& x, const std::vector<Key>& keys);

  const Shape& shape() const noexcept { return shape_; }

  Array read() const { return gather(view_, offsets_, shape_, run_); }
  /// Writes `values` to the selected elements, or with `adds`, adds them. `values` has the array's
  /// dtype, and broadcasts to `shape()`.
  void write(bool adds, const Array& values) const {
    invoke(Scatter{adds, run_}, view_, broadcast_to(values, shape_), offsets_);
  }

 private:
  /// The view that results from applying only the keys that are not arrays.
  Array view_;
  Shape shape_;
  /// Where each run starts, from the first element of `view_`.
  Array offsets_;
  /// The length of a run: the adjacent elements that one offset selects.
  std::int64_t run_ = 1;
};

/// The flat positions at which a mask is true, or the elements of `values` there.
Array masked_select(const Array& mask, const Array* values = nullptr);

/// Throws unless `mask` has the lengths of `shape` from `axis` on. The array API standard also
/// allows a length of 0 on any axis of a mask.
void require_mask_fits(std::string_view op, const Array& mask, const Shape& shape,
                       std::size_t axis);

}  // namespace ndfuse
