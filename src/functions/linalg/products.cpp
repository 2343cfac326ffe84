// The public products of two arrays. `matmul` and `tensordot` reshape their operands for
// `multiplied`, and the rest compose elementwise ops and sums.
#include "ndfuse/products.hpp"

#include "functions/linalg/multiply.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/linalg.hpp"

namespace ndfuse {
namespace {

using linalg::joined;

/// `x` with `axis` last.
Array with_last(std::string_view op, const Array& x, std::int64_t axis) {
  return moveaxis(x, normalize_axis(op, axis, x.shape().size()), -1);
}

Dims other_axes(const Array& x, const Dims& axes) {
  Dims others;
  for (const std::int64_t axis : axis_range(0, x.shape().size())) {
    if (!contains(axes, axis)) others.push_back(axis);
  }
  return others;
}

Array as_matrix(const Array& x, const Dims& row_axes, const Dims& col_axes) {
  return reshape(permute_dims(x, joined(row_axes, col_axes)),
                 {product(select(x.shape(), row_axes)), product(select(x.shape(), col_axes))});
}

}  // namespace

Array matmul(const Array& x1, const Array& x2) {
  return invoke("matmul", {x1, x2}, [&]() -> Array {
    if (linalg::SmallProduct::takes(x1, x2)) return invoke(linalg::SmallProduct{}, x1, x2);
    if (x1.ndim() == 0 || x2.ndim() == 0)
      fail<ShapeError>("matmul: shapes ", x1.shape(), " and ", x2.shape(), " need an axis each");
    const Array a = x1.ndim() == 1 ? x1(newaxis) : x1;
    const Array b = x2.ndim() == 1 ? x2(slice(), newaxis) : x2;
    if (a.shape(-1) != b.shape(-2)) {
      fail<ShapeError>("matmul: shapes ", x1.shape(), " and ", x2.shape(), " do not fit, as ",
                       a.shape(-1), " columns meet ", b.shape(-2), " rows");
    }
    Array result = linalg::multiplied(a, b);
    if (x1.ndim() == 1) result = result(ellipsis, 0, slice());
    return x2.ndim() == 1 ? result(ellipsis, 0) : result;
  });
}

void detail::matmul_in_place(const Array& x, const Array& factor) {
  const ApiCall call("matmul_in_place", x, factor);
  require_writable("matmul", x);
  const Array result = matmul(x, factor);
  if (!casts_within_kind(result.dtype(), x.dtype()))
    fail<DTypeError>("matmul in place: the result is ", result.dtype(), ", not ", x.dtype());
  if (result.shape() != x.shape())
    fail<ShapeError>("matmul in place: the result has shape ", result.shape(), ", not ", x.shape());
  x.assign(result);
}

Array vecdot(const Array& x1, const Array& x2, const LastAxis& options) {
  return invoke("vecdot", {x1, x2}, [&] {
    const DType dtype = result_type(x1.dtype(), x2.dtype());
    const Array a = with_last("vecdot", x1, options.axis);
    const Array b = with_last("vecdot", x2, options.axis);
    if (a.shape(-1) != b.shape(-1)) {
      fail<ShapeError>("vecdot: shapes ", x1.shape(), " and ", x2.shape(), " differ along axis ",
                       options.axis);
    }
    broadcast("vecdot", a.shape(), b.shape());
    return linalg::summed_products(as_dtype(linalg::conjugate(a), dtype), as_dtype(b, dtype), -1);
  });
}

Array tensordot(const Array& x1, const Array& x2, const TensordotOptions& options) {
  if (options.axes < 0 || options.axes > std::min(x1.ndim(), x2.ndim())) {
    fail<AxisError>("tensordot: shapes ", x1.shape(), " and ", x2.shape(), " cannot pair ",
                    options.axes, " axes");
  }
  return tensordot(x1, x2, axis_range(x1.ndim() - options.axes, x1.ndim()),
                   axis_range(0, options.axes));
}

Array tensordot(const Array& x1, const Array& x2, const Dims& axes1, const Dims& axes2) {
  return invoke("tensordot", {x1, x2}, [&] {
    const Dims summed1 = normalize_axes("tensordot", axes1, x1.shape().size());
    const Dims summed2 = normalize_axes("tensordot", axes2, x2.shape().size());
    if (select(x1.shape(), summed1) != select(x2.shape(), summed2)) {
      fail<ShapeError>("tensordot: axes ", axes1, " of shape ", x1.shape(), " do not match axes ",
                       axes2, " of shape ", x2.shape());
    }
    const Dims kept1 = other_axes(x1, summed1);
    const Dims kept2 = other_axes(x2, summed2);
    const Shape shape = joined(select(x1.shape(), kept1), select(x2.shape(), kept2));
    checked_size("tensordot", shape, result_type(x1.dtype(), x2.dtype()));
    return reshape(linalg::multiplied(as_matrix(x1, kept1, summed1), as_matrix(x2, summed2, kept2)),
                   shape);
  });
}

Array linalg::dot(const Array& a, const Array& b) {
  return invoke("dot", {a, b}, [&] {
    if (a.ndim() == 0 || b.ndim() == 0) return a * b;
    return b.ndim() <= 2 ? matmul(a, b) : tensordot(a, b, {-1}, {-2});
  });
}

Array linalg::inner(const Array& a, const Array& b) {
  return invoke("inner", {a, b}, [&] {
    return b.ndim() < 2 || a.ndim() == 0 ? dot(a, b) : dot(a, matrix_transpose(b));
  });
}

Array kron(const Array& a, const Array& b) {
  return invoke("kron", {a, b}, [&] {
    const int rank = std::max(a.ndim(), b.ndim());
    Shape shape;
    Shape spread_a;
    Shape spread_b;
    for (int axis = -rank; axis < 0; ++axis) {
      const std::int64_t outer = -axis <= a.ndim() ? a.shape(axis) : 1;
      const std::int64_t inner = -axis <= b.ndim() ? b.shape(axis) : 1;
      shape.push_back(checked_size("kron", {outer, inner}, bool_));
      // The product has two axes for each of the result's. Leaving out those of length 1 keeps its
      // rank within the limit.
      if (outer != 1) spread_a.push_back(outer), spread_b.push_back(1);
      if (inner != 1) spread_a.push_back(1), spread_b.push_back(inner);
    }
    Array result = empty_on(a, shape, result_type(a.dtype(), b.dtype()));
    if (result.size() == 0) return result;
    reshape(result, broadcast("kron", spread_a, spread_b))
        .assign(reshape(a, spread_a) * reshape(b, spread_b));
    return result;
  });
}

Array linalg::outer(const Array& x1, const Array& x2) {
  return invoke("outer", {x1, x2}, [&] {
    require_vector("outer", "x1", x1);
    require_vector("outer", "x2", x2);
    return x1(slice(), newaxis) * x2;
  });
}

Array linalg::cross(const Array& x1, const Array& x2, const LastAxis& options) {
  return invoke("cross", {x1, x2}, [&]() -> Array {
    const Array a = with_last("cross", x1, options.axis);
    const Array b = with_last("cross", x2, options.axis);
    if (a.shape(-1) != 3 || b.shape(-1) != 3) {
      fail<ShapeError>("cross: shapes ", x1.shape(), " and ", x2.shape(),
                       " must have length 3 along axis ", options.axis);
    }
    broadcast("cross", a.shape(), b.shape());
    const auto minor = [&](int i, int j) {
      return (a(ellipsis, i) * b(ellipsis, j)) - (a(ellipsis, j) * b(ellipsis, i));
    };
    return stack({minor(1, 2), minor(2, 0), minor(0, 1)}, {options.axis});
  });
}

}  // namespace ndfuse
