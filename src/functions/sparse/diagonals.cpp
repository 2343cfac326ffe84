// `diags_array`, which lists the triplets of each diagonal and passes them to `csr_array`.
#include <algorithm>

#include "functions/array/common.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/sparse.hpp"

namespace ndfuse::sparse {
namespace {

constexpr std::string_view op = "diags_array";

/// The square shape whose diagonal at `offset` is as long as `first`.
Shape shape_for(const Array& first, std::int64_t offset) {
  // This bound is far past what memory holds, and adding a size to it cannot overflow.
  constexpr std::int64_t farthest = std::int64_t{1} << 61U;
  if (first.ndim() != 1 || offset < -farthest || offset > farthest)
    fail<ShapeError>(op, ": shape ", first.shape(), " at offset ", offset, " gives no size");
  return Shape::filled(2, first.size() + std::abs(offset));
}

}  // namespace

SparseArray diags_array(const std::vector<Array>& diagonals, const DiagsOptions& options) {
  const ApiCall call(op, std::span(diagonals));
  if (diagonals.empty() || diagonals.size() != options.offsets.size())
    fail<ArgumentError>(op, ": ", diagonals.size(),
                        " diagonals need as many offsets, and at least "
                        "one, not ",
                        options.offsets.size());
  const Shape shape = options.shape ? *options.shape : shape_for(diagonals[0], options.offsets[0]);
  if (shape.size() != 2 || shape[0] < 0 || shape[1] < 0)
    fail<ShapeError>(op, ": shape ", shape, " is not a matrix's");
  std::vector<Array> values;
  std::vector<Array> rows;
  std::vector<Array> cols;
  for (std::size_t i = 0; i < diagonals.size(); ++i) {
    const std::int64_t offset = options.offsets[i];
    if (offset < -shape[0] || offset > shape[1])
      fail<IndexingError>(op, ": offset ", offset, " is outside shape ", shape);
    const std::int64_t top = std::max<std::int64_t>(-offset, 0);
    const std::int64_t length = std::min(shape[0] - top, shape[1] - (top + offset));
    if (diagonals[i].ndim() > 1 || (diagonals[i].size() != 1 && diagonals[i].size() != length))
      fail<ShapeError>(op, ": shape ", diagonals[i].shape(), " does not fit the ", length,
                       " places at offset ", offset);
    values.push_back(broadcast_to(diagonals[i], {length}));
    rows.push_back(arange(top, top + length, 1, {.device = diagonals[i].device()}));
    cols.push_back(rows.back() + offset);
  }
  return csr_array(concat(values), {concat(rows), concat(cols)}, {shape});
}

}  // namespace ndfuse::sparse
