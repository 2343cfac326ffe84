// The jobs on plain arrays: indexing, scans, sorts and transforms. Every operand is stored, has no
// gaps and is in C order, unless its comment says otherwise. `out` is not empty, and overlaps no
// other operand. No result depends on the number of threads. A job's `elements()` is its work, as
// a count of elements that are only moved. A job that lacks it is taken to be long.
#pragma once

#include "ir/compressed_blocks.hpp"
#include "ir/summary.hpp"

namespace ndfuse::ir {

/// `out[i * run + j] = source[offsets[i] + j]`, for `i` below `count` and `j` below `run`.
struct GatherJob {
  DType dtype;
  std::int64_t count, run;
  /// `offsets` are int64, are measured in elements, and are in range. `source` may have any
  /// strides.
  Region out, source, offsets;
  /// Set if `source` is compressed. `order` then lists each `i`, by ascending offset.
  const CompressedBlocks* blocks = nullptr;
  Region order = {};

  std::int64_t elements() const noexcept { return blocks != nullptr ? no_limit : count * run; }
  Summary summary() const {
    return {"gather", dtype, loop_of({count, run}), out.bytes + offsets.bytes, out.bytes};
  }
};

/// A gather by `count` int64 indices along each of the first axes of `source`, which it checks as
/// it goes. It waits for its work, and sets `strayed` if one was out of range. Only a GPU runs it.
struct PickJob {
  struct Axis {
    Region indices = {};
    std::int64_t extent = 0, stride = 0;
  };

  DType dtype;
  std::int64_t count, run;
  Region out, source;
  /// The last may be unused, and have no indices.
  std::array<Axis, 3> axes;
  bool& strayed;

  Summary summary() const {
    return {"gather", dtype, loop_of({count, run}), out.bytes + axes[0].indices.bytes, out.bytes};
  }
};

/// `out[offsets[i] + j] = values[i * run + j]`, or with `adds`, `+=`, which the CPU does in the
/// order of `i`. If an offset is assigned twice, the last value wins. Offsets that differ are at
/// least `run` apart.
struct ScatterJob {
  DType dtype;
  bool adds;
  std::int64_t count, run;
  /// `out` may have any strides.
  Region out, values, offsets;
  /// All of `out` lies in the `span` elements from the offset `lowest`.
  std::int64_t lowest = 0, span = 0;

  std::int64_t elements() const noexcept { return count * run; }
  Summary summary() const {
    return {adds ? "scatter_add" : "scatter", dtype, loop_of({count, run}),
            values.bytes + offsets.bytes, values.bytes};
  }
};

/// The elements of `values` where the `length` bools of `mask` are true. With no `values`, it gives
/// their int64 positions.
struct MaskedSelectJob {
  DType dtype;
  std::int64_t length;
  Region out, values, mask;

  std::int64_t elements() const noexcept { return length; }
  Summary summary() const {
    return {"compress", dtype, loop_of({length}), values.bytes + mask.bytes, out.bytes};
  }
};

/// Running sums or products along the middle axis of the shape (outer, length, inner). It takes no
/// bools and no half floats.
struct ScanJob {
  DType dtype;
  bool multiplies;
  std::int64_t outer, length, inner;
  Region out, in;

  std::int64_t elements() const noexcept { return outer * length * inner; }
  Summary summary() const {
    return {multiplies ? "cumulative_prod" : "cumulative_sum", dtype,
            loop_of({outer, length, inner}), in.bytes, out.bytes};
  }
};

/// Sorts each row of real numbers, stably and with NaN last. With `gives_positions`, `out` gets the
/// int64 order instead. Without that option, the dtype must not be a single byte or a half float.
struct SortJob {
  struct Places {
    std::int64_t begin, end;
  };

  DType dtype;
  bool gives_positions, descending;
  std::int64_t rows, length;
  Region out, in;
  /// If there are any, only these ascending ranges of each row need be right, and not their zeros'
  /// signs.
  std::span<const Places> wanted = {};

  std::int64_t elements() const noexcept { return rows * length * 8; }
  Summary summary() const {
    return {wanted.empty() ? (gives_positions ? "argsort" : "sort") : "select", dtype,
            loop_of({rows, length}), in.bytes, out.bytes};
  }
};

/// The int64 place of each of `count` real `needles` among the `length` elements of `sorted`:
/// before its equals, or with `after_equals`, after them.
struct SearchJob {
  DType dtype;
  bool after_equals;
  std::int64_t count, length;
  Region out, sorted, needles;

  std::int64_t elements() const noexcept { return count * 8; }
  Summary summary() const {
    return {"search", dtype, loop_of({count, length}), sorted.bytes + needles.bytes, out.bytes};
  }
};

/// Replaces each of the `count` points in `out` by `scalar::interpolated` of it, among the `length`
/// `knots` and their `values`. All are float64.
struct InterpolationJob {
  std::int64_t count, length;
  Region out, knots, values;

  std::int64_t elements() const noexcept { return count * 8; }
  Summary summary() const {
    return {"interpolate", float64, loop_of({count, length}),
            out.bytes + knots.bytes + values.bytes, out.bytes};
  }
};

/// An unscaled Fourier transform of each row. `dtype` is complex. With `real`, it goes from real
/// rows to `length / 2 + 1` terms. With `real` and `inverse`, it goes back, and destroys `in`.
struct FftJob {
  DType dtype;
  bool real, inverse;
  std::int64_t rows, length;
  Region out, in;
  /// The lengths of the axes before the last that are transformed too. Only a GPU is given any.
  Shape planes = {};

  Summary summary() const {
    return {real ? "real_fft" : "fft", dtype, loop_of({rows, length}), in.bytes, out.bytes};
  }
};

}  // namespace ndfuse::ir
