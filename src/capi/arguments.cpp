// The conversions of handles, lists, dtypes and sized structs that the C functions share.
#include "capi/arguments.hpp"

#include "ndfuse/creation.hpp"

namespace ndfuse::capi {

std::size_t struct_size_of(const void* given) {
  constexpr std::size_t largest = 4096;
  const std::size_t size = *static_cast<const std::size_t*>(present(given));
  if (size < sizeof size || size > largest || size % sizeof size != 0)
    fail<ArgumentError>("struct_size must be the struct's size, not ", size);
  return size;
}

void read_struct(const void* given, void* into, std::size_t size) {
  const std::span bytes(static_cast<const char*>(given), struct_size_of(given));
  const std::size_t known = std::min(size, bytes.size());
  if (std::ranges::any_of(bytes.subspan(known), std::identity()))
    fail<ArgumentError>("a struct sets a field that needs a newer ndfuse");
  std::memcpy(into, given, known);
}

Array array_of(const ndf_array* x) {
  const Scalar* const scalar = std::get_if<Scalar>(&value_of(x));
  return scalar != nullptr ? asarray(*scalar) : std::get<Array>(x->value);
}

Array destination_of(const ndf_array* x) {
  if (std::holds_alternative<Scalar>(value_of(x)))
    fail<ArgumentError>("a plain number cannot be written to; make an array with ndf_asarray");
  return std::get<Array>(x->value);
}

Operand operand_of(const ndf_array* x) {
  return std::visit([](const auto& value) { return Operand(value); }, value_of(x));
}

Scalar scalar_of(const ndf_array* x) {
  const Operand operand = operand_of(x);
  return operand.array() != nullptr ? operand.array()->item() : operand.scalar();
}

std::vector<Array> arrays_of(const ndf_array* const* arrays, std::int32_t count) {
  std::vector<Array> all;
  for (const ndf_array* x : list_of(arrays, count)) all.push_back(array_of(x));
  return all;
}

std::vector<std::string> strings_of(const char* const* texts, std::int64_t count) {
  std::vector<std::string> all;
  for (const char* each : list_of(texts, count)) all.emplace_back(present(each));
  return all;
}

Dims dims_of(const std::int64_t* values, std::int32_t count) {
  if (count > max_rank) fail<ShapeError>("the rank is at most ", max_rank, ", not ", count);
  return list_of(values, count);
}

Axes axes_of(const std::int64_t* axes, std::int32_t count) {
  return axes == nullptr && count == 0 ? Axes() : dims_of(axes, count);
}

DType to_dtype(std::int64_t dtype) {
  return choice<DType>("ndf_dtype", dtype, NDF_BOOL, NDF_COMPLEX128);
}

std::optional<DType> optional_dtype(std::int64_t dtype) {
  return dtype == 0 ? none : std::optional(to_dtype(dtype));
}

std::optional<Device> optional_device(const char* name) {
  return name == nullptr ? none : std::optional(parse_device(name));
}

}  // namespace ndfuse::capi
