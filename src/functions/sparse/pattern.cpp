// Converts a pattern between coordinates, starts and its other order, using dense functions.
#include "functions/sparse/pattern.hpp"

#include "core/fork.hpp"
#include "ndfuse/sequences.hpp"
#include "ndfuse/sorting.hpp"
#include "primitives/indexing.hpp"

namespace ndfuse {
namespace {

/// Guards the caches of all patterns. Nothing is computed under it.
constinit std::mutex mutex;
[[maybe_unused]] const bool fork_safe = hold_across_fork(mutex);

/// The value cached in `place`, made if need be. Two threads may both make it, and the first wins.
template <class T, class Make>
T kept(std::optional<T>& place, const Make& make) {
  std::unique_lock lock(mutex);
  if (place) return *place;
  lock.unlock();
  T made = make();
  lock.lock();
  if (!place) place = made;
  return *place;
}

/// The offsets at which these rows of `width` elements start, as `Gather` and `Scatter` take them.
Array offsets_of(const Array& rows, std::int64_t width) {
  return width == 1 ? as_dtype(rows, int64) : as_dtype(rows, int64) * width;
}

}  // namespace

namespace detail {

Pattern::Pattern(std::int64_t majors, std::int64_t minors, const Array& minor)
    : majors_(majors),
      minors_(minors),
      dtype_(std::max({majors, minors, minor.size()}) <= ir::largest_int ? int32 : int64),
      minor_(as_indices(minor)) {}

Array Pattern::as_indices(const Array& x) const {
  const Array stored = dense(as_dtype(x, dtype_));
  if (stored.size() > 0) evaluated_data(stored);
  return view_of(stored, layout_of(stored), true);
}

Pattern::Shared Pattern::of_coordinates(std::int64_t majors, std::int64_t minors,
                                        const Array& major, const Array& minor) {
  auto pattern = std::make_shared<Pattern>(majors, minors, minor);
  pattern->major_ = pattern->as_indices(major);
  return pattern;
}

Pattern::Shared Pattern::of_starts(std::int64_t minors, const Array& starts, const Array& minor) {
  auto pattern = std::make_shared<Pattern>(starts.size() - 1, minors, minor);
  pattern->starts_ = pattern->as_indices(starts);
  return pattern;
}

Array Pattern::major() const {
  return major_ ? *major_ : as_indices(sparse::runs_of(starts(), count()));
}

Array Pattern::starts() const {
  return kept(starts_, [&] {
    const Array one = ones({}, {int64, minor_.device()});
    return as_indices(sparse::starts_of(sparse::summed_at(majors_, major(), one)));
  });
}

Pattern::Flipped Pattern::flipped() const {
  return kept(flipped_, [&]() -> Flipped {
    const Array source = argsort(minor_);
    const Array lengths = sparse::summed_at(minors_, minor_, ones({}, {int64, minor_.device()}));
    return {of_starts(majors_, sparse::starts_of(lengths), sparse::gathered(major(), source)),
            source};
  });
}

Pattern::Shared Pattern::on(Device device) const {
  if (major_)
    return of_coordinates(majors_, minors_, on_device(*major_, device), on_device(minor_, device));
  return of_starts(minors_, on_device(starts(), device), on_device(minor_, device));
}

bool Pattern::equals(const Pattern& other) const {
  if (this == &other) return true;
  return majors_ == other.majors_ && minors_ == other.minors_ && count() == other.count() &&
         all(minor_ == other.minor_) &&
         all(major_ || other.major_ ? major() == other.major() : starts() == other.starts());
}

}  // namespace detail

namespace sparse {

SparseArray made_like(const SparseArray& model, Pattern::Shared pattern, Array data) {
  const bool is_coo = model.format() == SparseFormat::coo;
  if (!is_coo && pattern->has_coordinates()) pattern = pattern->compressed();
  return SparseAccess::make(std::move(pattern), std::move(data), by_columns(model), is_coo);
}

SparseArray sorted_by(const SparseArray& x, bool columns) {
  if (by_columns(x) == columns) return x;
  const auto [pattern, source] = pattern_of(x).flipped();
  return SparseAccess::make(pattern, gathered(x.data(), source), columns, false);
}

Array gathered(const Array& x, const Array& positions) {
  Shape shape = x.shape();
  shape[0] = positions.size();
  const std::int64_t width = x.ndim() == 1 ? 1 : x.shape(1);
  return gather(dense(x), offsets_of(positions, width), shape, width);
}

Array summed_at(std::int64_t size, const Array& positions, const Array& values) {
  if (values.dtype() == bool_) return summed_at(size, positions, as_dtype(values, int64)) != 0;
  Shape shape = values.ndim() == 2 ? values.shape() : positions.shape();
  const std::int64_t width = values.ndim() == 2 ? shape[1] : 1;
  const Array terms = broadcast_to(values, shape);
  shape[0] = size;
  Array out = zeros(shape, {values.dtype(), values.device()});
  invoke(Scatter{true, width}, out, terms, offsets_of(positions, width));
  return out;
}

Array starts_of(const Array& lengths) {
  return cumulative_sum(lengths, {.dtype = int64, .include_initial = true});
}

Array runs_of(const Array& starts, std::int64_t total) {
  const Array steps =
      summed_at(total + 1, starts(slice(1, none)), ones({}, {int64, starts.device()}));
  return cumulative_sum(steps(slice(0, total)));
}

StoredCsr stored_csr(const Pattern& pattern, const Array& data, std::optional<DType> index_dtype) {
  const DType index = index_dtype.value_or(pattern.minor().dtype());
  return {pattern.minors(), as_dtype(pattern.starts(), index), as_dtype(pattern.minor(), index),
          dense(data)};
}

}  // namespace sparse
}  // namespace ndfuse
