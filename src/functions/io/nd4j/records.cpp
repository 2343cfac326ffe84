// Reads ND4J's records, and checks a file's strides against the elements that it has.
#include "functions/io/nd4j/records.hpp"

#include "primitives/elementwise.hpp"

namespace ndfuse::io::nd4j {
namespace {

/// The allocation modes. A record in one of the first three has a 32-bit count.
constexpr std::array<std::string_view, 5> modes = {"HEAP", "DIRECT", "JAVACPP", "LONG_SHAPE",
                                                   current_mode};
constexpr std::ptrdiff_t narrow_modes = 3;

}  // namespace

DType dtype_named(const Input& input, std::string_view name) {
  if (name == "UTF8") input.refuse("it holds strings, which cannot be loaded");
  const auto* const found = std::ranges::find(types, name, &Type::name);
  const std::optional<DType> dtype = found != types.end() ? found->dtype : none;
  if (!dtype) input.fail(quote(name), " is no type of numbers");
  return *dtype;
}

std::string_view type_name(const Input& input, std::int64_t ordinal) {
  if (ordinal < 0 || ordinal >= std::ssize(types)) input.fail("there is no type ", ordinal);
  return types[ordinal].name;
}

std::string read_string(Input& input, std::string_view what) {
  return input.read_text(input.read_number<std::uint16_t>(std::endian::big, what), what);
}

bool starts_record(std::string_view bytes) {
  return std::ranges::any_of(modes, [&](std::string_view mode) {
    return bytes.starts_with(text('\0', static_cast<char>(mode.size()), mode));
  });
}

Record read_record(Input& input) {
  Record record;
  record.mode = read_string(input, "a record's mode");
  const auto* const mode = std::ranges::find(modes, record.mode);
  if (mode == modes.end())
    input.fail(quote(record.mode), " is not how one of ND4J's records starts");
  record.count = mode - modes.begin() < narrow_modes
                     ? input.read_number<std::int32_t>(std::endian::big, "a record's count")
                     : input.read_number<std::int64_t>(std::endian::big, "a record's count");
  record.type = read_string(input, "a record's type");
  return record;
}

Array read_buffer(Input& input) {
  const Record record = read_record(input);
  if (record.type != "COMPRESSED") {
    return read_body(input, record);
  }
  Compressed form = {read_string(input, "the codec")};
  for (std::int64_t* size : {&form.packed_bytes, &form.original_bytes, &form.count})
    *size = input.read_number<std::int64_t>(std::endian::big, "the compressed record's sizes");
  if (record.mode == current_mode) {
    const auto ordinal = input.read_number<std::int32_t>(std::endian::big, "the original type");
    form.dtype = dtype_named(input, type_name(input, ordinal));
  }
  return read_compressed(input, form);
}

ShapeInfo unpacked(const Input& input, std::span<const std::int64_t> words, OptionTable table) {
  try {
    return ShapeInfo::unpack(words, table);
  } catch (const FormatError& error) {
    input.fail(error.what());
  }
}

Array arranged(const Input& input, const ShapeInfo& info, const Array& buffer) {
  const std::int64_t size =
      bytes_of(input, {buffer.dtype(), info.shape}) / itemsize(buffer.dtype());
  Layout layout = {info.shape, dense_strides(info.shape)};
  if (size == 0) return view_of(buffer, layout);
  // `room` is how much further the strides may reach into the buffer, or -1 once they pass its end.
  std::int64_t room = size <= buffer.size() ? buffer.size() - 1 : -1;
  for (const std::int64_t axis : long_axes(info.shape, axis_range(0, info.shape.size()))) {
    const std::int64_t stride = layout.strides[axis] = info.strides[axis];
    const std::int64_t steps = info.shape[axis] - 1;
    room = room < 0 || stride < 0 || stride > room / steps ? -1 : room - (stride * steps);
  }
  if (room < 0) {
    input.fail("shape ", info.shape, " with strides ", info.strides, " does not fit the ",
               buffer.size(), " elements that there are");
  }
  const Array x = view_of(buffer, layout);
  // Strides that overlap or leave gaps get a copy, so that writing one element changes no other.
  const bool is_dense = distinct_size(layout.shape, layout.strides) == size &&
                        covers(layout.shape, layout.strides, buffer.size());
  return is_dense ? x : cast_copy(x, x.dtype());
}

}  // namespace ndfuse::io::nd4j
