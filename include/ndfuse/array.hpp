#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "ndfuse/device.hpp"
#include "ndfuse/dims.hpp"
#include "ndfuse/dtype.hpp"
#include "ndfuse/export.hpp"
#include "ndfuse/index.hpp"
#include "ndfuse/op.hpp"
#include "ndfuse/scalar.hpp"

namespace ndfuse {

class Array;
class View;
class Key;
class Selection;
struct ShapeInfo;
template <class T, int Rank>
class Guard;

namespace detail {
struct ArrayState;
struct ArrayAccess;
template <class... Operands>
Array consume(Op op, Operands&&... operands);
/// Throws if nothing but `temporary` could see a write to it.
NDFUSE_API void require_kept(const Array& temporary);
}  // namespace detail

/// An argument that may be an array or a weak scalar. It borrows the array, so use it only as a
/// parameter.
class Operand {
 public:
  Operand(const Array& array) noexcept : array_(&array) {}
  /// The op lets go of a temporary at once. It would otherwise live to the end of the statement,
  /// and `x += 2 * x + 1` would have to store `2 * x`.
  Operand(Array&& array) noexcept : array_(&array), expiring_(&array) {}
  template <std::convertible_to<Scalar> T>
  Operand(const T& scalar) noexcept : scalar_(scalar) {}
  /// A copy only borrows, so a named operand can be used twice.
  Operand(const Operand& other) noexcept : array_(other.array_), scalar_(other.scalar_) {}
  Operand(Operand&&) noexcept = default;
  Operand& operator=(const Operand& other) noexcept { return *this = Operand(other); }
  Operand& operator=(Operand&&) noexcept = default;
  ~Operand() = default;

  /// The array, or null for a scalar.
  const Array* array() const noexcept { return array_; }
  const Scalar& scalar() const noexcept { return scalar_; }

 private:
  template <class... Operands>
  friend Array detail::consume(Op op, Operands&&... operands);

  const Array* array_ = nullptr;
  Array* expiring_ = nullptr;
  Scalar scalar_ = false;
};

/// Applies `op` with promotion and broadcasting. Every elementwise function goes through here.
NDFUSE_API Array apply(Op op, std::span<const Operand> operands);

enum class ArrayKind : std::uint8_t { dense, empty, sparse, compressed };

/// A cheap handle to an n-dimensional array. Copies and views share the elements, and `const` is
/// shallow. The values may be pending: they are computed when something needs them.
///
/// A write to a temporary copy, as in `take(a, i) += 1`, would be lost, so it is an
/// `ArgumentError`. A view of a temporary takes its place, and so is refused too.
class NDFUSE_API Array {
 public:
  /// An empty float64 array of shape (0,), which is also what a move leaves behind.
  Array() noexcept = default;
  Array(const Array&) noexcept = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;
  /// Rebinds the handle and writes no element. To write, use `assign`.
  Array& operator=(const Array&) & noexcept = default;
  Array& operator=(Array&&) & noexcept = default;

  DType dtype() const noexcept;
  Device device() const noexcept;
  ArrayKind kind() const noexcept;
  int ndim() const noexcept;
  std::int64_t size() const noexcept;
  std::int64_t nbytes() const noexcept { return size() * itemsize(dtype()); }
  const Shape& shape() const& noexcept;
  /// A copy, so that `for (auto n : f(x).shape())` does not dangle.
  Shape shape() const&& { return shape(); }
  /// The length of one axis, which may be negative.
  std::int64_t shape(std::int64_t axis) const&;
  const Strides& strides() const& noexcept;
  Strides strides() const&& { return strides(); }
  bool is_contiguous(Order order = Order::c) const noexcept;
  bool is_read_only() const noexcept;
  /// Whether the values have yet to be computed.
  bool is_pending() const noexcept;
  /// ND4J's descriptor. See shape_info.hpp.
  ShapeInfo shape_info() const;
  /// Whether `other` is a copy of this very handle, rather than a view or another array.
  bool is(const Array& other) const noexcept { return state_ == other.state_; }

