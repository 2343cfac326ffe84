#include "ndfuse/elementwise.hpp"

#include <array>

#include "define.hpp"

namespace ndfuse::python {
namespace {

template <class... Values>
Array call(Op op, Values... values) {
  const std::array arguments = {Argument(values)...};
  std::size_t next = 0;
  const std::array operands = {(static_cast<void>(values), arguments[next++].operand())...};
  const MaybeWithoutGil unlocked(operands);
  return ndfuse::apply(op, operands);
}

void bind_functions(nb::module_& module) {
  define(
      module, "clip",
      [](const Array& x, const std::optional<Operand>& min, const std::optional<Operand>& max) {
        return clip(x, min, max);
      },
      nb::arg(), "min"_a = nb::none(), "max"_a = nb::none(),
      "The elements held within the bounds.");
  module.def(
      "astype", cast_object, nb::arg(), nb::arg(), nb::kw_only(), "copy"_a = true,
      "device"_a = nb::none(),
      "Casts the elements. Integers wrap, and floats saturate into integers, with NaN giving 0.");
}

ArrayObject update(nb::pointer_and_handle<Array> self, Op op, ArrayLike other) {
  {
    const Argument argument(other);
    const Operand& operand = argument.operand();
    const GilRelease unlocked;
    if (operand.array() != nullptr) self.p->update(op, *operand.array());
    else self.p->update(op, operand.scalar());
  }
  return nb::borrow<ArrayObject>(self.h);
}

void bind_operators(nb::class_<Array>& type) {
  using Self = nb::pointer_and_handle<Array>;
  using Named = std::pair<std::string, Op>;
  for (const auto& [name, op] : {Named{"neg", Op::negative},
                                 {"pos", Op::positive},
                                 {"abs", Op::abs},
                                 {"invert", Op::bitwise_invert}}) {
    type.def(("__" + name + "__").c_str(), [op](Self self) { return call(op, ArrayLike{self.h}); });
  }
  const auto bind_binary = [&](const std::string& name, Op op) {
    type.def(("__" + name + "__").c_str(),
             [op](Self self, ArrayLike other) {
               if (outranks_arrays(other.object)) throw nb::next_overload();
               return call(op, ArrayLike{self.h}, other);
             },
             nb::is_operator());
  };
  for (const auto& [name, op] : {Named{"eq", Op::equal},
                                 {"ne", Op::not_equal},
                                 {"lt", Op::less},
                                 {"le", Op::less_equal},
                                 {"gt", Op::greater},
                                 {"ge", Op::greater_equal}}) {
    bind_binary(name, op);
  }
  type.attr("__hash__") = nb::none();
  for (const auto& [name, op] : {Named{"add", Op::add},
                                 {"sub", Op::subtract},
                                 {"mul", Op::multiply},
                                 {"truediv", Op::divide},
                                 {"floordiv", Op::floor_divide},
                                 {"mod", Op::remainder},
                                 {"pow", Op::pow},
                                 {"and", Op::bitwise_and},
                                 {"or", Op::bitwise_or},
                                 {"xor", Op::bitwise_xor},
                                 {"lshift", Op::bitwise_left_shift},
                                 {"rshift", Op::bitwise_right_shift}}) {
    bind_binary(name, op);
    type.def(("__r" + name + "__").c_str(),
             [op](Self self, ArrayLike other) { return call(op, other, ArrayLike{self.h}); },
             nb::is_operator());
    type.def(("__i" + name + "__").c_str(),
             [op](Self self, ArrayLike other) { return update(self, op, other); },
             nb::is_operator());
  }
}

}  // namespace

ArrayObject cast_object(ArrayLike x, DType dtype, bool copy, DeviceLike device) {
  const Array values = x.array();
  const AstypeOptions options = {.copy = copy, .device = device.device()};
  return same_or_new(x.object, [&] {
    const MaybeWithoutGil unlocked(values);
    return astype(values, dtype, options);
  }());
}

void bind_ops(nb::module_& module, std::string_view space) {
  for (const OpInfo& info : op_table()) {
    if (info.space != space) continue;
    const Op op = info.op;
    const std::string name(info.name);
    std::string doc(info.summary);
    if (info.max_ulp > 0)
      doc += " Within " + std::to_string(info.max_ulp) + " ULP for real floats.";
    if (info.arity == 1) {
      module.def(name.c_str(), [op](ArrayLike x) { return call(op, x); }, doc.c_str());
    } else if (info.arity == 2) {
      module.def(
          name.c_str(), [op](ArrayLike x1, ArrayLike x2) { return call(op, x1, x2); }, doc.c_str());
    } else {
      module.def(
          name.c_str(),
          [op](ArrayLike x1, ArrayLike x2, ArrayLike x3) { return call(op, x1, x2, x3); },
          doc.c_str());
    }
  }
}

void bind_elementwise(nb::module_& module, nb::class_<Array>& type) {
  bind_ops(module, "");
  bind_functions(module);
  bind_operators(type);
}

}  // namespace ndfuse::python
