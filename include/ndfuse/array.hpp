// `Array`, the handle to an n-dimensional array, with its views and operators, and the parameter
// types `Operand` and `Writable`.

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
/// Applies `op`, and then releases the operands that are temporaries.
template <class... Operands>
Array consume(Op op, Operands&&... operands);
/// Throws `ArgumentError` if nothing but `temporary` could see a write to it.
NDFUSE_API void require_kept(const Array& temporary);
}  // namespace detail

/// A parameter that accepts an array or a plain number (a `Scalar`). It refers to the array without
/// owning it, so use it only as a parameter.
class Operand {
 public:
  /// Refers to `array`, which must outlive the operand.
  Operand(const Array& array) noexcept : array_(&array) {}
  /// Refers to a temporary, which an elementwise op releases as soon as it has used it. The
  /// temporary would otherwise live to the end of the statement, and `x += 2 * x + 1` would have to
  /// store `2 * x`.
  Operand(Array&& array) noexcept : array_(&array), expiring_(&array) {}
  /// Holds a plain number.
  template <std::convertible_to<Scalar> T>
  Operand(const T& scalar) noexcept : scalar_(scalar) {}
  /// Copies the reference. An op never releases the array through a copy, so a named operand can be
  /// used twice.
  Operand(const Operand& other) noexcept : array_(other.array_), scalar_(other.scalar_) {}
  Operand(Operand&&) noexcept = default;
  /// Copies the reference. An op never releases the array through a copy.
  Operand& operator=(const Operand& other) noexcept { return *this = Operand(other); }
  Operand& operator=(Operand&&) noexcept = default;
  ~Operand() = default;

  /// Returns the array, or null if the operand is a plain number.
  const Array* array() const noexcept { return array_; }
  /// Returns the plain number. It is meaningful only if `array()` is null.
  const Scalar& scalar() const noexcept { return scalar_; }

 private:
  template <class... Operands>
  friend Array detail::consume(Op op, Operands&&... operands);

  const Array* array_ = nullptr;
  Array* expiring_ = nullptr;
  Scalar scalar_ = false;
};

/// Applies the elementwise `op` to `operands`, with type promotion and broadcasting, and returns a
/// new array. Every elementwise function calls this. Throws `ArgumentError` for the wrong number of
/// operands, `ShapeError` if they do not broadcast, `DTypeError` for a dtype that the op does not
/// take, and `DeviceError` if they are on different devices.
NDFUSE_API Array apply(Op op, std::span<const Operand> operands);

/// How an array stores its elements.
enum class ArrayKind : std::uint8_t {
  /// Every element is stored as it is.
  dense,
  /// The array has no elements.
  empty,
  /// A `SparseArray`, which stores only some entries.
  sparse,
  /// An array from `compress` or a .b2nd file, which is decoded as it is read.
  compressed
};

/// A cheap handle to an n-dimensional array. Copies of the handle and views share the elements, and
/// a `const Array` can still be written to. The values may be pending: ops are recorded, and
/// computed when something needs the result.
///
/// A write to a temporary copy, as in `take(a, i) += 1`, would be lost, so it throws
/// `ArgumentError`. So does a write to a temporary view of such a copy.
class NDFUSE_API Array {
 public:
  /// Makes an empty float64 array of shape (0,), which is also what a move leaves behind.
  Array() noexcept = default;
  Array(const Array&) noexcept = default;
  Array(Array&&) noexcept = default;
  ~Array() = default;
  /// Makes this handle refer to another array. It writes no element; for that, use `assign`.
  Array& operator=(const Array&) & noexcept = default;
  Array& operator=(Array&&) & noexcept = default;