  /// A view by integers, `slice`, `newaxis` and `ellipsis`, as in NumPy.
  template <std::convertible_to<Index>... Indices>
  View operator()(const Indices&... indices) const&;
  template <std::convertible_to<Index>... Indices>
  View operator()(const Indices&... indices) &&;
  /// A copy by an index that has masks or integer arrays among its entries. See indexing.hpp.
  template <class... Entries>
    requires(std::derived_from<Entries, Array> || ...)
  Selection operator()(const Entries&... entries) const&;
  /// The first, for an index built at run time.
  View index(std::span<const Index> indices) const&;
  View index(std::span<const Index> indices) &&;
  /// A view with the axes reversed.
  View T() const&;
  View T() &&;
  /// A view with the last two axes swapped.
  View mT() const&;
  View mT() &&;

  /// This array if it is on `device`, and otherwise a copy there. Nothing else moves an array.
  Array to_device(Device device) const;
  Array to_device(std::string_view device) const { return to_device(parse_device(device)); }

  /// Writes `value`, broadcast to this shape and cast to this dtype. A pending `value` is computed
  /// straight into place, and one that overlaps this array acts as if it were computed first.
  void assign(Array value) const&;
  void assign(const Scalar& value) const&;
  void assign(Array value) const&& { kept().assign(std::move(value)); }
  void assign(const Scalar& value) const&& { kept().assign(value); }
  /// Writes `op(*this, operand)`. As in NumPy, the result may be narrowed but not change its kind.
  void update(Op op, Array operand) const&;
  void update(Op op, const Scalar& operand) const&;
  void update(Op op, Array operand) const&& { kept().update(op, std::move(operand)); }
  void update(Op op, const Scalar& operand) const&& { kept().update(op, operand); }

  /// The value of an array of one element.
  Scalar item() const;
  /// The same, cast to `Value`. If that is an integer type, a fraction is dropped, and a value that
  /// it cannot hold is a `RangeError`.
  template <Element Value>
  Value item() const {
    Value value{};
    cast_item(dtype_of<Value>, &value);
    return value;
  }
  explicit operator bool() const { return item<bool>(); }

  /// Direct access for hot loops. `Value` and `Rank` must be the array's. See access.hpp.
  template <Element Value, int Rank>
  Guard<const Value, Rank> read() const;
  template <Element Value, int Rank>
  Guard<Value, Rank> write() const&;
  template <Element Value, int Rank>
  Guard<Value, Rank> write() const&&;

#define NDFUSE_OPERATOR(symbol, name)                             \
  friend Array operator symbol(Operand a, Operand b) {            \
    return detail::consume(Op::name, std::move(a), std::move(b)); \
  }
#define NDFUSE_UPDATE(symbol, name, Value)       \
  const Array& operator symbol(Value b) const& { \
    update(Op::name, std::move(b));              \
    return *this;                                \
  }                                              \
  const Array& operator symbol(Value b) const&& { return kept() symbol std::move(b); }
#define NDFUSE_OPERATORS(symbol, update_symbol, name) \
  NDFUSE_OPERATOR(symbol, name)                       \
  NDFUSE_UPDATE(update_symbol, name, Array)           \
  NDFUSE_UPDATE(update_symbol, name, Scalar)
  NDFUSE_OPERATORS(+, +=, add)
  NDFUSE_OPERATORS(-, -=, subtract)
  NDFUSE_OPERATORS(*, *=, multiply)
  NDFUSE_OPERATORS(/, /=, divide)
  NDFUSE_OPERATORS(%, %=, remainder)
  NDFUSE_OPERATORS(&, &=, bitwise_and)
  NDFUSE_OPERATORS(|, |=, bitwise_or)
  NDFUSE_OPERATORS(^, ^=, bitwise_xor)
  NDFUSE_OPERATORS(<<, <<=, bitwise_left_shift)
  NDFUSE_OPERATORS(>>, >>=, bitwise_right_shift)
  NDFUSE_OPERATOR(==, equal)
  NDFUSE_OPERATOR(!=, not_equal)
  NDFUSE_OPERATOR(<, less)
  NDFUSE_OPERATOR(<=, less_equal)
  NDFUSE_OPERATOR(>, greater)
  NDFUSE_OPERATOR(>=, greater_equal)
#undef NDFUSE_OPERATORS
#undef NDFUSE_UPDATE
#undef NDFUSE_OPERATOR
  friend Array operator+(Array x) { return detail::consume(Op::positive, std::move(x)); }
  friend Array operator-(Array x) { return detail::consume(Op::negative, std::move(x)); }
  friend Array operator~(Array x) { return detail::consume(Op::bitwise_invert, std::move(x)); }
  friend Array operator!(Array x) { return detail::consume(Op::logical_not, std::move(x)); }

