#include "ndfuse/type_info.hpp"

#include "bindings.hpp"

namespace ndfuse::python {
namespace {

/// A dtype, or that of an array.
DType dtype_in(nb::handle object) {
  if (const auto dtype = dtype_from(object)) return *dtype;
  if (const auto dtype = dtype_from(nb::getattr(object, "dtype", nb::none()))) return *dtype;
  throw DTypeError(std::string("a dtype or an array is needed, not ") + nb::repr(object).c_str());
}

bool is_of_kind(DType dtype, nb::handle kind) {
  if (nb::isinstance<nb::str>(kind)) return isdtype(dtype, nb::cast<std::string>(kind));
  if (const std::optional<DType> other = dtype_from(kind)) return dtype == *other;
  throw DTypeError(std::string("isdtype: a kind is a name or a dtype, not ") +
                   nb::inst_name(kind).c_str());
}

}  // namespace

void bind_type_info(nb::module_& module) {
  nb::class_<FloatInfo>(module, "FloatInfo", "What `finfo` gives.")
      .def_ro("bits", &FloatInfo::bits)
      .def_ro("eps", &FloatInfo::eps)
      .def_ro("max", &FloatInfo::max)
      .def_ro("min", &FloatInfo::min)
      .def_ro("smallest_normal", &FloatInfo::smallest_normal)
      .def_ro("dtype", &FloatInfo::dtype);
  nb::class_<IntegerInfo>(module, "IntegerInfo", "What `iinfo` gives.")
      .def_ro("bits", &IntegerInfo::bits)
      .def_ro("max", &IntegerInfo::max)
      .def_ro("min", &IntegerInfo::min)
      .def_ro("dtype", &IntegerInfo::dtype);
  module.def(
      "finfo", [](nb::handle type) { return finfo(dtype_in(type)); },
      nb::sig("def finfo(type: ndfuse._typing.DTypeLike | Array, /) -> FloatInfo"),
      "The limits of a float dtype, or of a complex one's parts.");
  module.def(
      "iinfo", [](nb::handle type) { return iinfo(dtype_in(type)); },
      nb::sig("def iinfo(type: ndfuse._typing.DTypeLike | Array, /) -> IntegerInfo"),
      "The limits of an integer dtype.");
  module.def(
      "can_cast", [](nb::handle from, DType to) { return can_cast(dtype_in(from), to); },
      nb::sig("def can_cast(from_: ndfuse._typing.DTypeLike | Array, to: ndfuse._typing.DTypeLike, "
              "/) -> bool"),
      "Whether `to` is what the two promote to.");
  module.def(
      "isdtype",
      [](DType dtype, nb::handle kind) {
        if (!PyTuple_Check(kind.ptr())) return is_of_kind(dtype, kind);
        bool found = false;
        for (const nb::handle each : kind) found = is_of_kind(dtype, each) || found;
        return found;
      },
      "dtype"_a, "kind"_a,
      nb::sig("def isdtype(dtype: ndfuse._typing.DTypeLike, kind: ndfuse._typing.DTypeLike | "
              "tuple[ndfuse._typing.DTypeLike, ...]) -> bool"),
      "Whether `dtype` is a given dtype, or is 'bool', 'signed integer', 'unsigned integer', "
      "'integral', 'real floating', "
      "'complex floating' or 'numeric', or any of a tuple of these.");
}

}  // namespace ndfuse::python