  /// Returns the type of the elements.
  DType dtype() const noexcept;
  /// Returns the device that holds the elements.
  Device device() const noexcept;
  /// Returns `empty` if there are no elements, and otherwise `dense` or `compressed`.
  ArrayKind kind() const noexcept;
  /// Returns the rank: the number of axes, from 0 to `max_rank`.
  int ndim() const noexcept;
  /// Returns the number of elements, which is 1 for rank 0.
  std::int64_t size() const noexcept;
  /// Returns `size()` times the size of an element. A broadcast view or a compressed array may take
  /// less memory than that.
  std::int64_t nbytes() const noexcept { return size() * itemsize(dtype()); }
  /// Returns the length of each axis.
  const Shape& shape() const& noexcept;
  /// Returns a copy of a temporary's shape, so that `for (auto n : f(x).shape())` does not dangle.
  Shape shape() const&& { return shape(); }
  /// Returns the length of `axis`. A negative axis counts from the last. Throws `AxisError` if
  /// there is no such axis.
  std::int64_t shape(std::int64_t axis) const&;
  /// Returns the stride of each axis, in elements rather than bytes. A stride may be 0 or negative.
  const Strides& strides() const& noexcept;
  /// Returns a copy of a temporary's strides, in elements, so that no reference dangles.
  Strides strides() const&& { return strides(); }
  /// Returns whether the elements lie in `order` with no gaps.
  bool is_contiguous(Order order = Order::c) const noexcept;
  /// Returns whether writes to this array throw `ArgumentError`, as for a broadcast view.
  bool is_read_only() const noexcept;
  /// Returns whether the values have yet to be computed.
  bool is_pending() const noexcept;
  /// Returns ND4J's descriptor of this array. `ShapeInfo` is in shape_info.hpp.
  ShapeInfo shape_info() const;
  /// Returns whether `other` is a copy of this very handle, rather than a view or another array.
  bool is(const Array& other) const noexcept { return state_ == other.state_; }

  /// Returns a view, indexed as in NumPy: `x(0, slice(1, none), newaxis, ellipsis)` is
  /// `x[0, 1:, None, ...]`. Throws `IndexingError` for an index out of range or too many indices,
  /// and `ArgumentError` for a slice step of 0.
  template <std::convertible_to<Index>... Indices>
  View operator()(const Indices&... indices) const&;
  /// Returns a view of a temporary, indexed as in NumPy, and releases the temporary's handle.
  template <std::convertible_to<Index>... Indices>
  View operator()(const Indices&... indices) &&;
  /// Returns a copy of the elements that masks or integer arrays select, as in `x(x > 0)`. Throws
  /// `IndexingError` for an index out of range. To write, use `set_at`. Needs indexing.hpp.
  template <class... Entries>
    requires(std::derived_from<Entries, Array> || ...)
  Selection operator()(const Entries&... entries) const&;
  /// Returns the view `x(indices...)`, for a list of indices that is built at run time.
  View index(std::span<const Index> indices) const&;
  /// Returns the view `x(indices...)` of a temporary, and releases the temporary's handle.
  View index(std::span<const Index> indices) &&;
  /// Returns the transpose: a view with all axes in reverse order.
  View T() const&;
  /// Returns a view of a temporary with all axes reversed, and releases the temporary's handle.
  View T() &&;
  /// Returns a view with the last two axes swapped. Throws `ShapeError` below rank 2.
  View mT() const&;
  /// Returns a view of a temporary with the last two axes swapped, and releases the temporary's
  /// handle. Throws `ShapeError` below rank 2.
  View mT() &&;

  /// Returns this array if it is on `device`, and otherwise a copy there. ndfuse never moves an
  /// array unasked. Throws `DeviceError` if the device is missing.
  Array to_device(Device device) const;
  /// Returns this array if it is on the named device, such as "cuda:0", and otherwise a copy there.
  /// Throws `DeviceError` if the name is invalid or the device is missing.
  Array to_device(std::string_view device) const { return to_device(parse_device(device)); }

