// `diagonal`, a view whose stride is the sum of a matrix's two strides, and `trace`, its sum.
#include "functions/linalg/stacks.hpp"

namespace ndfuse::linalg {

View diagonal(Array given, const DiagonalOptions& options) {
  const Array x = taken(given);
  const ApiCall call("diagonal", x, options.offset);
  require_matrices("diagonal", x);
  Layout layout = layout_of(x);
  const std::int64_t cols = layout.shape.back();
  const std::int64_t col_stride = layout.strides.back();
  layout.shape.pop_back();
  layout.strides.pop_back();
  const std::int64_t rows = layout.shape.back();
  const std::int64_t offset = std::clamp(options.offset, -rows, cols);
  const std::int64_t row = std::max<std::int64_t>(-offset, 0);
  const std::int64_t col = std::max<std::int64_t>(offset, 0);
  layout.offset += (row * layout.strides.back()) + (col * col_stride);
  layout.shape.back() = std::min(rows - row, cols - col);
  layout.strides.back() += col_stride;
  return view_of(x, std::move(layout));
}

Array trace(const Array& x, const TraceOptions& options) {
  return invoke("trace", {x}, [&] {
    require_matrices("trace", x);
    return sum(diagonal(x, {options.offset}), {-1, options.dtype});
  });
}

}  // namespace ndfuse::linalg
