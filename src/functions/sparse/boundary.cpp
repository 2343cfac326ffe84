// Imposes boundary conditions, and the small conveniences of a sparse array: one element, scaling
// in place, and printing.
#include <ostream>

#include "functions/sparse/systems.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/front.hpp"
#include "ndfuse/print.hpp"

namespace ndfuse {
namespace sparse {
namespace {

SparseArray zeroed(std::string_view op, const SparseArray& a, const Array& indices,
                   const Scalar& diagonal, bool columns_too) {
  const ApiCall call(op, a.data(), indices, diagonal);
  require_square(op, a);
  require_on(op, indices, a.device());
  const Array is_fixed = zeros({a.shape(0)}, {bool_, a.device()});
  set_at(is_fixed, {indices}, true);
  const Array fixed = nonzero(is_fixed)[0];
  Array is_cleared = gathered(is_fixed, a.row());
  if (columns_too) is_cleared = is_cleared | gathered(is_fixed, a.col());
  const Array ones = full({fixed.size()}, diagonal, {result_type(a.dtype(), diagonal), a.device()});
  const SparseArray cleared = a.with_data(as_dtype(where(is_cleared, false, a.data()), a.dtype()));
  return (cleared + coo_array(ones, {fixed, fixed}, {a.shape()})).asformat(a.format());
}

}  // namespace

SparseArray zero_rows(const SparseArray& a, const Array& rows, const Scalar& diagonal) {
  return zeroed("zero_rows", a, rows, diagonal, false);
}

SparseArray zero_rows_columns(const SparseArray& a, const Array& rows, const Scalar& diagonal) {
  return zeroed("zero_rows_columns", a, rows, diagonal, true);
}

}  // namespace sparse

Array SparseArray::operator()(std::int64_t row, std::int64_t col) const {
  const ApiCall call("index", data_, row, col);
  std::array at = {row, col};
  for (std::size_t axis = 0; axis < 2; ++axis) {
    if (at[axis] < -shape(axis) || at[axis] >= shape(axis))
      fail<IndexingError>("index (", row, ", ", col, ") is out of range for shape ", shape());
    at[axis] += at[axis] < 0 ? shape(axis) : 0;
  }
  const auto [major, minor] = by_columns_ ? std::array{at[1], at[0]} : at;
  const Array starts = pattern_->starts();
  const Slice run =
      slice(starts(major).item<std::int64_t>(), starts(major + 1).item<std::int64_t>());
  return as_dtype(ndfuse::sum(where(pattern_->minor()(run) == minor, data_(run), false)), dtype());
}

const SparseArray& SparseArray::operator*=(const Scalar& factor) const& {
  data_ *= factor;
  return *this;
}

const SparseArray& SparseArray::operator/=(const Scalar& divisor) const& {
  data_ /= divisor;
  return *this;
}

std::string to_string(const SparseArray& x) {
  constexpr std::int64_t shown_at_each_end = 10;
  std::string lines = text("<SparseArray: ", to_string(x.format()), ", ", x.dtype(), ' ', x.shape(),
                           ", ", x.nnz(), " stored, on ", x.device(), '>');
  const Array rows = x.row();
  const Array cols = x.col();
  for (std::int64_t i = 0; i < x.nnz(); ++i) {
    if (i == shown_at_each_end && x.nnz() > 2 * shown_at_each_end) {
      lines += "\n  ...";
      i = x.nnz() - shown_at_each_end;
    }
    lines += text("\n  (", rows(i).item<std::int64_t>(), ", ", cols(i).item<std::int64_t>(), ")  ",
                  to_string(Array(x.data()(i))));
  }
  return lines;
}

std::ostream& operator<<(std::ostream& out, const SparseArray& x) { return out << to_string(x); }

}  // namespace ndfuse
