// What a front for another language needs beyond the public interface: numbers that are held by
// value, and the relations between an array and its views. None of it is promised to applications.

#pragma once

#include <atomic>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "ndfuse/array.hpp"

namespace ndfuse::detail {

/// One element of `dtype`, with no storage behind it.
struct Number {
  DType dtype = bool_;
  alignas(8) std::byte bytes[16] = {};
};

/// Returns the element of an array of one element. It computes the array if need be.
NDFUSE_API Number read_number(const Array& x);
/// Returns `value` as an element of `dtype`. Throws as `assign` does if it does not fit.
NDFUSE_API Number to_number(const Scalar& value, DType dtype);
/// Returns the value of `number`, exactly.
NDFUSE_API Scalar to_scalar(const Number& number);
/// Returns a new array of rank 0 on the CPU.
NDFUSE_API Array to_array(const Number& number);

/// Reads the element at `position`, which has an index for each axis, and returns true. Returns
/// false, with nothing done, unless that index is valid and the element can be read as it lies.
NDFUSE_API bool try_read(const Array& x, std::span<const std::int64_t> position, Number& element);
/// Like `try_read`, but writes `value` there, as `assign` would. It also declines while any pending
/// array may need the old value.
NDFUSE_API bool try_write(const Array& x, std::span<const std::int64_t> position,
                          const std::variant<Number, Scalar>& value);

/// For a front that reads and writes elements with no call at all. The pointers are into one small
/// object, and valid while the array lives.
struct DirectAccess {
  /// The element at index 0 of each axis.
  std::byte* first;
  /// An element may be read while the first of these is false, and written while both are, and all
  /// the counts are 0.
  std::array<const std::atomic<bool>*, 2> flags;
  std::array<const std::atomic<std::int32_t>*, 3> counts;
};
/// Returns nothing unless `x` is stored as it is read, in host memory that is ndfuse's own.
NDFUSE_API std::optional<DirectAccess> direct_access(const Array& x);

/// Returns the elements of `x` if they can be read as they lie, in C order, and otherwise null.
/// They are valid while `x` lives.
NDFUSE_API const void* elements_at_hand(const Array& x);
/// Returns `x(indices)`, or nothing unless both are small and at hand, and the indices in range.
NDFUSE_API std::optional<Array> try_pick(const Array& x, const Array& indices);

/// An operand of `apply_to_numbers`.
struct NumberOperand {
  const std::byte* bytes;
  DType dtype;
  /// Whether it is a plain number, which counts only by its kind.
  bool is_weak;
};

/// Sets `result` as `apply` would for one or two arrays of rank 0 and plain numbers, not all plain,
/// by the same kernel and with no allocation. Returns false for a call that needs more than one
/// kernel, or that a setting such as `profiling` must see.
NDFUSE_API bool apply_to_numbers(Op op, std::span<const NumberOperand> operands, Number& result);

/// Has `hook` called on any thread that is about to work for more than a few microseconds, or to
/// wait for another. A front can so keep a lock of its own through calls that are brief.
NDFUSE_API void set_long_work_hook(void (*hook)() noexcept) noexcept;

/// Returns the bytes that all contexts have in use, on all devices. It opens no GPU.
NDFUSE_API std::int64_t bytes_in_use();
/// Has `collect` called when a limit is about to refuse an array, to free those that are garbage.
NDFUSE_API void set_garbage_collector(void (*collect)() noexcept) noexcept;

/// Returns a pointer, at first null, that `x` shares with its views. The front keeps there its own
/// object for the array that they are views of, and guards it with its own lock.
NDFUSE_API void*& front_object(const Array& x) noexcept;
/// Returns whether nothing but `x` itself can read or write its elements from now on.
NDFUSE_API bool is_sole_handle(const Array& x) noexcept;
/// Says that `x` and its copies may be garbage. They keep their values, but if those are pending,
/// they are no longer stored on the chance that they will be read.
NDFUSE_API void weaken(const Array& x) noexcept;
/// Returns whether a write to all of `x` is better done by putting the new value in its place,
/// because `x` is pending or has pending readers. Nothing can tell the difference if `x` has only
/// `copies` copies, all of them the caller's, and no views.
NDFUSE_API bool is_worth_replacing(const Array& x, long copies);
/// Marks the storage of `x` as exposed for the rest of its life, as its bare address is given out.
NDFUSE_API void expose_for_good(const Array& x);
/// Returns a view of the whole of `x`. The caller vouches that it may be written, unless it is to
/// be `read_only`.
NDFUSE_API Array with_access(const Array& x, bool read_only);
/// Returns `wrapped`, which wraps memory, as a view of the storage of `x`. Returns nothing if its
/// elements are not among those of that storage.
NDFUSE_API std::optional<Array> as_view_of(const Array& x, const Array& wrapped);

/// Hands `message` to the log's sink, at the level `trace`.
NDFUSE_API void log_message(std::string message);

}  // namespace ndfuse::detail
