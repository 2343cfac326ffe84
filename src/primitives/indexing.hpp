// The primitives that pick elements by offsets or by a mask. Each is a job. An *offset* is an int64
// count of elements from an array's first, and is in range. A *run* is the adjacent elements that
// one offset picks.
#pragma once

#include "primitives/elementwise.hpp"

namespace ndfuse {

/// The runs of `source` at `offsets`, each `run` elements long, one after another as an array of
/// `shape`. The result has the source's `stored_dtype`, so exposed bools come as uint8: see
/// `gather`.
struct Gather {
  const Shape& shape;
  std::int64_t run;

  Array result(const Array& source, const Array& /*offsets*/) const {
    return empty_on(source, shape, storage_of(source).stored_dtype());
  }
  ir::GatherJob job(JobOperands& bind, Region out, const Array& source, const Array& offsets) const;
  Array run_traced(const Array& source, const Array& offsets) const;
};

/// Writes the runs of `values`, each `length` elements long, to `destination` at `offsets`, or with
/// `adds`, adds them there. An operand that may overlap the destination is copied first.
struct Scatter {
  bool adds;
  std::int64_t length;

  void run(const Array& destination, const Array& values, const Array& offsets) const;
  void run_traced(const Array& destination, const Array& values, const Array& offsets) const;
};

/// The elements of `values` at which `mask` is true, or with no `values`, their positions in C
/// order. `count` must be the number of true elements.
struct MaskedSelect {
  std::int64_t count;

  Array result(const Array& mask, const Array* values) const {
    return empty_on(mask, {count}, values != nullptr ? values->dtype() : int64);
  }
  ir::MaskedSelectJob job(JobOperands& bind, Region out, const Array& mask,
                          const Array* values) const {
    return {values != nullptr ? values->dtype() : int64, mask.size(), out,
            values != nullptr ? bind.as_dense(*values) : Region(), bind.as_dense(mask)};
  }
  Array run_traced(const Array& mask, const Array* values) const;
};

/// What int64 arrays of one shape pick along the first axes of an array, one for each axis. It
/// takes small arrays on the CPU, and reads any on a GPU. It declines all else, an index that is
/// out of range included.
struct Pick {
  static constexpr std::size_t most_axes = 3;
  std::span<const Array* const> indices;

  std::optional<Array> read(const Array& x) const;
  /// `values` has the dtype of `x`.
  bool write(const Array& x, const Array& values) const;
};

/// `Gather`, as a stored array with the dtype of `source`.
Array gather(const Array& source, const Array& offsets, const Shape& shape, std::int64_t run);

}  // namespace ndfuse