  /// Writes `value` into this array, broadcast to its shape and cast to its dtype. A pending
  /// `value` is computed straight into place, and one that overlaps this array acts as if it were
  /// computed first. Throws `ArgumentError` if this array is read-only, `ShapeError` if `value`
  /// does not broadcast, and `DTypeError` if complex values would become real.
  void assign(Array value) const&;
  /// Sets every element to `value`. Throws `ArgumentError` if this array is read-only, `RangeError`
  /// for an integer that does not fit the dtype, and `DTypeError` if a complex value would become
  /// real.
  void assign(const Scalar& value) const&;
  /// Writes `value` into a temporary view, as in `x(0).assign(y)`. A temporary copy throws
  /// `ArgumentError`.
  void assign(Array value) const&& { kept().assign(std::move(value)); }
  /// Fills a temporary view, as in `x(0).assign(1)`. A temporary copy throws `ArgumentError`.
  void assign(const Scalar& value) const&& { kept().assign(value); }
  /// Replaces the elements with `op(*this, operand)`, in place. As in NumPy, the result may be
  /// narrowed (float64 to float32), but a change of kind (float to integer) throws `DTypeError`.
  /// Throws `ShapeError` unless `operand` broadcasts to this shape, and `ArgumentError` if this
  /// array is read-only or `op` is not binary.
  void update(Op op, Array operand) const&;
  /// Replaces the elements with `op(*this, operand)` for a plain number, in place. Throws
  /// `DTypeError` if the result is of another kind (float for an integer array), and
  /// `ArgumentError` if this array is read-only or `op` is not binary.
  void update(Op op, const Scalar& operand) const&;
  /// Applies `op` in place to a temporary view. A temporary copy throws `ArgumentError`.
  void update(Op op, Array operand) const&& { kept().update(op, std::move(operand)); }
  /// Applies `op` in place to a temporary view, with a plain number. A temporary copy throws
  /// `ArgumentError`.
  void update(Op op, const Scalar& operand) const&& { kept().update(op, operand); }

  /// Returns the value of an array of one element. Any other size throws `ShapeError`.
  Scalar item() const;
  /// Returns the value of an array of one element, cast to `Value`. Any other size throws
  /// `ShapeError`. An integer `Value` drops the fraction, and throws `RangeError` if the value does
  /// not fit.
  template <Element Value>
  Value item() const {
    Value value{};
    cast_item(dtype_of<Value>, &value);
    return value;
  }
  /// Returns whether the only element is nonzero. Any other size throws `ShapeError`; use `any` or
  /// `all`.
  explicit operator bool() const { return item<bool>(); }

  /// Computes the array and returns a guard for reading elements in hot loops. Throws `DTypeError`
  /// or `ShapeError` unless `Value` and `Rank` are the array's, and `DeviceError` unless it is on
  /// the CPU. Needs access.hpp.
  template <Element Value, int Rank>
  Guard<const Value, Rank> read() const;
  /// Computes the array and returns a guard for reading and writing elements in hot loops. While
  /// the guard lives, ops read the array before they return. Throws as `read` does, and
  /// `ArgumentError` if the array is read-only. Needs access.hpp.
  template <Element Value, int Rank>
  Guard<Value, Rank> write() const&;
  /// Returns a guard for writing the elements of a temporary view. A temporary copy throws
  /// `ArgumentError`.
  template <Element Value, int Rank>
  Guard<Value, Rank> write() const&&;

  /// Returns `a + b`, elementwise. Integers wrap on overflow. See `add`.
  friend Array operator+(Operand a, Operand b) {
    return detail::consume(Op::add, std::move(a), std::move(b));
  }
  /// Adds `b` to this array, in place. Throws as `update` does.
  const Array& operator+=(Array b) const& {
    update(Op::add, std::move(b));
    return *this;
  }
  /// `+=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator+=(Array b) const&& { return kept() += std::move(b); }
  /// Adds the number `b` to this array, in place. Throws as `update` does.
  const Array& operator+=(Scalar b) const& {
    update(Op::add, b);
    return *this;
  }
  /// `+=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator+=(Scalar b) const&& { return kept() += b; }

