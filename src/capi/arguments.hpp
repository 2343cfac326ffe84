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

// NOLINTNEXTLINE(readability-identifier-naming)
struct ndf_array {
  std::variant<ndfuse::Array, ndfuse::Scalar> value;
};

// C's arguments, checked and turned into C++'s.
namespace ndfuse::capi {

struct NullArgument : std::exception {};

template <class T>
T* present(T* pointer) {
  if (pointer == nullptr) throw NullArgument();
  return pointer;
}

template <class Handle>
auto& value_of(Handle* handle) {
  return present(handle)->value;
}

template <class T>
std::span<T> list_of(T* items, std::int64_t count) {
  if (count < 0) fail<ArgumentError>("a list cannot have ", count, " items");
  return {count == 0 ? items : present(items), static_cast<std::size_t>(count)};
}

/// Throws unless `value` is from `first` to `last`. Gives its distance from `first`.
template <class Enum = std::size_t>
Enum choice(const char* what, std::int64_t value, std::int64_t first, std::int64_t last) {
  if (value < first || value > last) fail<ArgumentError>(value, " is not a valid ", what);
  return static_cast<Enum>(value - first);
}

std::size_t struct_size_of(const void* given);
void read_struct(const void* given, void* into, std::size_t size);

/// The caller's struct may be shorter than ours, or longer if what we lack is 0.
template <class Struct>
Struct fields_of(const Struct* given) {
  Struct fields = {};
  if (given != nullptr) read_struct(given, &fields, sizeof fields);
  return fields;
}

/// Writes as many fields as both know, and says how many bytes that is.
template <class Struct>
void write_fields(Struct* out, Struct fields) {
  fields.struct_size = std::min(struct_size_of(out), sizeof fields);
  std::memcpy(out, &fields, fields.struct_size);
}

Array array_of(const ndf_array* x);
Array destination_of(const ndf_array* x);
Operand region_of(const ndf_array* x);
Scalar scalar_of(const ndf_array* x);
std::vector<Array> arrays_of(const ndf_array* const* arrays, std::int32_t count);
std::vector<std::string> strings_of(const char* const* texts, std::int64_t count);
Dims dims_of(const std::int64_t* values, std::int32_t count);
/// Null means all.
Axes axes_of(const std::int64_t* axes, std::int32_t count);
DType to_dtype(std::int64_t dtype);
std::optional<DType> optional_dtype(std::int64_t dtype);
std::optional<Device> optional_device(const char* name);

inline ndf_dtype from_dtype(DType dtype) { return NDF_BOOL + static_cast<int>(dtype); }

}  // namespace ndfuse::capi
