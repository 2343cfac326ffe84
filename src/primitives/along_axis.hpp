// The primitives whose results depend on a whole row of the operand: scans, sorts, searches and
// transforms. Each is a job, and ir/array_jobs.hpp says which dtypes it takes.
#pragma once

#include "primitives/elementwise.hpp"

namespace ndfuse {

/// The running sums of `x` along `axis`, or with `multiplies`, the running products.
struct Scan {
  bool multiplies;
  std::size_t axis;

  Array result(const Array& x) const { return empty_on(x, x.shape(), x.dtype()); }
  ir::ScanJob job(JobOperands& bind, Region out, const Array& x) const {
    const std::int64_t outer = product(select(x.shape(), axis_range(0, axis)));
    const std::int64_t length = x.shape()[axis];
    return {x.dtype(), multiplies, outer, length, x.size() / outer / length, out, bind.as_dense(x)};
  }
  Array run_traced(const Array& x) const;
};

/// Sorts and searches compare bools as their bytes.
inline DType compared_as(const Array& x) { return x.dtype() == bool_ ? uint8 : x.dtype(); }

/// `x` sorted along its last axis, or with `gives_positions`, the order that would sort it.
struct Sort {
  bool gives_positions, descending;
  /// As in `SortJob`. With any, `x` may not be traced.
  std::span<const ir::SortJob::Places> wanted = {};

  Array result(const Array& x) const {
    return empty_on(x, x.shape(), gives_positions ? int64 : x.dtype());
  }
  ir::SortJob job(JobOperands& bind, Region out, const Array& x) const {
    return {compared_as(x),   gives_positions, descending, x.size() / x.shape(-1), x.shape(-1), out,
            bind.as_dense(x), wanted};
  }
  Array run_traced(const Array& x) const;
};

/// Where each of `needles` belongs in the vector `sorted`, which has the same dtype: before the
/// elements that equal it, or with `after_equals`, after them.
struct Search {
  bool after_equals;

  Array result(const Array& sorted, const Array& needles) const {
    return empty_on(sorted, needles.shape(), int64);
  }
  ir::SearchJob job(JobOperands& bind, Region out, const Array& sorted,
                    const Array& needles) const {
    return {compared_as(sorted),   after_equals,          needles.size(), sorted.size(), out,
            bind.as_dense(sorted), bind.as_dense(needles)};
  }
  Array run_traced(const Array& sorted, const Array& needles) const;
};

/// At each of `points`, the line through the `knots` and their `values`, which are float64 vectors.
struct Interpolate {
  Array result(const Array& points, const Array& /*knots*/, const Array& /*values*/) const {
    return cast_copy(points, float64, Order::c);
  }
  ir::InterpolationJob job(JobOperands& bind, Region out, const Array& points, const Array& knots,
                           const Array& values) const {
    return {points.size(), knots.size(), out, bind.as_dense(knots), bind.as_dense(values)};
  }
  Array run_traced(const Array& points, const Array& knots, const Array& values) const;
};

/// The unscaled Fourier transform of `length` points along the last axis. With `real`, it goes from
/// real rows to `length / 2 + 1` terms, or with `inverse` too, back again, which destroys `x`.
struct Fft {
  bool real, inverse;
  std::int64_t length;
  /// How many axes before the last are transformed too. With any, there is no gradient.
  std::size_t planes = 0;

  Array result(const Array& x) const {
    Shape shape = x.shape();
    shape.back() = real && !inverse ? (length / 2) + 1 : length;
    return empty_on(x, shape,
                    real && inverse ? real_part(x.dtype()) : result_type(x.dtype(), complex64));
  }
  ir::FftJob job(JobOperands& bind, Region out, const Array& x) const {
    return {result_type(x.dtype(), complex64),
            real,
            inverse,
            x.size() / x.shape(-1),
            length,
            out,
            bind.as_dense(x),
            std::span(x.shape().end() - 1 - planes, planes)};
  }
  Array run_traced(const Array& x) const;
};

}  // namespace ndfuse
