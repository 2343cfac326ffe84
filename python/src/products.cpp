#include "ndfuse/products.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include "define.hpp"

namespace ndfuse::python {
namespace {

using PairedAxes = std::variant<std::int64_t, std::pair<Dims, Dims>>;

template <class Function>
void bind_subscripted(nb::module_& module, const char* name, Function function, const char* result,
                      const char* doc) {
  const std::string signature = std::string("def ") + name +
                                "(subscripts: str, *operands: ndfuse._typing.ArrayLike) -> " +
                                result;
  module.def(
      name,
      [function](const std::string& subscripts, const nb::args& operands) {
        const std::vector<Array> arrays = Converted<std::vector<Array>>(operands).value;
        const GilRelease unlocked;
        return function(subscripts, arrays);
      },
      "subscripts"_a, "operands"_a, nb::sig(signature.c_str()), doc);
}

ArrayObject multiply_in_place(nb::pointer_and_handle<Array> self, ArrayLike other) {
  const Array& x = *self.p;
  const Array factor = other.array();
  {
    const GilRelease unlocked;
    detail::matmul_in_place(x, factor);
  }
  return nb::borrow<ArrayObject>(self.h);
}

}  // namespace

void bind_products(nb::module_& module, nb::class_<Array>& type) {
  const auto product = [](const Array& x1, const Array& x2) { return matmul(x1, x2); };
  define(module, "matmul", product, nb::arg(), nb::arg(),
         "The products of the matrices along the last two axes.");
  type.def(
      "__matmul__",
      [converted = converting(product, &decltype(product)::operator())](ArrayLike self,
                                                                        ArrayLike other) {
        if (outranks_arrays(other.object)) throw nb::next_overload();
        return converted(self, other);
      },
      nb::is_operator());
  define(
      type, "__rmatmul__", [](const Array& x2, const Array& x1) { return matmul(x1, x2); },
      nb::is_operator());
  type.def("__imatmul__", multiply_in_place, nb::is_operator());
  define(
      module, "vecdot",
      [](const Array& x1, const Array& x2, std::int64_t axis) { return vecdot(x1, x2, {axis}); },
      nb::arg(), nb::arg(), nb::kw_only(), "axis"_a = -1,
      "The sum of `conj(x1) * x2` along an axis.");
  define(
      module, "tensordot",
      [](const Array& x1, const Array& x2, const PairedAxes& axes) {
        if (const auto* count = std::get_if<std::int64_t>(&axes))
          return tensordot(x1, x2, {*count});
        return tensordot(x1, x2, std::get<1>(axes).first, std::get<1>(axes).second);
      },
      nb::arg(), nb::arg(), "axes"_a = 2,
      "The sum of products over so many last and first axes, or over two lists of axes.");
  define(
      module, "kron", [](const Array& a, const Array& b) { return kron(a, b); }, "a"_a, "b"_a,
      "The Kronecker product.");
  bind_subscripted(module, "einsum", einsum, "Array",
                   "Einstein's sum, such as 'ij,...jk->...ik', in the order that costs least.");
  bind_subscripted(module, "einsum_path", einsum_path, "list[tuple[int, int]]",
                   "The order of `einsum`: each step takes two operands out of the list, and "
                   "appends their product.");
}

}  // namespace ndfuse::python
