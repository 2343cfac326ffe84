// Python's operators on arrays and scalars, and the call of an op that they share with the
// functions.
#include <cstring>

#include "ndfuse/products.hpp"
#include "slots.hpp"

namespace ndfuse::python {
namespace {

/// A scalar whose number is known, or one of Python's own numbers, as `apply_to_numbers` takes it.
class NumberArgument {
 public:
  /// Returns false for any other object.
  bool read(nb::handle object, detail::NumberOperand& operand) {
    PyObject* const raw = object.ptr();
    if (PyFloat_CheckExact(raw)) return hold(PyFloat_AsDouble(raw), operand);
    if (PyLong_CheckExact(raw)) {
      int overflow = 0;
      const std::int64_t value = PyLong_AsLongLongAndOverflow(raw, &overflow);
      if (overflow == 0) return hold(value, operand);
    }
    if (!is_scalar(object)) return !is_array(object) && read_rare(object, operand);
    const ScalarInstance& scalar = scalar_of(object);
    operand = {scalar.bytes.data(), scalar.dtype, false};
    return !scalar.held;
  }

 private:
  template <class T>
  bool hold(T value, detail::NumberOperand& operand) noexcept {
    std::memcpy(bytes_, &value, sizeof value);
    operand = {bytes_, dtype_of<T>, true};
    return true;
  }

  [[gnu::noinline]] bool read_rare(nb::handle object, detail::NumberOperand& operand) {
    const std::optional<Scalar> number = plain_number(object, false);
    if (!number) return false;
    if (number->kind() == Scalar::Kind::boolean) return hold(number->bits() != 0, operand);
    if (number->kind() == Scalar::Kind::complex)
      return hold(std::complex(number->real(), number->imag()), operand);
    return number->is_exact_integer() && hold(number->bits(), operand);
  }

  alignas(8) std::byte bytes_[16] = {};
};

/// The op on one or two operands that are numbers. Otherwise a null object.
template <std::size_t count>
nb::object on_numbers(Op op, const std::array<nb::handle, count>& given) {
  std::array<NumberArgument, count> arguments;
  std::array<detail::NumberOperand, count> operands;
  if (std::ranges::any_of(given, is_array)) return {};
  for (std::size_t i = 0; i < count; ++i) {
    if (!arguments[i].read(given[i], operands[i])) return {};
  }
  detail::Number result;
  return detail::apply_to_numbers(op, operands, result) ? new_scalar(result) : nb::object();
}

nb::object on_arrays(Op op, std::span<const nb::handle> given) {
  std::array<Array, 3> arrays;
  std::array<Operand, 3> operands = {false, false, false};
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (const Array* const simple = simple_array(given[i])) operands[i] = arrays[i] = *simple;
    else if (const auto number = plain_number(given[i], false)) operands[i] = *number;
    else operands[i] = arrays[i] = ArrayLike{given[i]}.values();
  }
  return new_result([&] {
    const MaybeWithoutGil unlocked;
    return ndfuse::apply(op, std::span(operands).first(given.size()));
  }());
}

bool is_plain_sequence(nb::handle object) {
  return PyList_Check(object.ptr()) || PyTuple_Check(object.ptr());
}

/// Whether an operator should let the operand that is not ndfuse's do the work.
bool yields(nb::handle left, nb::handle right) {
  const bool is_reflected = !is_ours(left);
  const nb::handle other = is_reflected ? left : right;
  if (is_ours(other) || PyFloat_Check(other.ptr()) || PyLong_Check(other.ptr())) return false;
  if (!looks_like_array(other)) return true;
  // As with any number, the result is the other library's array.
  if (is_scalar(is_reflected ? right : left) && nb::hasattr(other, "__array_ufunc__")) return true;
  return is_reflected ? has_foreign_dtype(other) : outranks_arrays(other);
}

template <class... Operands>
nb::object fall_back(const char* function, Op op, Operands... operands) {
  return nb::module_::import_("ndfuse._fallback")
      .attr(function)(std::string(op_table()[static_cast<std::size_t>(op)].name), operands...);
}

/// `NotImplemented`, unless NumPy is to take an operand that is no array, such as None.
nb::object declined(Op op, nb::handle left, nb::handle right) {
  if (looks_like_array(left) && looks_like_array(right)) return nb::borrow(Py_NotImplemented);
  return fall_back("operate", op, left, right);
}

nb::object operate(Op op, nb::handle left, nb::handle right) {
  if (!numpy_checks_errors()) {
    if (nb::object number = on_numbers(op, std::array{left, right}); number.is_valid())
      return number;
  }
  if (yields(left, right)) return declined(op, left, right);
  // `[0] * n` repeats the list.
  if (op == Op::multiply && !is_array(left) && !is_array(right) &&
      ((is_plain_sequence(left) && PyIndex_Check(right.ptr()) != 0 && is_scalar(right)) ||
       (is_plain_sequence(right) && PyIndex_Check(left.ptr()) != 0 && is_scalar(left))))
    return nb::borrow(Py_NotImplemented);
  if (numpy_checks_errors()) return fall_back("ufunc", op, left, right);
  return on_arrays(op, std::array{left, right});
}

template <Op op>
PyObject* unary(PyObject* self) noexcept {
  return guarded([&] { return call_op(op, std::array{nb::handle(self)}); });
}

template <Op op>
PyObject* binary(PyObject* left, PyObject* right) noexcept {
  return guarded([&] { return operate(op, left, right); });
}

template <Op op>
PyObject* update(PyObject* self, PyObject* other) noexcept {
  return guarded([&] {
    if (!looks_like_array(other)) return nb::borrow(Py_NotImplemented);
    if (numpy_checks_errors())
      return fall_back("ufunc", op, nb::handle(self), nb::handle(other), nb::handle(self));
    const Array x = array_of(self);
    Argument argument({other});
    {
      const MaybeWithoutGil unlocked;
      if (argument.operand().array() != nullptr) x.update(op, argument.take_array());
      else x.update(op, argument.operand().scalar());
    }
    return nb::borrow(self);
  });
}

template <binaryfunc power>
PyObject* without_modulus(PyObject* base, PyObject* exponent, PyObject* modulus) noexcept {
  return modulus == Py_None ? power(base, exponent) : Py_NewRef(Py_NotImplemented);
}

PyObject* quotient_and_remainder(PyObject* left, PyObject* right) noexcept {
  return guarded([&]() -> nb::object {
    if (yields(left, right)) return nb::borrow(Py_NotImplemented);
    return nb::make_tuple(operate(Op::floor_divide, left, right),
                          operate(Op::remainder, left, right));
  });
}

PyObject* compare(PyObject* self, PyObject* other, int relation) noexcept {
  // In the order of Py_LT to Py_GE.
  constexpr std::array ops = {Op::less,      Op::less_equal, Op::equal,
                              Op::not_equal, Op::greater,    Op::greater_equal};
  return guarded([&] { return operate(ops.at(relation), self, other); });
}

PyObject* product(PyObject* left, PyObject* right) noexcept {
  return guarded([&] {
    if (yields(left, right)) return nb::borrow(Py_NotImplemented);
    const Array a = ArrayLike{left}.values();
    const Array b = ArrayLike{right}.values();
    return settled(new_result([&] {
      const MaybeWithoutGil unlocked;
      return matmul(a, b);
    }()));
  });
}

PyObject* product_in_place(PyObject* self, PyObject* other) noexcept {
  return guarded([&] {
    if (!looks_like_array(other)) return nb::borrow(Py_NotImplemented);
    const Array x = array_of(self);
    const Array factor = ArrayLike{other}.values();
    {
      const MaybeWithoutGil unlocked;
      detail::matmul_in_place(x, factor);
    }
    return nb::borrow(self);
  });
}

template <Op op>
void add_binary(Slots& slots, int plain, int updating, bool in_place) {
  slots.push_back(slot(plain, binary<op>));
  if (in_place) slots.push_back(slot(updating, update<op>));
}

}  // namespace

