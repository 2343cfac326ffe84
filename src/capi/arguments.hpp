// Checks the arguments of the C interface, and turns them into C++ values. These functions throw,
// so they are called inside the wrappers of call.hpp.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "core/text.hpp"
#include "ndfuse.h"
#include "ndfuse/array.hpp"
#include "ndfuse/error.hpp"

/// An array, or a plain number, which has no dtype of its own.
// NOLINTNEXTLINE(readability-identifier-naming)
struct ndf_array {
  std::variant<ndfuse::Array, ndfuse::Scalar> value;
};

namespace ndfuse::capi {

/// Becomes NDF_ERROR_NULL, with a message that names the C function.
struct NullArgument : std::exception {};

/// Returns `pointer`, or throws `NullArgument` if it is null.
template <class T>
T* present(T* pointer) {
  if (pointer == nullptr) throw NullArgument();
  return pointer;
}

/// The C++ object in a handle. Each handle is a struct with the one member `value`.
template <class Handle>
auto& value_of(Handle* handle) {
  return present(handle)->value;
}

template <class T>
std::span<T> list_of(T* items, std::int64_t count) {
  if (count < 0) fail<ArgumentError>("a list cannot have ", count, " items");
  return {count == 0 ? items : present(items), static_cast<std::size_t>(count)};
}

/// Turns a C constant into an index or a C++ enum: its distance from `first`. Throws unless `value`
/// is from `first` to `last`.
template <class Enum = std::size_t>
Enum choice(const char* what, std::int64_t value, std::int64_t first, std::int64_t last) {
  if (value < first || value > last) fail<ArgumentError>(value, " is not a valid ", what);
  return static_cast<Enum>(value - first);
}

/// The checked `struct_size` with which each struct of the C interface starts.
std::size_t struct_size_of(const void* given);
/// The untyped part of `fields_of`.
void read_struct(const void* given, void* into, std::size_t size);

/// Copies a struct from a caller that may be built for another version of ndfuse. Fields that the
/// caller lacks are 0, as all are if `given` is null. Fields that this version lacks must be 0.
template <class Struct>
Struct fields_of(const Struct* given) {
  Struct fields = {};
  if (given != nullptr) read_struct(given, &fields, sizeof fields);
  return fields;
}

/// Writes the fields that both the caller and this version know, and sets `struct_size` to the
/// number of bytes written.
template <class Struct>
void write_fields(Struct* out, Struct fields) {
  fields.struct_size = std::min(struct_size_of(out), sizeof fields);
  std::memcpy(out, &fields, fields.struct_size);
}

/// The array in `x`. A plain number becomes an array with no axes.
Array array_of(const ndf_array* x);
/// The array in `x`, to be written. Throws if `x` is a plain number.
Array destination_of(const ndf_array* x);
/// `x` as an operand, in which a plain number stays plain.
Operand operand_of(const ndf_array* x);
/// The plain number in `x`, or the one element of its array.
Scalar scalar_of(const ndf_array* x);
std::vector<Array> arrays_of(const ndf_array* const* arrays, std::int32_t count);
std::vector<std::string> strings_of(const char* const* texts, std::int64_t count);
Dims dims_of(const std::int64_t* values, std::int32_t count);
/// Null with a `count` of 0 means all axes.
Axes axes_of(const std::int64_t* axes, std::int32_t count);
DType to_dtype(std::int64_t dtype);
std::optional<DType> optional_dtype(std::int64_t dtype);
std::optional<Device> optional_device(const char* name);

inline ndf_dtype from_dtype(DType dtype) { return NDF_BOOL + static_cast<int>(dtype); }

}  // namespace ndfuse::capi
