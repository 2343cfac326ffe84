#pragma once

#include <concepts>
#include <utility>
#include <variant>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// One entry of an index that may have masks and integer arrays. They act as in NumPy.
class Key {
 public:
  template <std::convertible_to<Index> T>
  Key(const T& index) noexcept : entry_(Index(index)) {}
  Key(Array array) noexcept : entry_(std::move(array)) {}

  const std::variant<Index, Array>& entry() const noexcept { return entry_; }

 private:
  std::variant<Index, Array> entry_;
};

/// The copy that a mask or index array gives. A write to it would be lost, so none compiles: use
/// `set_at` or `add_at`.
class Selection : public Array {
 public:
  explicit Selection(Array array) noexcept : Array(std::move(array)) {}

  void assign(const auto& value) const = delete;
  void update(Op op, const auto& operand) const = delete;
  void operator=(const auto& value) const = delete;
  void operator+=(const auto& value) const = delete;
  void operator-=(const auto& value) const = delete;
  void operator*=(const auto& value) const = delete;
  void operator/=(const auto& value) const = delete;
  void operator%=(const auto& value) const = delete;
  void operator&=(const auto& value) const = delete;
  void operator|=(const auto& value) const = delete;
  void operator^=(const auto& value) const = delete;
  void operator<<=(const auto& value) const = delete;
  void operator>>=(const auto& value) const = delete;
  /// Name it as an `Array` to take a view of it.
  void operator()(const auto&... entries) const = delete;

  Selection(const Selection&) noexcept = default;
  Selection& operator=(const Selection&) = delete;
  ~Selection() = default;
};

// In all of these, an index out of range is an error before anything is written.

/// A copy of `x[keys]`.
NDFUSE_API Selection get_at(const Array& x, const std::vector<Key>& keys);
/// `x[keys] = value`. Of writes to one element, the last wins.
NDFUSE_API void set_at(Writable x, const std::vector<Key>& keys, const Operand& value);
/// Adds `value` to `x[keys]`, once for each time that an element is named, in the index's order.
NDFUSE_API void add_at(Writable x, const std::vector<Key>& keys, const Operand& value);

template <class... Entries>
  requires(std::derived_from<Entries, Array> || ...)
Selection Array::operator()(const Entries&... entries) const& {
  return get_at(*this, {Key(entries)...});
}

/// The elements at `indices` along an axis, by default of the flattened array.
NDFUSE_API Array take(const Array& x, const Array& indices, const OptionalAxis& options = {});
/// For each position on the other axes, the elements at its own `indices`.
NDFUSE_API Array take_along_axis(const Array& x, const Array& indices,
                                 const LastAxis& options = {});

/// For each axis, the positions of the elements that are not zero, in C order.
NDFUSE_API std::vector<Array> nonzero(const Array& x);

}  // namespace ndfuse