 private:
  friend struct detail::ArrayAccess;

  void cast_item(DType dtype, void* value) const;
  const Array& kept() const {
    detail::require_kept(*this);
    return *this;
  }

  std::shared_ptr<const detail::ArrayState> state_;
};

/// What indexing returns. It is an `Array` that cannot be rebound, so that `x(0) = y` does not
/// compile and silently write nothing. Use `x(0).assign(y)`.
class View : public Array {
 public:
  explicit View(Array array) noexcept : Array(std::move(array)) {}
  View(const View&) noexcept = default;
  View(View&&) noexcept = default;
  ~View() = default;
  View& operator=(const View&) = delete;
  View& operator=(View&&) = delete;
};

/// The views that `split` and the like return. It is a `std::vector<Array>`, except that an element
/// of a temporary one is a `View`, so that `split(x, 2)[0] = y` does not compile.
class Views : public std::vector<Array> {
 public:
  using vector::vector;
  Views(std::vector<Array> views) noexcept : vector(std::move(views)) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is what the class is for
  Array& operator[](size_type i) & { return vector::operator[](i); }
  const Array& operator[](size_type i) const& { return vector::operator[](i); }
  View operator[](size_type i) && { return only(vector::at(i)); }
  Array& at(size_type i) & { return vector::at(i); }
  const Array& at(size_type i) const& { return vector::at(i); }
  View at(size_type i) && { return only(vector::at(i)); }
  Array& front() & { return vector::front(); }
  const Array& front() const& { return vector::front(); }
  View front() && { return only(vector::at(0)); }
  Array& back() & { return vector::back(); }
  const Array& back() const& { return vector::back(); }
  View back() && { return only(vector::at(size() - 1)); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  View only(Array chosen) {
    clear();
    return View(std::move(chosen));
  }
};

/// An argument that a function writes to: any array but a temporary copy, which is an
/// `ArgumentError` since the write would be lost. It borrows the array, so use it only as a
/// parameter.
class Writable {
 public:
  Writable(const Array& array) noexcept : array_(&array) {}
  Writable(const Array&& array) : array_(&array) { detail::require_kept(array); }

  operator const Array&() const noexcept { return *array_; }

 private:
  const Array* array_;
};

template <class... Operands>
Array detail::consume(Op op, Operands&&... operands) {
  const std::array given = {Operand(std::forward<Operands>(operands))...};
  Array result = ndfuse::apply(op, given);
  for (const Operand& operand : given) {
    if (operand.expiring_ != nullptr) *operand.expiring_ = Array();
  }
  return result;
}

template <std::convertible_to<Index>... Indices>
View Array::operator()(const Indices&... indices) const& {
  return index(std::array<Index, sizeof...(Indices)>{Index(indices)...});
}

template <std::convertible_to<Index>... Indices>
View Array::operator()(const Indices&... indices) && {
  return std::move(*this).index(std::array<Index, sizeof...(Indices)>{Index(indices)...});
}

inline View Array::index(std::span<const Index> indices) && {
  const Array whole = std::move(*this);
  return whole.index(indices);
}

inline View Array::T() && {
  const Array whole = std::move(*this);
  return whole.T();
}

inline View Array::mT() && {
  const Array whole = std::move(*this);
  return whole.mT();
}

}  // namespace ndfuse
