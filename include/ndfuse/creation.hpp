// Functions that make arrays: from a shape, a range of numbers, C++ values or another array.

#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// Options of `empty`, `zeros`, `ones`, `full` and their `_like` forms.
struct CreateOptions {
  /// The dtype of the result. The default is float64, except that `full` follows its value and the
  /// `_like` functions follow their array.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is the context's, or for a `_like` function, its
  /// array's.
  std::optional<Device> device = std::nullopt;
  /// The layout in memory. The default is C order, or for a `_like` function, its array's order.
  std::optional<Order> order = std::nullopt;
};

/// Returns a new array whose values are unspecified, by default float64. A negative length throws
/// `ShapeError`.
NDFUSE_API Array empty(const Shape& shape, const CreateOptions& options = {});
/// Returns a new array of zeros, by default float64. A negative length throws `ShapeError`.
NDFUSE_API Array zeros(const Shape& shape, const CreateOptions& options = {});
/// Returns a new array of ones, by default float64. A negative length throws `ShapeError`.
NDFUSE_API Array ones(const Shape& shape, const CreateOptions& options = {});
/// Returns a new array filled with `fill_value`. The default dtype follows the value, so 7 gives
/// int64 and 7.0 gives float64. Throws `RangeError` for an integer that does not fit the dtype.
NDFUSE_API Array full(const Shape& shape, const Scalar& fill_value,
                      const CreateOptions& options = {});
/// Returns a new array of unspecified values with the shape of `x`, and by default its dtype,
/// device and order.
NDFUSE_API Array empty_like(const Array& x, const CreateOptions& options = {});
/// Returns a new array of zeros with the shape of `x`, and by default its dtype, device and order.
NDFUSE_API Array zeros_like(const Array& x, const CreateOptions& options = {});
/// Returns a new array of ones with the shape of `x`, and by default its dtype, device and order.
NDFUSE_API Array ones_like(const Array& x, const CreateOptions& options = {});
/// Returns a new array filled with `fill_value`, with the shape of `x`, and by default its dtype,
/// device and order. Throws `RangeError` for an integer that does not fit the dtype.
NDFUSE_API Array full_like(const Array& x, const Scalar& fill_value,
                           const CreateOptions& options = {});

/// Options of `arange`.
struct ArangeOptions {
  /// The dtype of the result. The default is int64 if all arguments are integers, else float64.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is the context's default device.
  std::optional<Device> device = std::nullopt;
};

/// Returns the vector `start`, `start + step`, ... up to but not including `stop`. Throws
/// `ArgumentError` for a step of 0, `DTypeError` for complex arguments, and `RangeError` if integer
/// values do not fit the dtype.
NDFUSE_API Array arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
                        const ArangeOptions& options = {});
/// Returns the vector 0, 1, ... up to but not including `stop`.
NDFUSE_API Array arange(const Scalar& stop, const ArangeOptions& options = {});

/// Returns the vector `start`, `start + 1`, ... up to but not including `stop`.
inline Array arange(const Scalar& start, const Scalar& stop, const ArangeOptions& options) {
  return arange(start, stop, 1, options);
}

/// Options of `linspace`.
struct LinspaceOptions {
  /// The dtype of the result. The default is float64, or complex128 if either end is complex. An
  /// integer dtype rounds the values down.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is the context's default device.
  std::optional<Device> device = std::nullopt;
  /// If true, the last value is `stop`. If false, the values end one step before it.
  bool endpoint = true;
};

/// Returns a vector of `num` evenly spaced values from `start` to `stop`. A negative `num` throws
/// `ArgumentError`.
NDFUSE_API Array linspace(const Scalar& start, const Scalar& stop, std::int64_t num,
                          const LinspaceOptions& options = {});

/// Options of `eye`.
struct EyeOptions {
  /// The diagonal that holds the ones: 0 is the main one, and a positive `k` is above it.
  std::int64_t k = 0;
  /// The dtype of the result. The default is float64.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is the context's default device.
  std::optional<Device> device = std::nullopt;
};

