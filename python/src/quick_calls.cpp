// The quick forms of the native functions that take under a microsecond. A dispatcher tries one
// before the function itself.
#include <map>
#include <ranges>

#include "ndfuse/joining.hpp"
#include "ndfuse/manipulation.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

using Arguments = std::span<PyObject* const>;

/// By native function. Those last as long as the module.
std::map<PyObject*, QuickForm>& forms() {
  static auto* const all = new std::map<PyObject*, QuickForm>;
  return *all;
}

nb::object apply_op(Arguments arguments, Op op) {
  std::array<nb::handle, 3> operands;
  const auto arity = static_cast<std::size_t>(op_table()[static_cast<std::size_t>(op)].arity);
  if (arguments.size() != arity || !std::ranges::all_of(arguments, looks_like_array)) return {};
  std::ranges::copy(arguments, operands.begin());
  return call_op(op, std::span(operands).first(arity));
}

template <Array (*create)(const Shape&, const CreateOptions&)>
nb::object create_shaped(Arguments arguments, Op /*op*/) {
  if (arguments.empty() || arguments.size() > 2) return {};
  const std::optional<Shape> shape = dims_from(arguments[0]);
  const std::optional<DType> dtype = arguments.size() == 2 ? dtype_from(arguments[1]) : float64;
  if (!shape || !dtype) return {};
  return new_array([&] {
    const MaybeWithoutGil unlocked;
    return create(*shape, {.dtype = dtype});
  }());
}

template <Array (*create)(const Array&, const CreateOptions&)>
nb::object create_like(Arguments arguments, Op /*op*/) {
  if (arguments.size() != 1 || simple_array(arguments[0]) == nullptr) return {};
  return new_array([x = instance_of(arguments[0]).array] {
    const MaybeWithoutGil unlocked;
    return create(x, {});
  }());
}

nb::object range_of_integers(Arguments arguments, Op /*op*/) {
  if (arguments.empty() || arguments.size() > 3) return {};
  std::array<std::int64_t, 3> bounds = {0, 0, 1};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    int overflow = 0;
    if (!PyLong_CheckExact(arguments[i])) return {};
    bounds[arguments.size() == 1 ? 1 : i] = PyLong_AsLongLongAndOverflow(arguments[i], &overflow);
    if (overflow != 0) return {};
  }
  return new_array([&] {
    const MaybeWithoutGil unlocked;
    return arange(bounds[0], bounds[1], bounds[2]);
  }());
}

nb::object join(Arguments arguments, Op /*op*/) {
  if (arguments.size() != 1) return {};
  PyObject* const given = arguments[0];
  const bool is_list = PyList_CheckExact(given);
  if (!is_list && !PyTuple_CheckExact(given)) return {};
  std::vector<Array> arrays(Py_SIZE(given));
  for (Py_ssize_t i = 0; i < std::ssize(arrays); ++i) {
    const Array* const x = simple_array((is_list ? PyList_GetItem : PyTuple_GetItem)(given, i));
    if (x == nullptr) return {};
    arrays[i] = *x;
  }
  return new_array([&] {
    const MaybeWithoutGil unlocked;
    return concat(arrays);
  }());
}

nb::object transposed(Arguments arguments, Op /*op*/) {
  const Array* const x = arguments.size() == 1 ? simple_array(arguments[0]) : nullptr;
  return x != nullptr ? new_array(x->T()) : nb::object();
}

nb::object flat_view(Arguments arguments, Op /*op*/) {
  const Array* const x = arguments.size() == 1 ? simple_array(arguments[0]) : nullptr;
  return x != nullptr && x->is_contiguous() ? new_array(reshape(*x, {x->size()})) : nb::object();
}