  /// Returns `a - b`, elementwise. Integers wrap on overflow. See `subtract`.
  friend Array operator-(Operand a, Operand b) {
    return detail::consume(Op::subtract, std::move(a), std::move(b));
  }
  /// Subtracts `b` from this array, in place. Throws as `update` does.
  const Array& operator-=(Array b) const& {
    update(Op::subtract, std::move(b));
    return *this;
  }
  /// `-=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator-=(Array b) const&& { return kept() -= std::move(b); }
  /// Subtracts the number `b` from this array, in place. Throws as `update` does.
  const Array& operator-=(Scalar b) const& {
    update(Op::subtract, b);
    return *this;
  }
  /// `-=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator-=(Scalar b) const&& { return kept() -= b; }

  /// Returns `a * b`, elementwise. For the matrix product, use `matmul`. See `multiply`.
  friend Array operator*(Operand a, Operand b) {
    return detail::consume(Op::multiply, std::move(a), std::move(b));
  }
  /// Multiplies this array by `b`, in place. Throws as `update` does.
  const Array& operator*=(Array b) const& {
    update(Op::multiply, std::move(b));
    return *this;
  }
  /// `*=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator*=(Array b) const&& { return kept() *= std::move(b); }
  /// Multiplies this array by the number `b`, in place. Throws as `update` does.
  const Array& operator*=(Scalar b) const& {
    update(Op::multiply, b);
    return *this;
  }
  /// `*=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator*=(Scalar b) const&& { return kept() *= b; }

  /// Returns `a / b`, elementwise. Integers give float64. See `divide`.
  friend Array operator/(Operand a, Operand b) {
    return detail::consume(Op::divide, std::move(a), std::move(b));
  }
  /// Divides this array by `b`, in place. Integer arrays throw `DTypeError`. See `update`.
  const Array& operator/=(Array b) const& {
    update(Op::divide, std::move(b));
    return *this;
  }
  /// `/=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator/=(Array b) const&& { return kept() /= std::move(b); }
  /// Divides this array by the number `b`, in place. Integer arrays throw `DTypeError`. See
  /// `update`.
  const Array& operator/=(Scalar b) const& {
    update(Op::divide, b);
    return *this;
  }
  /// `/=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator/=(Scalar b) const&& { return kept() /= b; }

  /// Returns the remainder of `a / b`, elementwise. The result has the sign of `b`, as in Python.
  /// See `remainder`.
  friend Array operator%(Operand a, Operand b) {
    return detail::consume(Op::remainder, std::move(a), std::move(b));
  }
  /// Replaces this array with its remainder modulo `b`, in place. Throws as `update` does.
  const Array& operator%=(Array b) const& {
    update(Op::remainder, std::move(b));
    return *this;
  }
  /// `%=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator%=(Array b) const&& { return kept() %= std::move(b); }
  /// Replaces this array with its remainder modulo the number `b`, in place. Throws as `update`
  /// does.
  const Array& operator%=(Scalar b) const& {
    update(Op::remainder, b);
    return *this;
  }
  /// `%=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator%=(Scalar b) const&& { return kept() %= b; }

  /// Returns the bitwise AND of integers or bools, elementwise. See `bitwise_and`.
  friend Array operator&(Operand a, Operand b) {
    return detail::consume(Op::bitwise_and, std::move(a), std::move(b));
  }
  /// ANDs the bits of `b` into this array, in place. Throws as `update` does.
  const Array& operator&=(Array b) const& {
    update(Op::bitwise_and, std::move(b));
    return *this;
  }
  /// `&=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator&=(Array b) const&& { return kept() &= std::move(b); }
  /// ANDs the bits of `b` into this array, in place. Throws as `update` does.
  const Array& operator&=(Scalar b) const& {
    update(Op::bitwise_and, b);
    return *this;
  }
  /// `&=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator&=(Scalar b) const&& { return kept() &= b; }

