// The primitive behind convolutions and dense layers. It has no rule of its own, since the
// cotangent of its first operand would be the whole matrix of windows.
#pragma once

#include "primitives/memory.hpp"

namespace ndfuse {

/// `ir::ContractionJob`, for a device that has ndfuse's own kernels. `a` has the axis of groups,
/// `row_rank` axes of rows, and then those of the depth, which is not empty. `b` has the shape
/// (groups, depth, columns), and the result (rows..., groups, columns).
struct Contraction {
  std::size_t row_rank;
  ir::Epilogue epilogue;

  Array result(const Array& a, const Array& b, const Array* /*bias*/) const {
    Shape shape = select(a.shape(), axis_range(1, 1 + row_rank));
    shape.push_back(b.shape(0));
    shape.push_back(b.shape(2));
    return empty_on(a, shape, a.dtype());
  }
  ir::ContractionJob job(JobOperands& bind, Region out, const Array& a, const Array& b,
                         const Array* bias) const {
    const auto part = [&](std::size_t first, std::size_t last) {
      Layout axes = {select(a.shape(), axis_range(first, last)),
                     select(a.strides(), axis_range(first, last))};
      collapse(axes.shape, std::array{&axes.strides});
      return axes;
    };
    return {a.dtype(),
            b.shape(0),
            part(1, 1 + row_rank),
            part(1 + row_rank, a.shape().size()),
            a.strides()[0],
            bind.as_is(a),
            {bind.as_is(b).data, nullptr, itemsize(b.dtype()), b.shape(1), b.shape(2),
             b.strides()[1], b.strides()[2], b.strides()[0]},
            bias != nullptr ? bind.as_dense(*bias) : Region(),
            out,
            epilogue};
  }
};

}  // namespace ndfuse
