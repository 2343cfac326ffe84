#include "ndfuse/products.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include "define.hpp"
#include "ndfuse/sparse.hpp"

namespace ndfuse::python {
namespace {

using PairedAxes = std::variant<std::int64_t, std::pair<Dims, Dims>>;

ArrayObject einstein_sum(const std::string& subscripts, const nb::args& operands) {
  if (operands.size() == 1 && is_array(operands[0])) {
    if (auto view = detail::einsum_view(subscripts, array_of(operands[0])))
      return nb::borrow<ArrayObject>(new_array(*view));
  }
  const std::vector<Array> arrays = Converted<std::vector<Array>>(operands).value;
  return nb::borrow<ArrayObject>(new_result([&] {
    const MaybeWithoutGil unlocked;
    return einsum(subscripts, arrays);
  }()));
}

std::vector<std::pair<int, int>> path(const std::string& subscripts, const nb::args& operands) {
  const std::vector<Array> arrays = Converted<std::vector<Array>>(operands).value;
  const MaybeWithoutGil unlocked;
  return einsum_path(subscripts, arrays);
}

}  // namespace

void bind_products(nb::module_& module) {
  const auto product = [](const Array& x1, const Array& x2) { return matmul(x1, x2); };
  define(module, "matmul", product, "x1"_a, "x2"_a,
         "The products of the matrices along the last two axes.");
  const auto with_sparse = [&](auto function) {
    define(module, "matmul", function, "x1"_a, "x2"_a, "With a sparse matrix.");
  };
  with_sparse([](SparseArray& x1, SparseArray& x2) { return matmul(x1, x2); });
  with_sparse([](SparseArray& x1, const Array& x2) { return matmul(x1, x2); });
  with_sparse([](const Array& x1, SparseArray& x2) { return matmul(x1, x2); });
  define(
      module, "vecdot",
      [](const Array& x1, const Array& x2, std::int64_t axis) { return vecdot(x1, x2, {axis}); },
      "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1, "The sum of `conj(x1) * x2` along an axis.");
  define(
      module, "tensordot",
      [](const Array& x1, const Array& x2, const PairedAxes& axes) {
        if (const auto* count = std::get_if<std::int64_t>(&axes))
          return tensordot(x1, x2, {*count});
        return tensordot(x1, x2, std::get<1>(axes).first, std::get<1>(axes).second);
      },
      "x1"_a, "x2"_a, "axes"_a = 2,
      "The sum of products over so many last and first axes, or over two lists of axes.");
  define(
      module, "kron", [](const Array& a, const Array& b) { return kron(a, b); }, "a"_a, "b"_a,
      "The Kronecker product.");
  module.def("einsum", einstein_sum, "subscripts"_a, "operands"_a,
             nb::sig("def einsum(subscripts: str, *operands: ndfuse._typing.ArrayLike) -> Array"),
             "Einstein's sum, such as 'ij,...jk->...ik', in the order that costs least. With one "
             "operand and nothing to sum, as in 'ii->i', it is a view.");
  module.def("einsum_path", path, "subscripts"_a, "operands"_a,
             nb::sig("def einsum_path(subscripts: str, *operands: ndfuse._typing.ArrayLike) -> "
                     "list[tuple[int, int]]"),
             "The order of `einsum`: each step takes two operands out of the list, and appends "
             "their product.");
}

}  // namespace ndfuse::python
