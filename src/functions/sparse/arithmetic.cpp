// Elementwise functions and reductions of sparse arrays. Each is composed of dense functions of the
// stored values, so it runs on any device.
#include "elementwise/table.hpp"
#include "functions/array/complex_parts.hpp"
#include "functions/sparse/assembly.hpp"
#include "functions/sparse/selection.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sorting.hpp"

namespace ndfuse {
namespace sparse {
namespace {

/// `op` on two sparse arrays of one shape, in the format of `a`. Unequal patterns are merged, and a
/// missing entry counts as 0.
SparseArray combined(Op op, const SparseArray& a, const SparseArray& given) {
  const std::string_view name = ops::row(op).info.name;
  const ApiCall call(name, a.data(), given.data());
  require_on(name, given.data(), a.device());
  if (a.shape() != given.shape())
    fail<ShapeError>(name, ": sparse shapes ", a.shape(), " and ", given.shape(), " differ");
  const auto of = [op](const Array& x, const Array& y) {
    return ndfuse::apply(op, std::array<Operand, 2>{x, y});
  };
  const Pattern& first = pattern_of(a);
  // A COO array is not re-sorted here: `Assembly` sorts it below anyway, and its other order may
  // need more memory than the array does.
  const SparseArray b =
      given.format() == SparseFormat::coo ? given : sorted_by(given, by_columns(a));
  if (by_columns(a) == by_columns(b) && first.equals(pattern_of(b)))
    return a.with_data(of(a.data(), b.data()));

  const Assembly both(first.majors(), first.minors(),
                      concat({first.major(), by_columns(a) ? b.col() : b.row()}),
                      concat({first.minor(), by_columns(a) ? b.row() : b.col()}));
  const Array slots = both.slots();
  const std::int64_t count = both.pattern()->count();
  const Array values = of(summed_at(count, slots(slice(0, a.nnz())), a.data()),
                          summed_at(count, slots(slice(a.nnz(), none)), b.data()));
  SparseArray result = made_like(a, both.pattern(), values);
  if (op != Op::multiply) return result;
  // A product keeps the places where both arrays have an entry. Where only one has, it keeps the
  // result if that is not 0, which happens when the entry is infinite or NaN.
  const Array sources = summed_at(count, slots, ones({}, {int8, a.device()}));
  return selected(result, (sources == 2) | as_dtype(values, bool_));
}

/// The elements of `b`, broadcast to the shape of `a`, at the places where `a` has entries.
Array beside(std::string_view op, const SparseArray& a, const Array& b) {
  require_on(op, b, a.device());
  if (broadcast(op, a.shape(), b.shape()) != a.shape())
    fail<ShapeError>(op, ": shape ", b.shape(), " does not broadcast to the sparse ", a.shape());
  if (b.size() == 1) return reshape(b, {});
  const Array matrix = b.ndim() == 1 ? b(newaxis) : b;
  return matrix(matrix.shape(0) == 1 ? zeros({}, {int64, a.device()}) : a.row(),
                matrix.shape(1) == 1 ? zeros({}, {int64, a.device()}) : a.col());
}

/// `op` on the stored values of `a` and the dense or scalar `b`. The pattern stays the same.
SparseArray scaled(Op op, const SparseArray& a, const Operand& b) {
  const std::string_view name = ops::row(op).info.name;
  const ApiCall call(name, a.data(), b);
  const Array factors = b.array() != nullptr ? beside(name, a, *b.array()) : Array();
  return a.with_data(ndfuse::apply(
      op, std::array{Operand(a.data()), b.array() != nullptr ? Operand(factors) : b}));
}

/// Sorts entries into groups, one for each result of a reduction: rows, columns, or the whole.
struct Groups {
  Groups(std::string_view op, const SparseArray& x, const OptionalAxis& options) {
    if (!options.axis) {
      size = static_cast<double>(x.shape(0)) * static_cast<double>(x.shape(1));
      return;
    }
    const std::size_t axis = normalize_axis(op, *options.axis, 2);
    size = static_cast<double>(x.shape(axis));
    count = x.shape(1 - axis);
    of_entry = axis == 0 ? x.col() : x.row();
  }

  Array sums(const Array& values) const {
    if (!of_entry) return ndfuse::sum(values);
    const DType dtype = widened_for_sum(values.dtype());
    // `summed_at` adds the terms one by one, not pairwise, so floats need double precision.
    const DType wide = is_inexact(dtype) ? result_type(dtype, float64) : dtype;
    return as_dtype(summed_at(count, *of_entry, as_dtype(values, wide)), dtype);
  }

