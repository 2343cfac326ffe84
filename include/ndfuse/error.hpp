// The exceptions that ndfuse throws. All derive from `Error`.

#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

#include "ndfuse/export.hpp"

namespace ndfuse {

/// The base class of every ndfuse exception. A call that throws leaves all arrays as they were.
class NDFUSE_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown when shapes do not fit together, or a rank or size is over the limit.
class NDFUSE_API ShapeError : public Error {
 public:
  using Error::Error;
};

/// Thrown when a function does not take an operand's dtype.
class NDFUSE_API DTypeError : public Error {
 public:
  using Error::Error;
};

/// Thrown when a number does not fit the dtype that it must take, such as 300 for int8.
class NDFUSE_API RangeError : public DTypeError {
 public:
  using DTypeError::DTypeError;
};

/// Thrown for an index outside its axis, or for more indices than axes.
class NDFUSE_API IndexingError : public Error {
 public:
  using Error::Error;
};

/// Thrown for an axis that the array does not have, or that is named twice.
class NDFUSE_API AxisError : public IndexingError {
 public:
  using IndexingError::IndexingError;
};

/// Thrown for an invalid argument that no other error covers, such as a step of zero or a read-only
/// destination.
class NDFUSE_API ArgumentError : public Error {
 public:
  using Error::Error;
};

/// Thrown when a matrix is singular, not positive definite or not finite, or when an iteration on
/// it does not converge.
class NDFUSE_API LinAlgError : public Error {
 public:
  /// Makes the error for matrix `batch_index` of a batch, and the column `pivot` if one is at
  /// fault.
  LinAlgError(const std::string& message, std::int64_t batch_index,
              std::optional<std::int64_t> pivot)
      : Error(message), batch_index_(batch_index), pivot_(pivot) {}

  /// Returns the position of the first failing matrix, counted from 0 in C order over the batch
  /// axes.
  std::int64_t batch_index() const noexcept { return batch_index_; }
  /// Returns the column at fault, counted from 0, or `none` if no one column is.
  std::optional<std::int64_t> pivot() const noexcept { return pivot_; }

 private:
  std::int64_t batch_index_;
  std::optional<std::int64_t> pivot_;
};

/// Thrown when a device or an optional library is missing or has failed, or when an op's arrays are
/// on different devices.
class NDFUSE_API DeviceError : public Error {
 public:
  using Error::Error;
};

/// Thrown when CUDA code does not compile or link. The message ends with the log.
class NDFUSE_API CompileError : public Error {
 public:
  /// Makes an error whose message is `summary`, a newline and `log`.
  CompileError(const std::string& summary, const std::string& log)
      : Error(summary + '\n' + log), log_start_(summary.size() + 1) {}

  /// Returns the output of the compiler or linker.
  const char* log() const noexcept { return what() + log_start_; }

 private:
  std::size_t log_start_;
};

/// Thrown when a context's memory limit, or the system, refuses an allocation.
class NDFUSE_API MemoryLimitError : public Error {
 public:
  /// Makes the error from three sizes in bytes. `allowed` is `none` if the system refused.
  MemoryLimitError(const std::string& message, std::int64_t requested, std::int64_t in_use,
                   std::optional<std::int64_t> allowed)
      : Error(message), requested_(requested), in_use_(in_use), allowed_(allowed) {}

  /// Returns the bytes that were asked for.
  std::int64_t requested() const noexcept { return requested_; }
  /// Returns the bytes that were already in use.
  std::int64_t in_use() const noexcept { return in_use_; }
  /// Returns the limit in bytes, or `none` if it was the system that refused.
  std::optional<std::int64_t> allowed() const noexcept { return allowed_; }

 private:
  std::int64_t requested_;
  std::int64_t in_use_;
  std::optional<std::int64_t> allowed_;
};

/// Thrown by a call that `Context::cancel` stopped.
class NDFUSE_API CancelledError : public Error {
 public:
  using Error::Error;
};

/// Thrown when an op creates a NaN or an infinity while `stop_at_non_finite` is on.
class NDFUSE_API NonFiniteError : public Error {
 public:
  using Error::Error;
};

/// Thrown when a gradient cannot be taken through a step: it has no rule, or hands the values to
/// code that ndfuse cannot follow.
class NDFUSE_API GradientError : public Error {
 public:
  using Error::Error;
};

/// Thrown when a file is damaged, ambiguous or of an unknown format, or when a format cannot hold
/// the data to be saved.
class NDFUSE_API FormatError : public Error {
 public:
  using Error::Error;
};

/// Thrown when the system cannot open, read or write a file.
class NDFUSE_API FileError : public Error {
 public:
  /// Makes the error from a message and the system's `errno`.
  FileError(const std::string& message, int error_number)
      : Error(message), error_number_(error_number) {}

  /// Returns the system's `errno`, such as `ENOENT`.
  int error_number() const noexcept { return error_number_; }

 private:
  int error_number_;
};

}  // namespace ndfuse
