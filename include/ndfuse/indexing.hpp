// Reading and writing the elements that masks and integer arrays select (NumPy's advanced
// indexing).

#pragma once

#include <concepts>
#include <utility>
#include <variant>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// One entry of an index that may contain masks and integer arrays, which act as in NumPy.
class Key {
 public:
  /// Makes a key from an integer, a slice, `newaxis` or `ellipsis`.
  template <std::convertible_to<Index> T>
  Key(const T& index) noexcept : entry_(Index(index)) {}
  /// Makes a key from a bool mask or an array of integer positions.
  Key(Array array) noexcept : entry_(std::move(array)) {}

  /// Returns what this key holds.
  const std::variant<Index, Array>& entry() const noexcept { return entry_; }

 private:
  std::variant<Index, Array> entry_;
};

/// The copy that indexing by a mask or an integer array returns. A write to it would be lost, so
/// none compiles. Use `set_at` or `add_at` instead.
class Selection : public Array {
 public:
  /// Wraps the handle `array`, without copying elements.
  explicit Selection(Array array) noexcept : Array(std::move(array)) {}

  void assign(const auto& value) const = delete;  // This is a copy: use set_at(x, {mask}, y).
  void update(Op op, const auto& operand) const = delete;
  void operator=(const auto& value) const = delete;   // This is a copy: use set_at(x, {mask}, y).
  void operator+=(const auto& value) const = delete;  // This is a copy: use add_at(x, {mask}, y).
  void operator-=(const auto& value) const = delete;
  void operator*=(const auto& value) const = delete;
  void operator/=(const auto& value) const = delete;
  void operator%=(const auto& value) const = delete;
  void operator&=(const auto& value) const = delete;
  void operator|=(const auto& value) const = delete;
  void operator^=(const auto& value) const = delete;
  void operator<<=(const auto& value) const = delete;
  void operator>>=(const auto& value) const = delete;
  /// A selection cannot be indexed. Store it in an `Array` first to take a view of it.
  void operator()(const auto&... entries) const = delete;

  Selection(const Selection&) noexcept = default;
  Selection& operator=(const Selection&) = delete;
  ~Selection() = default;
};

/// Returns a copy of NumPy's `x[keys]`. Throws `IndexingError` for an index out of range, or a mask
/// that does not fit.
NDFUSE_API Selection get_at(const Array& x, const std::vector<Key>& keys);
/// Writes `value` as NumPy's `x[keys] = value` does. If an element is selected twice, the last
/// write wins. Throws `IndexingError` for an index out of range, before anything is written, and
/// `ShapeError` if `value` does not broadcast to the selection.
NDFUSE_API void set_at(Writable x, const std::vector<Key>& keys, const Operand& value);
/// Adds `value` to `x[keys]`, as `numpy.add.at` does: once for each time that an element is
/// selected, and on the CPU in the index's order. Throws `IndexingError` for an index out of range,
/// before anything is written, and `DTypeError` if `x` is bool or the sums are of a higher kind
/// than `x`.
NDFUSE_API void add_at(Writable x, const std::vector<Key>& keys, const Operand& value);

template <class... Entries>
  requires(std::derived_from<Entries, Array> || ...)
Selection Array::operator()(const Entries&... entries) const& {
  return get_at(*this, {Key(entries)...});
}

/// Returns a copy of the elements at `indices` along an axis, or by default of the flattened array.
/// A negative index counts from the end. Throws `IndexingError` for an index out of range, and
/// `DTypeError` unless the indices are integers.
NDFUSE_API Array take(const Array& x, const Array& indices, const OptionalAxis& options = {});
/// Returns a copy in which each row of `x` along the axis is indexed by the matching row of
/// `indices`: `take_along_axis(x, argsort(x))` sorts `x`. Throws `ShapeError` if the ranks differ,
/// and `IndexingError` for an index out of range.
NDFUSE_API Array take_along_axis(const Array& x, const Array& indices,
                                 const LastAxis& options = {});

/// Returns the positions of the nonzero elements in C order, as one int64 vector for each axis. An
/// array of rank 0 throws `ShapeError`.
NDFUSE_API std::vector<Array> nonzero(const Array& x);

}  // namespace ndfuse
