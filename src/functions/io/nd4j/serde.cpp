// Reads ND4J's BinarySerde: the rank, a type's ordinal, the shapeInfo and the elements, all
// little-endian.
#include <cstring>

#include "functions/array/common.hpp"
#include "functions/io/nd4j/nd4j.hpp"
#include "functions/io/nd4j/records.hpp"
#include "ndfuse/access.hpp"

namespace ndfuse::io::nd4j {
namespace {

/// The types in the order of their ordinals until 1.0.0-beta4.
constexpr std::array<std::string_view, 6> legacy_types = {"DOUBLE", "FLOAT",      "INT",
                                                          "HALF",   "COMPRESSED", "LONG"};
constexpr std::array<std::string_view, 7> codecs = {"FLOAT8", "FLOAT16", "GZIP", "INT8",
                                                    "INT16",  "NOOP",    "UINT8"};

/// Whether the shapeInfo's words are int64 or int32. The file does not say, so this is the type
/// with which they start with the rank and end with 'c' or 'f'. None if neither does.
std::optional<DType> word_type(Input& input) {
  constexpr std::int64_t prefix = 8;
  const std::string_view start = input.peek(prefix + (8 * ((2 * max_rank) + 4)));
  const auto number = [&](std::int64_t offset, std::int64_t bytes) -> std::int64_t {
    if (offset + bytes > std::ssize(start)) return -1;
    std::int64_t value = 0;
    std::memcpy(&value, start.data() + offset, bytes);
    return value;
  };
  const std::int64_t rank = number(0, 4);
  if (rank < 0 || rank > max_rank || number(4, 4) >= std::ssize(types)) return none;
  for (const DType type : {int64, int32}) {
    const std::int64_t last = number(prefix + (((2 * rank) + 3) * itemsize(type)), itemsize(type));
    if (number(prefix, itemsize(type)) == rank && (last == 'c' || last == 'f')) return type;
  }
  return none;
}

Array read_packed(Input& input, bool is_current) {
  const auto read_int = [&] {
    return input.read_number<std::uint32_t>(std::endian::little, "the codec");
  };
  read_int();  // Whether it is lossy.
  const std::uint32_t codec = read_int();
  Compressed form = {codec < codecs.size() ? text(codecs[codec]) : "CUSTOM"};
  std::int64_t item = 0;
  for (std::int64_t* size : {&form.original_bytes, &form.packed_bytes, &form.count, &item})
    *size = input.read_number<std::int64_t>(std::endian::little, "the compressed data's sizes");
  if (is_current) form.dtype = dtype_named(input, type_name(input, read_int()));
  return read_compressed(input, form);
}

}  // namespace

bool starts_as_serde(Input& input) { return word_type(input).has_value(); }

Array read_serde(Input& input) {
  const std::optional<DType> type = word_type(input);
  if (!type) input.fail("it does not start as BinarySerde's files do");
  const auto rank = input.read_number<std::int32_t>(std::endian::little, "the rank");
  const auto ordinal = input.read_number<std::uint32_t>(std::endian::little, "the type");
  const std::vector words =
      to_vector<std::int64_t>(read_elements(input, {*type, {(2 * rank) + 4}}));
  // The ordinals changed along with the option bits, so the file is current if the two agree.
  const ShapeInfo info = unpacked(input, words, OptionTable::current);
  std::string_view name = type_name(input, ordinal);
  if (ordinal >= legacy_types.size() || (type == int64 && info.dtype == types[ordinal].dtype)) {
    if (name != "COMPRESSED" && info.dtype != dtype_named(input, name))
      input.fail("the type ", name, " is not that of the shapeInfo");
  } else {
    name = legacy_types[ordinal];
    const std::optional<DType> said = unpacked(input, words, OptionTable::legacy).dtype;
    if (said && name != "COMPRESSED" && said != dtype_named(input, name))
      input.fail("the type ", name, " is not that of the shapeInfo");
  }
  const bool is_empty = info.kind == ArrayKind::empty && rank == 0;
  const Array buffer =
      name == "COMPRESSED"
          ? read_packed(input, ordinal >= legacy_types.size())
          : read_elements(input, {dtype_named(input, name),
                                  {is_empty ? 0 : bytes_of(input, {uint8, info.shape})}});
  input.require_end("the array");
  return is_empty ? buffer : arranged(input, info, buffer);
}

}  // namespace ndfuse::io::nd4j
