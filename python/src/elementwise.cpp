#include "ndfuse/elementwise.hpp"

#include <array>

#include "define.hpp"

namespace ndfuse::python {
namespace {

template <class... Values>
ArrayObject call(Op op, Values... values) {
  return nb::borrow<ArrayObject>(call_op(op, std::array{values.object...}));
}

ArrayObject call_unary(Op op, ArrayLike x) {
  if ((op == Op::real || op == Op::imag) && is_array(x.object))
    return nb::borrow<ArrayObject>(part_of(x.object, op));
  return call(op, x);
}

void bind_functions(nb::module_& module) {
  define(
      module, "clip",
      [](const Array& x, const std::optional<Operand>& min, const std::optional<Operand>& max) {
        return clip(x, min, max);
      },
      "x"_a, "min"_a = nb::none(), "max"_a = nb::none(), "The elements held within the bounds.");
  module.def(
      "astype", cast_object, "x"_a, "dtype"_a, nb::kw_only(), "copy"_a = true,
      "device"_a = nb::none(),
      "Casts the elements. Integers wrap, and floats saturate into integers, with NaN giving 0.");
}

}  // namespace

ArrayObject cast_object(ArrayLike x, DType dtype, bool copy, DeviceLike device) {
  const Array values = copy || is_scalar(x.object) ? x.values() : x.array();
  const AstypeOptions options = {.copy = copy, .device = device.device()};
  Array result = [&] {
    const MaybeWithoutGil unlocked;
    return astype(values, dtype, options);
  }();
  return is_scalar(x.object) ? nb::borrow<ArrayObject>(new_result(std::move(result)))
                             : same_or_new(x.object, std::move(result));
}

void bind_ops(nb::module_& module, std::string_view space) {
  for (const OpInfo& info : op_table()) {
    if (info.space != space) continue;
    const Op op = info.op;
    const std::string name(info.name);
    std::string doc(info.summary);
    if (info.max_ulp > 0)
      doc += " Within " + std::to_string(info.max_ulp) + " ULP for real floats.";
    // Arguments that had names of their own would slow each call.
    const std::array names = {"x1", "x2", "x3"};
    const std::array of_where = {"condition", "x1", "x2"};
    std::string text = "def " + name + '(';
    for (int i = 0; i < info.arity; ++i) {
      text += info.arity == 1 ? "x" : (op == Op::where ? of_where : names).at(i);
      text += ": ndfuse._typing.ArrayLike, ";
    }
    text += "/) -> ndfuse._core.Array";
    const nb::sig signature(text.c_str());
    if (info.arity == 1) {
      module.def(
          name.c_str(), [op](ArrayLike x) { return call_unary(op, x); }, signature, doc.c_str());
    } else if (info.arity == 2) {
      module.def(
          name.c_str(), [op](ArrayLike x1, ArrayLike x2) { return call(op, x1, x2); }, signature,
          doc.c_str());
    } else {
      module.def(
          name.c_str(),
          [op](ArrayLike x1, ArrayLike x2, ArrayLike x3) { return call(op, x1, x2, x3); },
          signature, doc.c_str());
    }
  }
}

void bind_elementwise(nb::module_& module) {
  bind_ops(module, "");
  bind_functions(module);
}

}  // namespace ndfuse::python
