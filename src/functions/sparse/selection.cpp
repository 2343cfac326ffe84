// Slices, `take`, triangles and the diagonal of a sparse array, composed of gathers of its indices.
#include "functions/sparse/selection.hpp"

#include <algorithm>

#include "functions/array/advanced_index.hpp"

namespace ndfuse {
namespace sparse {
namespace {

/// A vector of `length` with no memory behind it. Slicing it applies the dense rules for slices.
Array axis_of(const SparseArray& x, std::int64_t length) {
  return view_of(empty_on(x.data(), {}, bool_), {{length}, {1}});
}

/// How far right of the diagonal each entry is.
Array offsets_of(const SparseArray& x) { return as_dtype(x.col(), int64) - x.row(); }

SparseArray sliced_rows(const SparseArray& x, const Slice& range) {
  const Layout kept = layout_of(axis_of(x, x.shape(0))(range));
  const std::int64_t count = kept.shape[0];
  const std::int64_t step = count > 1 ? kept.strides[0] : 1;
  if (count == x.shape(0) && step == 1) return x;
  if (step < 0 || x.format() == SparseFormat::csr)
    return take(x, positions(x.device(), {count}, {step}, kept.offset));
  const Array distance = as_dtype(x.row(), int64) - kept.offset;
  Array is_kept = (distance >= 0) & (distance <= (count - 1) * step);
  if (step > 1) is_kept = is_kept & (distance % step == 0);
  const SparseArray part = selected(x.tocoo(), is_kept);
  const Array row = floor_divide(as_dtype(part.row(), int64) - kept.offset, step);
  return made_like(x,
                   by_columns(x) ? Pattern::of_coordinates(x.shape(1), count, part.col(), row)
                                 : Pattern::of_coordinates(count, x.shape(1), row, part.col()),
                   part.data());
}

}  // namespace

SparseArray selected(const SparseArray& x, const Array& mask) {
  const Pattern& all = pattern_of(x);
  const Array at = masked_select(mask);
  return made_like(x,
                   Pattern::of_coordinates(all.majors(), all.minors(), gathered(all.major(), at),
                                           gathered(all.minor(), at)),
                   gathered(x.data(), at));
}

Runs::Runs(const Pattern& pattern, const Array& chosen) {
  const Array first = as_dtype(gathered(pattern.starts(), chosen), int64);
  starts = starts_of(gathered(pattern.starts()(slice(1, none)), chosen) - first);
  const auto total = starts(-1).item<std::int64_t>();
  run = runs_of(starts, total);
  source = positions(chosen.device(), {total}, {1}) + gathered(first - starts(slice(0, -1)), run);
}

SparseArray take(const SparseArray& x, const Array& indices, const FirstAxis& options) {
  const ApiCall call("take", x.data(), indices);
  require_vector("take", "indices", indices);
  require_on("take", indices, x.device());
  if (indices.size() > 0) require_integers("take", "indices", indices.dtype());
  const bool columns = normalize_axis("take", options.axis, 2) == 1;
  const std::int64_t length = x.shape(options.axis);
  Array chosen = cast_copy(indices, int64);
  const Array is_outside =
      (chosen >= length) | (chosen < (is_signed(indices.dtype()) ? -length : 0));
  if (any(is_outside)) {
    fail<IndexingError>("take: index ", indices(argmax(is_outside).item<std::int64_t>()).item(),
                        " is out of range for length ", length);
  }
  chosen = where(chosen < 0, chosen + length, chosen);
  const SparseArray whole = sorted_by(x, columns);
  const Pattern& pattern = pattern_of(whole);
  const Runs runs(pattern, chosen);
  return SparseAccess::make(Pattern::of_starts(pattern.minors(), runs.starts,
                                               gathered(pattern.minor(), runs.source)),
                            gathered(whole.data(), runs.source), columns, false)
      .asformat(x.format());
}

SparseArray tril(const SparseArray& x, const TriangleOptions& options) {
  const ApiCall call("tril", x.data());
  return selected(x, offsets_of(x) <= options.k);
}

SparseArray triu(const SparseArray& x, const TriangleOptions& options) {
  const ApiCall call("triu", x.data());
  return selected(x, offsets_of(x) >= options.k);
}

SparseArray eliminate_zeros(const SparseArray& x) {
  const ApiCall call("eliminate_zeros", x.data());
  return selected(x, as_dtype(x.data(), bool_));
}

}  // namespace sparse

SparseArray SparseArray::operator()(const Slice& rows, const Slice& cols) const {
  const ApiCall call("index", data_);
  // The major axis is sliced first, as that is the cheap one.
  const SparseArray part =
      by_columns_ ? sparse::sliced_rows(sparse::sliced_rows(T(), cols).T(), rows)
                  : sparse::sliced_rows(sparse::sliced_rows(*this, rows).T(), cols).T();
  return part.pattern_ == pattern_ ? copy() : part;
}

Array SparseArray::diagonal(std::int64_t k) const {
  return invoke("diagonal", {data_}, [&] {
    k = std::clamp(k, -shape(0), shape(1));
    const std::int64_t length =
        k < 0 ? std::min(shape(0) + k, shape(1)) : std::min(shape(0), shape(1) - k);
    const Array rows = row();
    const Array cols = col();
    const Array at = masked_select(as_dtype(cols, int64) - rows == k);
    return sparse::summed_at(length, sparse::gathered(k < 0 ? cols : rows, at),
                             sparse::gathered(data_, at));
  });
}

}  // namespace ndfuse
