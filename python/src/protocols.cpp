// What NumPy and Dask ask of another library's arrays.
#include "bindings.hpp"
#include "ndfuse/compression.hpp"
#include "ndfuse/evaluation.hpp"

namespace ndfuse::python {
namespace {

/// Above NumPy's arrays, and below those that wrap others, such as Dask's and masked ones.
constexpr double priority = 5;

std::int64_t size_in_memory(const Array& self) {
  eval(self);
  return self.kind() == ArrayKind::compressed ? compression_info(self).compressed_bytes
                                              : self.nbytes();
}

}  // namespace

bool outranks_arrays(nb::handle other) {
  double own = 0;
  return (nb::try_cast(nb::getattr(other, "__array_priority__", nb::none()), own) &&
          own > priority) ||
         has_foreign_dtype(other);
}

bool has_foreign_dtype(nb::handle object) {
  // NumPy numbers its dtypes from bool to complex128, with long double among them, and float16
  // later.
  constexpr int long_double = 13;
  constexpr int complex_double = 15;
  constexpr int half = 23;
  const nb::object dtype = nb::getattr(object, "dtype", nb::none());
  int number = 0;
  return nb::try_cast(nb::getattr(dtype, "num", nb::none()), number) &&
         (number == long_double || (number > complex_double && number != half));
}

void refuse_masked(nb::handle object) {
  if (!nb::hasattr(object, "filled") || !nb::hasattr(object, "mask") ||
      !nb::bool_(object.attr("mask").attr("any")())) {
    return;
  }
  throw DTypeError(
      "asarray: ndfuse's arrays have no mask, so the masked elements would count as data; pass "
      "filled(nan) or compressed()");
}

void bind_protocols(ArrayClass& type) {
  type.attr("__array_priority__") = priority;
  type.def("__sizeof__", size_in_memory, WithoutGil(),
           "The bytes of the values, which this computes. So the result of a Dask task is computed "
           "on its worker.");
}

}  // namespace ndfuse::python
