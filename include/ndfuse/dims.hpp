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

inline constexpr int max_rank = 32;

/// One integer per axis. It needs no allocation at the ranks that are common.
class NDFUSE_API Dims {
 public:
  using value_type = std::int64_t;

  Dims() noexcept = default;
  Dims(std::initializer_list<std::int64_t> values) { append(values.begin(), values.size()); }
  Dims(std::span<const std::int64_t> values) { append(values.data(), values.size()); }
  Dims(const std::vector<std::int64_t>& values) { append(values.data(), values.size()); }
  Dims(const Dims& other) { *this = other; }
  Dims(Dims&& other) noexcept { *this = std::move(other); }
  ~Dims() { delete[] heap_; }

  Dims& operator=(const Dims& other) {
    if (this == &other) return *this;
    if (heap_ == nullptr && other.heap_ == nullptr) {
      std::memcpy(inline_, other.inline_, sizeof inline_);
      size_ = other.size_;
    } else {
      size_ = 0;
      append(other.data(), other.size());
    }
    return *this;
  }

  Dims& operator=(Dims&& other) noexcept {
    std::memmove(inline_, other.inline_, sizeof inline_);
    std::swap(heap_, other.heap_);
    std::swap(capacity_, other.capacity_);
    size_ = std::exchange(other.size_, 0);
    return *this;
  }

  /// `count` copies of `value`.
  static Dims filled(std::size_t count, std::int64_t value) {
    Dims dims;
    while (dims.size() < count) dims.push_back(value);
    return dims;
  }

  std::size_t size() const noexcept { return size_; }
  bool empty() const noexcept { return size_ == 0; }
  std::int64_t* data() noexcept { return heap_ != nullptr ? heap_ : inline_; }
  const std::int64_t* data() const noexcept { return heap_ != nullptr ? heap_ : inline_; }
  std::int64_t* begin() noexcept { return data(); }
  std::int64_t* end() noexcept { return data() + size_; }
  const std::int64_t* begin() const noexcept { return data(); }
  const std::int64_t* end() const noexcept { return data() + size_; }
  std::int64_t& operator[](std::size_t axis) noexcept { return data()[axis]; }
  std::int64_t operator[](std::size_t axis) const noexcept { return data()[axis]; }
  std::int64_t& back() noexcept { return data()[size_ - 1]; }
  std::int64_t back() const noexcept { return data()[size_ - 1]; }

  void push_back(std::int64_t value) {
    if (size_ == capacity_) grow();
    data()[size_++] = value;
  }
  void pop_back() noexcept { --size_; }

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
  void append(const std::int64_t* values, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) push_back(values[i]);
  }

  std::int64_t* heap_ = nullptr;
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = inline_capacity;
  std::int64_t inline_[inline_capacity] = {};
};

using Shape = Dims;
/// Steps between neighbours, in elements. They may be negative or zero.
using Strides = Dims;

/// As Python writes a tuple: "(3, 4)", "(3,)" or "()".
NDFUSE_API std::string to_string(const Dims& dims);

/// The layout of a new array: rows contiguous (C) or columns contiguous (Fortran).
enum class Order : std::uint8_t { c, f };

// The options of functions that take just an axis, by its default.
struct FirstAxis {
  std::int64_t axis = 0;
};
struct LastAxis {
  std::int64_t axis = -1;
};
/// With no axis, the array is flattened first.
struct OptionalAxis {
  std::optional<std::int64_t> axis = std::nullopt;
};

/// One axis, several, or by default all. A negative axis counts from the last.
class Axes {
 public:
  Axes() = default;
  template <std::integral T>
  Axes(T axis) : axes_(Dims{static_cast<std::int64_t>(axis)}) {}
  Axes(std::initializer_list<std::int64_t> axes) : axes_(Dims(axes)) {}
  /// An empty `Dims` means no axis, not all.
  Axes(Dims axes) : axes_(std::move(axes)) {}

  /// The axes given, or nothing for all.
  const std::optional<Dims>& listed() const noexcept { return axes_; }

 private:
  std::optional<Dims> axes_;
};

}  // namespace ndfuse