/// `item` with an index for each axis, or with one that counts through them all.
nb::object item_at(Arguments arguments, Op /*op*/) {
  const Array* const x = arguments.size() >= 2 ? simple_array(arguments[0]) : nullptr;
  if (x == nullptr) return {};
  Dims position;
  for (PyObject* const index : arguments.subspan(1)) {
    if (!PyLong_CheckExact(index) || !append_integer(index, position)) return {};
  }
  if (position.size() == 1 && x->ndim() > 1) {
    std::int64_t rest = position[0] < 0 ? position[0] + x->size() : position[0];
    if (rest < 0 || rest >= x->size()) return {};
    position = x->shape();
    for (std::int64_t& length : std::views::reverse(position))
      length = std::exchange(rest, rest / length) % length;
  }
  detail::Number element;
  if (!detail::try_read(*x, position, element)) return {};
  return to_python(detail::to_scalar(element));
}

nb::object copy_in_c_order(Arguments arguments, Op /*op*/) {
  if (arguments.size() != 1 || simple_array(arguments[0]) == nullptr) return {};
  return new_array([x = instance_of(arguments[0]).array] {
    const MaybeWithoutGil unlocked;
    return copy(x, {Order::c});
  }());
}

nb::object copy_of_any(Arguments arguments, Op /*op*/) {
  if (arguments.size() != 1 || !looks_like_array(arguments[0])) return {};
  return new_array(array_from(arguments[0], {.copy = true}));
}

nb::object same_array(Arguments arguments, Op /*op*/) {
  return arguments.size() == 1 && is_array(arguments[0]) ? nb::borrow(arguments[0]) : nb::object();
}

nb::object reshape_method(Arguments arguments, Op /*op*/) {
  if (arguments.size() < 2 || simple_array(arguments[0]) == nullptr) return {};
  std::optional<Shape> shape = arguments.size() == 2 ? dims_from(arguments[1]) : Shape();
  if (!shape) return {};
  for (std::size_t i = 1; i < arguments.size() && arguments.size() > 2; ++i) {
    if (!append_integer(arguments[i], *shape)) return {};
  }
  return new_array([&] {
    const MaybeWithoutGil unlocked;
    return reshape(instance_of(arguments[0]).array, *shape);
  }());
}

}  // namespace

void find_quick_forms(nb::handle module) {
  const auto add = [](nb::handle scope, const char* name, QuickForm form) {
    forms()[nb::getattr(scope, name).release().ptr()] = form;
  };
  for (const OpInfo& info : op_table()) {
    // The parts of an array are views.
    if (info.space.empty() && info.op != Op::real && info.op != Op::imag)
      add(module, std::string(info.name).c_str(), {apply_op, info.op});
  }
  add(module, "copy", {copy_of_any});
  add(module, "asarray", {same_array});
  add(module, "empty", {create_shaped<empty>});
  add(module, "zeros", {create_shaped<zeros>});
  add(module, "ones", {create_shaped<ones>});
  add(module, "empty_like", {create_like<empty_like>});
  add(module, "zeros_like", {create_like<zeros_like>});
  add(module, "ones_like", {create_like<ones_like>});
  add(module, "concat", {join});
  add(module, "arange", {range_of_integers});
  const nb::object type = module.attr("Array");
  add(type, "copy", {copy_in_c_order});
  add(type, "item", {item_at});
  add(type, "ravel", {flat_view});
  add(type, "reshape", {reshape_method});
  add(type, "transpose", {transposed});
}

QuickForm quick_form_of(nb::handle native) {
  const auto found = forms().find(nb::getattr(native, "usual_case", native).ptr());
  return found != forms().end() ? found->second : QuickForm();
}

bool apply_into(QuickForm form, Arguments operands, nb::handle out) {
  if (form.call != apply_op || form.op == Op::where || simple_array(out) == nullptr) return false;
  nb::object computed = apply_op(operands, form.op);
  if (!computed.is_valid()) return false;
  // With no name left, the result can be computed straight into its place.
  Array result = values_of(std::exchange(computed, nb::object()));
  const Array destination = array_of(out);
  if (result.dtype() != destination.dtype() || result.ndim() > destination.ndim()) return false;
  const MaybeWithoutGil unlocked;
  destination.assign(std::move(result));
  return true;
}

}  // namespace ndfuse::python
