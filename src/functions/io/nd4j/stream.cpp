// Reads and writes the stream of `Nd4j.write`: a record with the shapeInfo, and then one with the
// elements in memory order.
#include "functions/array/common.hpp"
#include "functions/io/nd4j/nd4j.hpp"
#include "functions/io/nd4j/records.hpp"
#include "functions/io/progress.hpp"
#include "ndfuse/access.hpp"

namespace ndfuse::io::nd4j {
namespace {

/// Until 0.4-rc3.9, the rank came first, as 32 bits.
bool starts_with_rank(Input& input) {
  const std::string_view start = input.peek(4);
  return start.size() == 4 && start.find_first_not_of('\0') == 3 &&
         static_cast<unsigned char>(start[3]) <= max_rank;
}

Array read_first_generation(Input& input) {
  const auto read_int = [&] {
    return input.read_number<std::int32_t>(std::endian::big, "the shape");
  };
  const std::size_t rank = read_int();
  ShapeInfo info;
  while (info.shape.size() < rank) info.shape.push_back(read_int());
  while (info.strides.size() < rank) info.strides.push_back(read_int());
  const std::string type = read_string(input, "the type");
  const std::string field = read_string(input, "the type");
  if ((type != "float" && type != "double") || field != "real")
    input.fail(quote(text(field, ' ', type)), " is not real float or real double");
  return arranged(input, info, read_buffer(input));
}

std::string record_header(std::int64_t count, DType dtype) {
  const std::string_view type = std::ranges::find(types, dtype, &Type::dtype)->name;
  const auto bytes = std::bit_cast<std::array<char, 8>>(__builtin_bswap64(count));
  return text('\0', static_cast<char>(current_mode.size()), current_mode,
              std::string_view(bytes.data(), bytes.size()), '\0', static_cast<char>(type.size()),
              type);
}

}  // namespace

bool starts_as_stream(Input& input) {
  return starts_with_rank(input) || starts_record(input.peek(2 + current_mode.size()));
}

Array read_stream(Input& input) {
  if (starts_with_rank(input)) return read_first_generation(input);
  const Record record = read_record(input);
  if ((record.type != "INT" && record.type != "LONG") || record.count > (2 * max_rank) + 4)
    input.fail("a record of ", record.count, ' ', quote(record.type), " is no shapeInfo");
  const bool is_current = record.mode == current_mode;
  std::vector words = to_vector<std::int64_t>(read_body(input, record));
  // In a shapeInfo of 32-bit words, the options' word held an offset, which writing set to 0.
  if (record.type == "INT" && words.size() >= 3 && words[words.size() - 3] != 0)
    input.fail("the shapeInfo has the offset ", words[words.size() - 3]);
  const ShapeInfo info =
      unpacked(input, words, is_current ? OptionTable::current : OptionTable::legacy);
  // An empty array of rank 0 has no buffer, and so no second record.
  if (info.kind == ArrayKind::empty && info.rank() == 0)
    return empty({0}, {info.dtype.value_or(float32), Device{}});
  const Array buffer = read_buffer(input);
  if (is_current && info.dtype && info.dtype != buffer.dtype())
    input.fail("the shapeInfo says ", *info.dtype, ", and the data is ", buffer.dtype());
  return arranged(input, info, buffer);
}

void write_stream(const std::filesystem::path& path, const Array& x) {
  if (is_complex(x.dtype()))
    fail<DTypeError>("save: ND4J has no complex arrays; save the real and imaginary parts");
  ShapeInfo info = x.shape_info();
  if (x.size() > 0) {
    const Order order = lies_by_columns(x) ? Order::f : Order::c;
    info = {x.shape(), dense_strides(x.shape(), order), x.dtype(), ArrayKind::dense, none, 1,
            order};
  }
  const Array words = asarray(info.pack(), {.device = Device{}});
  OutputFile file(path);
  file.write(record_header(words.size(), int64));
  {
    const Stage stage(0, 0, 1);
    write_elements(file, words, std::endian::big);
  }
  file.write(record_header(x.size(), x.dtype()));
  write_elements(file, lies_by_columns(x) ? x.T() : x, std::endian::big);
  file.commit();
}

}  // namespace ndfuse::io::nd4j