  /// Returns the bitwise OR of integers or bools, elementwise. See `bitwise_or`.
  friend Array operator|(Operand a, Operand b) {
    return detail::consume(Op::bitwise_or, std::move(a), std::move(b));
  }
  /// ORs the bits of `b` into this array, in place. Throws as `update` does.
  const Array& operator|=(Array b) const& {
    update(Op::bitwise_or, std::move(b));
    return *this;
  }
  /// `|=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator|=(Array b) const&& { return kept() |= std::move(b); }
  /// ORs the bits of `b` into this array, in place. Throws as `update` does.
  const Array& operator|=(Scalar b) const& {
    update(Op::bitwise_or, b);
    return *this;
  }
  /// `|=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator|=(Scalar b) const&& { return kept() |= b; }

  /// Returns the bitwise XOR of integers or bools, elementwise. See `bitwise_xor`.
  friend Array operator^(Operand a, Operand b) {
    return detail::consume(Op::bitwise_xor, std::move(a), std::move(b));
  }
  /// XORs the bits of `b` into this array, in place. Throws as `update` does.
  const Array& operator^=(Array b) const& {
    update(Op::bitwise_xor, std::move(b));
    return *this;
  }
  /// `^=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator^=(Array b) const&& { return kept() ^= std::move(b); }
  /// XORs the bits of `b` into this array, in place. Throws as `update` does.
  const Array& operator^=(Scalar b) const& {
    update(Op::bitwise_xor, b);
    return *this;
  }
  /// `^=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator^=(Scalar b) const&& { return kept() ^= b; }

  /// Returns the integers `a` shifted left by `b` bits, elementwise. See `bitwise_left_shift`.
  friend Array operator<<(Operand a, Operand b) {
    return detail::consume(Op::bitwise_left_shift, std::move(a), std::move(b));
  }
  /// Shifts this array left by `b` bits, in place. Throws as `update` does.
  const Array& operator<<=(Array b) const& {
    update(Op::bitwise_left_shift, std::move(b));
    return *this;
  }
  /// `<<=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator<<=(Array b) const&& { return kept() <<= std::move(b); }
  /// Shifts this array left by `b` bits, in place. Throws as `update` does.
  const Array& operator<<=(Scalar b) const& {
    update(Op::bitwise_left_shift, b);
    return *this;
  }
  /// `<<=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator<<=(Scalar b) const&& { return kept() <<= b; }

  /// Returns the integers `a` shifted right by `b` bits, elementwise. See `bitwise_right_shift`.
  friend Array operator>>(Operand a, Operand b) {
    return detail::consume(Op::bitwise_right_shift, std::move(a), std::move(b));
  }
  /// Shifts this array right by `b` bits, in place. Throws as `update` does.
  const Array& operator>>=(Array b) const& {
    update(Op::bitwise_right_shift, std::move(b));
    return *this;
  }
  /// `>>=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator>>=(Array b) const&& { return kept() >>= std::move(b); }
  /// Shifts this array right by `b` bits, in place. Throws as `update` does.
  const Array& operator>>=(Scalar b) const& {
    update(Op::bitwise_right_shift, b);
    return *this;
  }
  /// `>>=` on a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  const Array& operator>>=(Scalar b) const&& { return kept() >>= b; }

  /// Returns a bool array of `a == b`, elementwise. See `equal`.
  friend Array operator==(Operand a, Operand b) {
    return detail::consume(Op::equal, std::move(a), std::move(b));
  }
  /// Returns a bool array of `a != b`, elementwise. See `not_equal`.
  friend Array operator!=(Operand a, Operand b) {
    return detail::consume(Op::not_equal, std::move(a), std::move(b));
  }
  /// Returns a bool array of `a < b`, elementwise. See `less`.
  friend Array operator<(Operand a, Operand b) {
    return detail::consume(Op::less, std::move(a), std::move(b));
  }
  /// Returns a bool array of `a <= b`, elementwise. See `less_equal`.
  friend Array operator<=(Operand a, Operand b) {
    return detail::consume(Op::less_equal, std::move(a), std::move(b));
  }
  /// Returns a bool array of `a > b`, elementwise. See `greater`.
  friend Array operator>(Operand a, Operand b) {
    return detail::consume(Op::greater, std::move(a), std::move(b));
  }
  /// Returns a bool array of `a >= b`, elementwise. See `greater_equal`.
  friend Array operator>=(Operand a, Operand b) {
    return detail::consume(Op::greater_equal, std::move(a), std::move(b));
  }