nb::object call_op(Op op, std::span<const nb::handle> given) {
  nb::object number;
  if (given.size() == 1) number = on_numbers(op, std::array{given[0]});
  if (given.size() == 2) number = on_numbers(op, std::array{given[0], given[1]});
  return number.is_valid() ? std::move(number) : on_arrays(op, given);
}

void add_operator_slots(Slots& slots, bool in_place) {
  slots.insert(
      slots.end(),
      {slot(Py_nb_negative, unary<Op::negative>), slot(Py_nb_positive, unary<Op::positive>),
       slot(Py_nb_absolute, unary<Op::abs>), slot(Py_nb_invert, unary<Op::bitwise_invert>),
       slot(Py_nb_power, without_modulus<binary<Op::pow>>),
       slot(Py_nb_divmod, quotient_and_remainder), slot(Py_nb_matrix_multiply, product),
       slot(Py_tp_richcompare, compare)});
  if (in_place) {
    slots.push_back(slot(Py_nb_inplace_power, without_modulus<update<Op::pow>>));
    slots.push_back(slot(Py_nb_inplace_matrix_multiply, product_in_place));
  }
  add_binary<Op::add>(slots, Py_nb_add, Py_nb_inplace_add, in_place);
  add_binary<Op::subtract>(slots, Py_nb_subtract, Py_nb_inplace_subtract, in_place);
  add_binary<Op::multiply>(slots, Py_nb_multiply, Py_nb_inplace_multiply, in_place);
  add_binary<Op::divide>(slots, Py_nb_true_divide, Py_nb_inplace_true_divide, in_place);
  add_binary<Op::floor_divide>(slots, Py_nb_floor_divide, Py_nb_inplace_floor_divide, in_place);
  add_binary<Op::remainder>(slots, Py_nb_remainder, Py_nb_inplace_remainder, in_place);
  add_binary<Op::bitwise_and>(slots, Py_nb_and, Py_nb_inplace_and, in_place);
  add_binary<Op::bitwise_or>(slots, Py_nb_or, Py_nb_inplace_or, in_place);
  add_binary<Op::bitwise_xor>(slots, Py_nb_xor, Py_nb_inplace_xor, in_place);
  add_binary<Op::bitwise_left_shift>(slots, Py_nb_lshift, Py_nb_inplace_lshift, in_place);
  add_binary<Op::bitwise_right_shift>(slots, Py_nb_rshift, Py_nb_inplace_rshift, in_place);
}

}  // namespace ndfuse::python