/// Returns an `n_rows` by `n_cols` matrix with ones on one diagonal and zeros elsewhere.
NDFUSE_API Array eye(std::int64_t n_rows, std::int64_t n_cols, const EyeOptions& options = {});

/// Returns an `n` by `n` matrix with ones on one diagonal: by default, the identity.
inline Array eye(std::int64_t n, const EyeOptions& options = {}) { return eye(n, n, options); }

/// Options of `asarray`.
struct AsarrayOptions {
  /// The dtype of the result. The default follows the input.
  std::optional<DType> dtype = std::nullopt;
  /// The device of the result. The default is the input array's, or for C++ values, the context's.
  std::optional<Device> device = std::nullopt;
  /// True always copies. False throws `ArgumentError` if a copy is needed, as it always is for C++
  /// values. The default copies only when needed.
  std::optional<bool> copy = std::nullopt;
  /// If given, the result is contiguous in this order.
  std::optional<Order> order = std::nullopt;
};

/// Returns `x` itself, or a copy if the options ask for one or for another dtype, device or order.
/// Throws `DTypeError` if complex values would become real.
NDFUSE_API Array asarray(const Array& x, const AsarrayOptions& options = {});
/// Returns a new array of rank 0 that holds `value`, by default as bool, int64, float64 or
/// complex128. Throws `RangeError` for an integer that does not fit the dtype.
NDFUSE_API Array asarray(const Scalar& value, const AsarrayOptions& options = {});
/// Returns a new array of `shape` that holds `values`, read in C order. The default dtype is the
/// one that holds them all. Throws `ShapeError` if their count does not match `shape`.
NDFUSE_API Array asarray(std::span<const Scalar> values, const Shape& shape,
                         const AsarrayOptions& options = {});

namespace detail {
/// Copies elements of `dtype`, in C order, from host memory into a new array.
NDFUSE_API Array copy_in(const void* data, DType dtype, const Shape& shape,
                         const AsarrayOptions& options);
/// Throws `ShapeError` if the lengths differ.
NDFUSE_API void require_row_length(std::size_t length, std::size_t expected);
}  // namespace detail

/// Returns a new vector with a copy of the span's values, by default with the dtype of `T`.
template <Element T>
Array asarray(std::span<const T> values, const AsarrayOptions& options = {}) {
  return detail::copy_in(values.data(), dtype_of<T>, {std::ssize(values)}, options);
}

/// Returns a new vector with a copy of the `std::vector`, by default with the dtype of `T`.
template <Element T>
Array asarray(const std::vector<T>& values, const AsarrayOptions& options = {}) {
  if constexpr (std::same_as<T, bool>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return detail::copy_in(bytes.data(), bool_, {std::ssize(bytes)}, options);
  } else {
    return asarray(std::span<const T>(values), options);
  }
}

/// Returns a new vector from a list, such as `asarray({1.0, 2.0})`, by default with the dtype of
/// `T`.
template <Element T>
Array asarray(std::initializer_list<T> values, const AsarrayOptions& options = {}) {
  return asarray(std::span<const T>(values), options);
}

/// Returns a new matrix from its rows: `asarray({{1.0, 2.0}, {3.0, 4.0}})`. Throws `ShapeError` if
/// the rows differ in length.
template <Element T>
Array asarray(std::initializer_list<std::initializer_list<T>> rows,
              const AsarrayOptions& options = {}) {
  const std::size_t length = rows.size() == 0 ? 0 : rows.begin()->size();
  std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> values;
  for (const std::initializer_list<T>& row : rows) {
    detail::require_row_length(row.size(), length);
    values.insert(values.end(), row.begin(), row.end());
  }
  return detail::copy_in(values.data(), dtype_of<T>,
                         {std::ssize(rows), static_cast<std::int64_t>(length)}, options);
}

/// Options of `copy`.
struct CopyOptions {
  /// The layout of the copy in memory. The default keeps the order of `x`.
  std::optional<Order> order = std::nullopt;
};

/// Returns a writable array with the values of `x` and storage of its own.
NDFUSE_API Array copy(const Array& x, const CopyOptions& options = {});

}  // namespace ndfuse
