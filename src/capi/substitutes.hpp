// Plain functions for what C++ has as templates, iterators or operators, and what other languages
// cannot do quickly by themselves. tools/bindings gives them to C and Java with the public
// functions. One that takes `self` becomes a method, and one called `make` a constructor.
#pragma once

#include <cstring>

#include "ndfuse/front.hpp"
#include "ndfuse/ndfuse.hpp"

namespace ndfuse::substitutes {

/// The result of `value_and_grad`.
struct ValueAndGrad {
  /// What the function returned.
  Array value;
  /// Its gradient with respect to each primal.
  std::vector<Array> gradients;
};

/// Calls `function` on copies of `primals`, and returns its value, which is one real number, with
/// its gradients. Throws `DTypeError` for a primal that is not of floats or complex numbers, and
/// `GradientError` for a step that has no gradient.
inline ValueAndGrad value_and_grad(const std::function<Array(const std::vector<Array>&)>& function,
                                   const std::vector<Array>& primals) {
  auto [value, gradients] = ndfuse::value_and_grad(function)(primals);
  return {std::move(value), std::move(gradients)};
}

/// Returns the gradients of `value_and_grad`.
inline std::vector<Array> grad(const std::function<Array(const std::vector<Array>&)>& function,
                               const std::vector<Array>& primals) {
  return ndfuse::grad(function)(primals);
}

/// Returns `x[keys]`, as NumPy does: a view, or a copy if any key is an array. Throws
/// `IndexingError` for an index out of range.
inline Array select_at(const Array& x, const std::vector<Key>& keys) {
  std::vector<Index> indices;
  for (const Key& key : keys) {
    const Index* const index = std::get_if<Index>(&key.entry());
    if (index == nullptr) return get_at(x, keys);
    indices.push_back(*index);
  }
  return x.index(indices);
}

namespace detail {

inline Array element(const Array& x, std::span<const std::int64_t> position) {
  if (std::ssize(position) != x.ndim()) {
    throw IndexingError("an element of shape " + to_string(x.shape()) +
                        " needs one index for each axis, not " + to_string(Dims(position)));
  }
  return x.index(std::vector<Index>(position.begin(), position.end()));
}

template <class Value>
bool try_get(const Array& x, std::span<const std::int64_t> position, Value& value) {
  ndfuse::detail::Number found;
  if (!ndfuse::detail::try_read(x, position, found)) return false;
  if (found.dtype == dtype_of<Value>) {
    std::memcpy(&value, found.bytes, sizeof value);
    return true;
  }
  const Scalar scalar = ndfuse::detail::to_scalar(found);
  if constexpr (std::floating_point<Value>) {
    value = scalar.real();
    return scalar.kind() != Scalar::Kind::complex;
  } else {
    value = static_cast<Value>(scalar.bits());
    return scalar.is_exact_integer() && found.dtype != uint64;
  }
}

template <class Value>
Value get(const Array& x, std::span<const std::int64_t> position) {
  Value value = 0;
  return try_get(x, position, value) ? value : element(x, position).item<Value>();
}

inline void set(const Array& x, std::span<const std::int64_t> position, const Scalar& value) {
  if (ndfuse::detail::try_write(x, position, value)) return;
  const Array place = element(x, position);
  place.assign(value);
}

}  // namespace detail

/// Returns the element at `position`, which has an index for each axis. Throws `IndexingError` for
/// an index out of range, and `DTypeError` for a complex array.
inline double get_real(const Array& x, const Dims& position) {
  return detail::get<double>(x, position);
}
/// As `get_real`, but drops any fraction. Throws `RangeError` for an element that does not fit.
inline std::int64_t get_integer(const Array& x, const Dims& position) {
  return detail::get<std::int64_t>(x, position);
}
/// Writes the element at `position`, which has an index for each axis. Throws `IndexingError` for
/// an index out of range.
inline void set_real(const Array& x, const Dims& position, double value) {
  detail::set(x, position, value);
}
/// As `set_real`, for an integer. Throws `RangeError` if the dtype cannot hold it.
inline void set_integer(const Array& x, const Dims& position, std::int64_t value) {
  detail::set(x, position, value);
}

/// Returns the names of the arrays, in order.
inline std::vector<std::string> names(const Archive& self) {
  std::vector<std::string> found;
  for (const Archive::Member& member : self) found.push_back(member.first);
  return found;
}

/// Makes an operator of a function that multiplies a vector.
inline sparse::LinearOperator make(const std::function<Array(const Array&)>& function) {
  return function;
}

}  // namespace ndfuse::substitutes