  /// Returns a new array with the values of `x`. See `positive`.
  friend Array operator+(Array x) { return detail::consume(Op::positive, std::move(x)); }
  /// Returns `-x`, elementwise. See `negative`.
  friend Array operator-(Array x) { return detail::consume(Op::negative, std::move(x)); }
  /// Returns the bitwise NOT of integers or bools, elementwise. See `bitwise_invert`.
  friend Array operator~(Array x) { return detail::consume(Op::bitwise_invert, std::move(x)); }
  /// Returns a bool array that is true where `x` is false or zero. See `logical_not`.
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

/// An `Array` that shares its elements with another, as indexing returns. It has no `operator=`, so
/// `x(0) = y`, which would write nothing, does not compile. Use `x(0).assign(y)`.
class View : public Array {
 public:
  /// Wraps the handle `array`, without copying elements.
  explicit View(Array array) noexcept : Array(std::move(array)) {}
  View(const View&) noexcept = default;
  View(View&&) noexcept = default;
  ~View() = default;
  View& operator=(const View&) = delete;  // To write the elements, use x(0).assign(y).
  View& operator=(View&&) = delete;       // To write the elements, use x(0).assign(y).
};

/// The list of views that `split` and similar functions return. It is a `std::vector<Array>`,
/// except that an element of a temporary list is a `View`, so `split(x, 2)[0] = y` does not
/// compile.
class Views : public std::vector<Array> {
 public:
  using vector::vector;
  /// Takes over the handles in `views`.
  Views(std::vector<Array> views) noexcept : vector(std::move(views)) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): that is what the class is for
  /// Returns view `i`, with no bounds check.
  Array& operator[](size_type i) & { return vector::operator[](i); }
  /// Returns view `i` of a const list, with no bounds check.
  const Array& operator[](size_type i) const& { return vector::operator[](i); }
  /// Returns view `i` of a temporary list, and drops the rest. A bad `i` throws
  /// `std::out_of_range`.
  View operator[](size_type i) && { return only(vector::at(i)); }
  /// Returns view `i`. A bad `i` throws `std::out_of_range`.
  Array& at(size_type i) & { return vector::at(i); }
  /// Returns view `i` of a const list. A bad `i` throws `std::out_of_range`.
  const Array& at(size_type i) const& { return vector::at(i); }
  /// Returns view `i` of a temporary list, and drops the rest. A bad `i` throws
  /// `std::out_of_range`.
  View at(size_type i) && { return only(vector::at(i)); }
  /// Returns the first view. The list must not be empty.
  Array& front() & { return vector::front(); }
  /// Returns the first view of a const list, which must not be empty.
  const Array& front() const& { return vector::front(); }
  /// Returns the first view of a temporary list, and drops the rest.
  View front() && { return only(vector::at(0)); }
  /// Returns the last view. The list must not be empty.
  Array& back() & { return vector::back(); }
  /// Returns the last view of a const list, which must not be empty.
  const Array& back() const& { return vector::back(); }
  /// Returns the last view of a temporary list, and drops the rest.
  View back() && { return only(vector::at(size() - 1)); }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  View only(Array chosen) {
    clear();
    return View(std::move(chosen));
  }
};

/// A parameter that a function writes to. It accepts any array but a temporary copy, where the
/// write would be lost. It refers to the array without owning it, so use it only as a parameter.
class Writable {
 public:
  /// Refers to a named array.
  Writable(const Array& array) noexcept : array_(&array) {}
  /// Refers to a temporary view, such as `x(0)`. A temporary copy throws `ArgumentError`.
  Writable(const Array&& array) : array_(&array) { detail::require_kept(array); }

  /// Returns the array to write to.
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
