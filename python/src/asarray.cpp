// Any Python object as an array.
#include <algorithm>
#include <tuple>
#include <vector>

#include "bindings.hpp"
#include "ndfuse/context.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/manipulation.hpp"

namespace ndfuse::python {
namespace {

constexpr std::int64_t batch_size = 4096;

bool is_nested(nb::handle object) {
  if (PyFloat_CheckExact(object.ptr()) || PyLong_CheckExact(object.ptr())) return false;
  return PyList_CheckExact(object.ptr()) || PyList_Check(object.ptr()) ||
         PyTuple_Check(object.ptr()) || Py_IS_TYPE(object.ptr(), &PyRange_Type);
}

[[noreturn]] void refuse_ragged(const Shape& expected, const Shape& found) {
  throw ShapeError("asarray: the items of a sequence must have one shape, not " +
                   to_string(expected) + " and " + to_string(found));
}

/// The shape of the sequences that lead down to the first item.
Shape outline(nb::handle object) {
  Shape shape;
  for (nb::object level = nb::borrow(object); is_nested(level); level = level[0]) {
    if (shape.size() == max_rank) {
      throw ShapeError("asarray: sequences are nested deeper than " + std::to_string(max_rank));
    }
    shape.push_back(static_cast<std::int64_t>(nb::len(level)));
    if (shape.back() == 0) break;
  }
  return shape;
}

/// Gives `take` the numbers in C order. False if anything is met that is not a plain number in its
/// place in `shape`.
template <class Take>
bool for_each_number(nb::handle object, const Shape& shape, std::size_t axis, const Take& take) {
  if (axis == shape.size()) {
    const std::optional<Scalar> number = plain_number(object, true);
    if (number) take(*number);
    return number.has_value();
  }
  if (!is_nested(object) || std::cmp_not_equal(nb::len(object), shape[axis])) return false;
  if (PyList_CheckExact(object.ptr())) {
    for (Py_ssize_t i = 0; i < shape[axis]; ++i) {
      const nb::object item = nb::borrow(PyList_GetItem(object.ptr(), i));
      if (!item.is_valid()) throw nb::python_error();
      if (!for_each_number(item, shape, axis + 1, take)) return false;
    }
    return true;
  }
  for (const nb::handle item : object) {
    if (!for_each_number(item, shape, axis + 1, take)) return false;
  }
  return true;
}

/// Gives `take` the numbers a few thousand at a time. Shared or lazy sequences can stand for far
/// more of them than there is memory for.
template <class Take>
bool for_each_batch(nb::handle object, const Shape& shape, const Take& take) {
  std::vector<Scalar> batch;
  const bool plain = for_each_number(object, shape, 0, [&](const Scalar& number) {
    batch.push_back(number);
    if (std::ssize(batch) < batch_size) return;
    take(batch);
    batch.clear();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
  if (plain && !batch.empty()) take(batch);
  return plain;
}

/// Nothing unless they are all plain numbers.
std::optional<Array> from_many_numbers(nb::handle object, const Shape& shape,
                                       const AsarrayOptions& options) {
  // At a byte an element or more, a request past the budget fails here, before the long walks.
  empty(shape, {.dtype = options.dtype.value_or(bool_), .device = Device{}});
  // The dtype follows from a number of the highest kind and the extreme integers.
  std::array<Scalar, 3> telling = {false, false, false};
  const auto rank = [](const Scalar& n) {
    return std::tuple(n.real(), !n.is_exact_integer() == (n.real() > 0), n.bits());
  };
  const bool plain = for_each_batch(object, shape, [&](const std::vector<Scalar>& batch) {
    for (const Scalar& number : batch) {
      if (number.kind() > telling[0].kind()) telling[0] = number;
      if (number.kind() != Scalar::Kind::integer) continue;
      telling[1] = std::ranges::min(telling[1], number, {}, rank);
      telling[2] = std::ranges::max(telling[2], number, {}, rank);
    }
  });
  if (!plain) return std::nullopt;
  const DType dtype = asarray(telling, {3}, {.dtype = options.dtype, .device = Device{}}).dtype();
  const Array x = empty(shape, {.dtype = dtype, .device = Device{}});
  const Array flat = reshape(x, {-1});
  std::int64_t done = 0;
  const bool unchanged = for_each_batch(object, shape, [&](const std::vector<Scalar>& batch) {
    const std::int64_t count = std::ssize(batch);
    flat(slice(done, done + count))
        .assign(asarray(batch, {count}, {.dtype = dtype, .device = Device{}}));
    done += count;
  });
  if (!unchanged) throw ArgumentError("asarray: the sequence changed while it was read");
  const MaybeWithoutGil unlocked;
  return asarray(x, {.device = options.device.value_or(current_context().default_device()),
                     .order = options.order});
}

Array from_sequence(nb::handle object, const AsarrayOptions& options, int depth);

/// A sequence with arrays among its items.
Array stack_items(nb::handle object, const AsarrayOptions& options, int depth) {
  if (depth == max_rank) throw ShapeError("asarray: sequences are nested too deeply");
  std::vector<Array> items;
  DType dtype = bool_;
  for (const nb::handle item : object) {
    items.push_back(
        is_nested(item)
            ? from_sequence(item, {.dtype = options.dtype, .device = options.device}, depth + 1)
            : array_from(item, {.dtype = options.dtype, .device = options.device}));
    if (items.back().shape() != items[0].shape())
      refuse_ragged(items[0].shape(), items.back().shape());
    dtype = result_type(dtype, items.back().dtype());
  }
  Shape shape = {std::ssize(items)};
  for (const std::int64_t extent : items.at(0).shape()) shape.push_back(extent);
  const MaybeWithoutGil unlocked;
  Array stacked =
      empty(shape, {.dtype = dtype, .device = items[0].device(), .order = options.order});
  for (std::size_t i = 0; i < items.size(); ++i) stacked(i).assign(std::move(items[i]));
  return stacked;
}

Array from_sequence(nb::handle object, const AsarrayOptions& options, int depth) {
  if (options.copy == false)
    throw ArgumentError("asarray: a sequence has to be copied, and copy is False");
  const Shape shape = outline(object);
  double count = 1;
  for (const std::int64_t extent : shape) count *= static_cast<double>(extent);
  if (count > batch_size) {
    if (auto x = from_many_numbers(object, shape, options)) return *x;
  } else {
    std::vector<Scalar> numbers;
    numbers.reserve(static_cast<std::size_t>(count));
    if (for_each_number(object, shape, 0, [&](const Scalar& n) { numbers.push_back(n); }))
      return asarray(numbers, shape, options);
  }
  return stack_items(object, options, depth);
}

bool is_text(nb::handle object) {
  return PyUnicode_Check(object.ptr()) || PyBytes_Check(object.ptr());
}

/// The object's own memory where it can be used as it is.
Array import_foreign(nb::handle object, bool& copied) {
  if (PyObject_CheckBuffer(object.ptr()) != 0 && !is_text(object))
    return import_buffer(object, copied);
  if (nb::hasattr(object, "__dlpack__")) return import_dlpack(object);
  if (nb::hasattr(object, "__array__")) return import_buffer(object.attr("__array__")(), copied);
  throw DTypeError(std::string("asarray: ") + nb::inst_name(object).c_str() +
                   " is not a number, a sequence of numbers or an array");
}

}  // namespace

bool looks_like_array(nb::handle object) noexcept {
  PyObject* const raw = object.ptr();
  if (is_ours(object) || PyFloat_Check(raw) || PyLong_Check(raw)) return true;
  return !object.is_type() && !is_text(object) &&
         (PyComplex_Check(raw) || is_nested(object) || PyObject_CheckBuffer(raw) != 0 ||
          nb::hasattr(object, "__dlpack__") || nb::hasattr(object, "__array__"));
}

Array array_from(nb::handle object, AsarrayOptions options) {
  const std::optional<bool> copy = options.copy;
  if (is_ours(object)) {
    Array x = copy == true ? values_of(object) : array_of(object);
    if (!options.dtype && !copy && !options.order && !options.device) return x;
    const MaybeWithoutGil unlocked;
    return asarray(x, options);
  }
  if (is_nested(object)) return from_sequence(object, options, 0);
  if (const auto number = plain_number(object, true)) return asarray(*number, options);
  bool copied = false;
  const Array foreign = import_foreign(object, copied);
  if (copied && copy == false) {
    throw ArgumentError(
        "asarray: memory that is unaligned or big-endian has to be copied, and copy is False");
  }
  options.copy = copied ? std::nullopt : std::optional(copy.value_or(true));
  if (!options.device && copy != false && foreign.device() == Device{}) {
    options.device = current_context().default_device();
  }
  const MaybeWithoutGil unlocked;
  Array result = asarray(foreign, options);
  eval(result);  // The copy is made now, even in a deferred scope.
  return result;
}

}  // namespace ndfuse::python
