#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

struct CreateOptions {
  /// The default is float64, or follows the value or array given.
  std::optional<DType> dtype = std::nullopt;
  /// The default is the context's, or the device of the array given.
  std::optional<Device> device = std::nullopt;
  /// The default is C order, or the order of the array given.
  std::optional<Order> order = std::nullopt;
};

/// An array whose values are unspecified.
NDFUSE_API Array empty(const Shape& shape, const CreateOptions& options = {});
NDFUSE_API Array zeros(const Shape& shape, const CreateOptions& options = {});
NDFUSE_API Array ones(const Shape& shape, const CreateOptions& options = {});
NDFUSE_API Array full(const Shape& shape, const Scalar& fill_value,
                      const CreateOptions& options = {});
NDFUSE_API Array empty_like(const Array& x, const CreateOptions& options = {});
NDFUSE_API Array zeros_like(const Array& x, const CreateOptions& options = {});
NDFUSE_API Array ones_like(const Array& x, const CreateOptions& options = {});
NDFUSE_API Array full_like(const Array& x, const Scalar& fill_value,
                           const CreateOptions& options = {});

struct ArangeOptions {
  /// The default is int64 if all arguments are integers, and otherwise float64.
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

/// `start`, `start + step`, ... up to but not including `stop`.
NDFUSE_API Array arange(const Scalar& start, const Scalar& stop, const Scalar& step = 1,
                        const ArangeOptions& options = {});
NDFUSE_API Array arange(const Scalar& stop, const ArangeOptions& options = {});

inline Array arange(const Scalar& start, const Scalar& stop, const ArangeOptions& options) {
  return arange(start, stop, 1, options);
}

struct LinspaceOptions {
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  bool endpoint = true;
};

/// `num` evenly spaced values from `start` to `stop`.
NDFUSE_API Array linspace(const Scalar& start, const Scalar& stop, std::int64_t num,
                          const LinspaceOptions& options = {});

struct EyeOptions {
  /// The diagonal that holds the ones: above the main one if positive.
  std::int64_t k = 0;
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
};

NDFUSE_API Array eye(std::int64_t n_rows, std::int64_t n_cols, const EyeOptions& options = {});

inline Array eye(std::int64_t n, const EyeOptions& options = {}) { return eye(n, n, options); }

struct AsarrayOptions {
  std::optional<DType> dtype = std::nullopt;
  std::optional<Device> device = std::nullopt;
  /// True always copies, false throws rather than copy, and the default copies only if it must.
  std::optional<bool> copy = std::nullopt;
  std::optional<Order> order = std::nullopt;
};

/// `x` itself, or a copy if the options call for one.
NDFUSE_API Array asarray(const Array& x, const AsarrayOptions& options = {});
/// An array of rank 0, by default bool, int64, float64 or complex128.
NDFUSE_API Array asarray(const Scalar& value, const AsarrayOptions& options = {});
/// Plain numbers, laid out in C order as `shape`. The default dtype is the one that holds them all.
NDFUSE_API Array asarray(std::span<const Scalar> values, const Shape& shape,
                         const AsarrayOptions& options = {});

namespace detail {
NDFUSE_API Array copy_in(const void* data, DType dtype, const Shape& shape,
                         const AsarrayOptions& options);
NDFUSE_API void require_row_length(std::size_t length, std::size_t expected);
}  // namespace detail

/// A copy of `values`, with the dtype of `T` by default.
template <Element T>
Array asarray(std::span<const T> values, const AsarrayOptions& options = {}) {
  return detail::copy_in(values.data(), dtype_of<T>, {std::ssize(values)}, options);
}

template <Element T>
Array asarray(const std::vector<T>& values, const AsarrayOptions& options = {}) {
  if constexpr (std::same_as<T, bool>) {
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return detail::copy_in(bytes.data(), bool_, {std::ssize(bytes)}, options);
  } else {
    return asarray(std::span<const T>(values), options);
  }
}

template <Element T>
Array asarray(std::initializer_list<T> values, const AsarrayOptions& options = {}) {
  return asarray(std::span<const T>(values), options);
}

/// A matrix from its rows: `asarray({{1.0, 2.0}, {3.0, 4.0}})`.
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

struct CopyOptions {
  /// The default keeps the order of `x`.
  std::optional<Order> order = std::nullopt;
};

/// A writable array with the values of `x` and storage of its own.
NDFUSE_API Array copy(const Array& x, const CopyOptions& options = {});

}  // namespace ndfuse
