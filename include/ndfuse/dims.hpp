// Shapes, strides and axes: the lists of integers that describe an array's layout.

#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// The most axes that an array can have.
inline constexpr int max_rank = 32;

/// A list with one integer for each axis, such as a shape. Up to four need no heap allocation.
class NDFUSE_API Dims {
 public:
  /// The type of each integer.
  using value_type = std::int64_t;

  Dims() noexcept = default;
  /// Makes a list from its values, such as `{3, 4}`.
  Dims(std::initializer_list<std::int64_t> values) { append(values.begin(), values.size()); }
  /// Makes a list by copying a span.
  Dims(std::span<const std::int64_t> values) { append(values.data(), values.size()); }
  /// Makes a list by copying a vector.
  Dims(const std::vector<std::int64_t>& values) { append(values.data(), values.size()); }
  /// Copies `other`.
  Dims(const Dims& other) {
    if (other.heap_ == nullptr) copy_inline(other);
    else append(other.heap_, other.size_);
  }
  /// Takes the values of `other`, which is left empty.
  Dims(Dims&& other) noexcept
      : heap_(std::exchange(other.heap_, nullptr)),
        capacity_(std::exchange(other.capacity_, inline_capacity)) {
    copy_inline(other);
    other.size_ = 0;
  }
  ~Dims() { delete[] heap_; }

  /// Replaces the values with a copy of those of `other`.
  Dims& operator=(const Dims& other) {
    if (this == &other) return *this;
    if (heap_ == nullptr && other.heap_ == nullptr) {
      copy_inline(other);
    } else {
      size_ = 0;
      append(other.data(), other.size());
    }
    return *this;
  }

  /// Replaces the values with those of `other`, which is left empty.
  Dims& operator=(Dims&& other) noexcept {
    copy_inline(other);
    std::swap(heap_, other.heap_);
    std::swap(capacity_, other.capacity_);
    if (this != &other) other.size_ = 0;
    return *this;
  }

  /// Returns a list of `count` copies of `value`.
  static Dims filled(std::size_t count, std::int64_t value) {
    Dims dims;
    while (dims.size() < count) dims.push_back(value);
    return dims;
  }

  /// Returns the number of integers, which for a shape is the rank.
  std::size_t size() const noexcept { return size_; }
  /// Returns whether the list has no integers, as the shape of rank 0 has none.
  bool empty() const noexcept { return size_ == 0; }
  /// Returns a pointer to the integers, which are contiguous.
  std::int64_t* data() noexcept { return heap_ != nullptr ? heap_ : inline_; }
  /// Returns a read-only pointer to the integers, which are contiguous.
  const std::int64_t* data() const noexcept { return heap_ != nullptr ? heap_ : inline_; }
  /// Returns an iterator to the first integer.
  std::int64_t* begin() noexcept { return data(); }
  /// Returns an iterator past the last integer.
  std::int64_t* end() noexcept { return data() + size_; }
  /// Returns a read-only iterator to the first integer.
  const std::int64_t* begin() const noexcept { return data(); }
  /// Returns a read-only iterator past the last integer.
  const std::int64_t* end() const noexcept { return data() + size_; }
  /// Returns a reference to the integer for `axis`, counted from 0, with no bounds check.
  std::int64_t& operator[](std::size_t axis) noexcept { return data()[axis]; }
  /// Returns the integer for `axis`, counted from 0, with no bounds check.
  std::int64_t operator[](std::size_t axis) const noexcept { return data()[axis]; }
  /// Returns a reference to the last integer. The list must not be empty.
  std::int64_t& back() noexcept { return data()[size_ - 1]; }
  /// Returns the last integer. The list must not be empty.
  std::int64_t back() const noexcept { return data()[size_ - 1]; }

  /// Appends `value`.
  void push_back(std::int64_t value) {
    if (size_ == capacity_) grow();
    data()[size_++] = value;
  }
  /// Removes the last integer. The list must not be empty.
  void pop_back() noexcept { --size_; }

  /// Returns whether both lists have the same integers in the same order.
  friend bool operator==(const Dims& a, const Dims& b) noexcept {
    if (a.size_ != b.size_) return false;
    for (std::size_t axis = 0; axis < a.size_; ++axis) {
      if (a[axis] != b[axis]) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint32_t inline_capacity = 4;

  void grow();
  /// The integers go one by one, as they were written. A wider load would have to wait until those
  /// stores had reached the cache.
  void copy_inline(const Dims& other) noexcept {
    size_ = other.size_;
    const volatile std::int64_t* const from = other.inline_;
    inline_[0] = from[0];
    inline_[1] = from[1];
    inline_[2] = from[2];
    inline_[3] = from[3];
  }
  void append(const std::int64_t* values, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) push_back(values[i]);
  }

  std::int64_t* heap_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = inline_capacity;
  std::int64_t inline_[inline_capacity] = {};
};

/// The length of each axis of an array.
using Shape = Dims;
/// For each axis, the step in memory from one element to the next, in elements. A stride may be
/// negative or zero.
using Strides = Dims;

/// Returns the list as Python writes a tuple: "(3, 4)", "(3,)" or "()".
NDFUSE_API std::string to_string(const Dims& dims);

/// The layout of an array in memory: `c` keeps rows contiguous, and `f` (Fortran) columns.
enum class Order : std::uint8_t { c, f };

/// Options of a function that takes one axis, by default the first.
struct FirstAxis {
  /// The axis to work along. A negative axis counts from the last.
  std::int64_t axis = 0;
};
/// Options of a function that takes one axis, by default the last.
struct LastAxis {
  /// The axis to work along. A negative axis counts from the last.
  std::int64_t axis = -1;
};
/// Options of a function that takes one axis, or by default works on the flattened array.
struct OptionalAxis {
  /// The axis to work along. A negative axis counts from the last. With none, the array is
  /// flattened first.
  std::optional<std::int64_t> axis = std::nullopt;
};

/// One axis, several, or by default all. A negative axis counts from the last. A function throws
/// `AxisError` for an axis that is out of range.
class Axes {
 public:
  /// Selects all axes.
  Axes() = default;
  /// Selects one axis.
  template <std::integral T>
  Axes(T axis) : axes_(Dims{static_cast<std::int64_t>(axis)}) {}
  /// Selects the listed axes, such as `{0, 2}`.
  Axes(std::initializer_list<std::int64_t> axes) : axes_(Dims(axes)) {}
  /// Selects the axes in a list that is built at run time. An empty list means no axis, not all.
  Axes(Dims axes) : axes_(std::move(axes)) {}

  /// Returns the axes that were given, or `none` if all are meant.
  const std::optional<Dims>& listed() const noexcept { return axes_; }

 private:
  std::optional<Dims> axes_;
};

}  // namespace ndfuse