  /// The number of elements in each group, stored or not. It is a double, as it can pass 2^63.
  double size = 0;
  std::int64_t count = 1;
  /// The group of each entry. None if the whole matrix is one group.
  std::optional<Array> of_entry;
};

/// `max` if `greatest`, and otherwise `min`. A group that is not full also has a 0 to compare.
Array extreme(std::string_view op, bool greatest, const SparseArray& x,
              const OptionalAxis& options) {
  return invoke(op, {x.data()}, [&] {
    require_real(op, x.dtype());
    const Groups groups(op, x, options);
    if (groups.size == 0)
      fail<ShapeError>(op, ": shape ", x.shape(), " has no elements to choose from");
    Array found = zeros(options.axis ? Shape{groups.count} : Shape{}, {x.dtype(), x.device()});
    if (groups.of_entry) {
      // The last write to a place wins, so the values are sorted to put the extreme last. NaN sorts
      // last in both directions, and so propagates.
      const Array order = argsort(x.data(), {.descending = !greatest});
      set_at(found, {gathered(*groups.of_entry, order)}, gathered(x.data(), order));
    } else if (x.nnz() > 0) {
      found = greatest ? ndfuse::max(x.data()) : ndfuse::min(x.data());
    }
    const Array is_full =
        groups.sums(broadcast_to(ones({}, {int64, x.device()}), {x.nnz()})) == groups.size;
    return where(is_full, found, greatest ? maximum(found, false) : minimum(found, false));
  });
}

}  // namespace

SparseArray apply(Op op, const SparseArray& x) {
  const auto of = [op](const Array& values) {
    return ndfuse::apply(op, std::array{Operand(values)});
  };
  const SparseArray result = x.with_data(of(x.data()));
  const ApiCall call(ops::row(op).info.name, x.data());
  if (of(zeros({}, {x.dtype(), Device{}})))
    fail<ArgumentError>(ops::row(op).info.name, ": it does not take 0 to 0; use toarray, or data");
  return result;
}

SparseArray pow(const SparseArray& x, const Scalar& exponent) {
  if (exponent.real() > 0) return scaled(Op::pow, x, exponent);
  fail<ArgumentError>("pow: the exponent ", exponent,
                      " does not take 0 to 0; use toarray, or data");
}

Array sum(const SparseArray& x, const OptionalAxis& options) {
  return invoke("sum", {x.data()}, [&] { return Groups("sum", x, options).sums(x.data()); });
}

Array mean(const SparseArray& x, const OptionalAxis& options) {
  return invoke("mean", {x.data()}, [&] {
    const Groups groups("mean", x, options);
    const Array values = as_dtype(x.data(), working_dtype(x.dtype()));
    Array means = groups.sums(values) / groups.size;
    // Where the sum overflowed, divide each term first. That rounds more, but cannot overflow.
    if (!all(isfinite(means)) && groups.size > 0) {
      const Array share = full({}, 1 / groups.size, {real_part(values.dtype()), x.device()});
      means = where(isfinite(means), means, groups.sums(times_real(values, share)));
    }
    return as_dtype(means, inexact_dtype(x.dtype()));
  });
}

Array count_nonzero(const SparseArray& x, const OptionalAxis& options) {
  return invoke("count_nonzero", {x.data()}, [&] {
    return Groups("count_nonzero", x, options).sums(as_dtype(x.data(), bool_));
  });
}

Array min(const SparseArray& x, const OptionalAxis& options) {
  return extreme("min", false, x, options);
}
Array max(const SparseArray& x, const OptionalAxis& options) {
  return extreme("max", true, x, options);
}

}  // namespace sparse

SparseArray operator+(const SparseArray& a, const SparseArray& b) {
  return sparse::combined(Op::add, a, b);
}
SparseArray operator-(const SparseArray& a, const SparseArray& b) {
  return sparse::combined(Op::subtract, a, b);
}
SparseArray operator*(const SparseArray& a, const SparseArray& b) {
  return sparse::combined(Op::multiply, a, b);
}
SparseArray operator-(const SparseArray& a) { return sparse::negative(a); }
SparseArray operator*(const SparseArray& a, const Operand& b) {
  return sparse::scaled(Op::multiply, a, b);
}
SparseArray operator/(const SparseArray& a, const Operand& b) {
  return sparse::scaled(Op::divide, a, b);
}

}  // namespace ndfuse
