// Reads and writes .npy files. Records are read whole, and each field is then copied out of them.
#include "functions/io/npy.hpp"

#include "functions/array/common.hpp"
#include "functions/io/type_codes.hpp"
#include "ndfuse/access.hpp"
#include "primitives/memory.hpp"

namespace ndfuse::io {
namespace {

/// The records as a matrix of bytes, with a row for each.
Array read_records(Input& input, const NpyHeader& header) {
  return read_elements(input, {uint8, {bytes_of(input, {uint8, header.shape}), header.itemsize}});
}

/// One field of `records` as an array. It need not be aligned, so its elements are copied as bytes.
Array gathered(const Input& input, const NpyHeader& header, const NpyField& field,
               const Array& records) {
  if (!TypeCode::parse(field.code).dtype() && header.has_records)
    input.refuse("field ", quote(field.name), ": ", refusal_of(field.code));
  Elements form = parse_type_code(input, field.code);
  if (header.shape.size() + field.shape.size() >= max_rank)
    input.refuse("field ", quote(field.name), " has ", max_rank, " axes or more");
  Layout bytes = {header.shape, dense_strides(header.shape, header.order), field.offset};
  for (const std::int64_t extent : field.shape) bytes.shape.push_back(extent);
  form.shape = bytes.shape;
  const bool is_empty = bytes_of(input, form) == 0;
  Array x = empty(form.shape, {form.dtype, Device{}});
  if (is_empty) return x;
  for (std::int64_t& stride : bytes.strides) stride *= header.itemsize;
  for (const std::int64_t stride : field.strides) bytes.strides.push_back(stride);
  bytes.shape.push_back(itemsize(form.dtype));
  bytes.strides.push_back(1);
  wrap(evaluated_data(x), uint8, bytes.shape).assign(view_of(records, bytes));
  make_native(x, form.byte_order);
  return x;
}

/// Whether the elements are single numbers, and not records or sub-arrays.
bool is_plain(const NpyHeader& header) {
  return !header.has_records && header.fields[0].shape.empty();
}

Elements elements_of(const Input& input, const NpyHeader& header) {
  Elements form = parse_type_code(input, header.fields[0].code);
  form.shape = header.shape;
  form.order = header.order;
  return form;
}

/// A header of version 1.0, padded so that the elements start at a multiple of 64 bytes.
std::string written(std::string_view descr, Order order, const Shape& shape) {
  std::string dict =
      text("{'descr': '", descr, "', 'fortran_order': ", order == Order::f ? "True" : "False",
           ", 'shape': ", shape, ", }");
  constexpr std::int64_t preamble = npy_signature.size() + 4;
  const std::int64_t length = round_up(preamble + std::ssize(dict) + 1, 64) - preamble;
  dict.resize(length - 1, ' ');
  return text(npy_signature, '\1', '\0', static_cast<char>(length % 256),
              static_cast<char>(length / 256), dict, '\n');
}

}  // namespace

Array read_npy_array(Input& input, const NpyHeader& header) {
  if (is_plain(header)) return read_elements(input, elements_of(input, header));
  return gathered(input, header, header.fields[0], read_records(input, header));
}

void read_npy_fields(Input& input, const NpyHeader& header, const std::string& prefix,
                     ArchiveBuilder& archive) {
  const Array records = read_records(input, header);
  for (const NpyField& field : header.fields)
    archive.add(prefix + field.name, [&] { return gathered(input, header, field, records); });
}

Loaded read_npy(InputFile& file, const LoadOptions& options) {
  const NpyHeader header(file);
  file.end_header();
  if (is_plain(header)) return read_or_map(file, elements_of(file, header));
  if (file.mmap_mode() == MmapMode::read_write) file.fail("records cannot be mapped for writing");
  if (!header.has_records) return read_npy_array(file, header);
  ArchiveBuilder archive(file.name(), options);
  read_npy_fields(file, header, "", archive);
  return archive.finish();
}

std::optional<std::string> read_npy_word(Input& input) {
  constexpr std::int64_t longest = 64;
  const NpyHeader header(input);
  if (!is_plain(header) || header.fields[0].code.find_first_of("SU") != 1 ||
      !header.shape.empty() || input.left() > longest)
    return none;
  std::string word = input.read_text(input.left(), "the string");
  std::erase(word, '\0');
  return word;
}

std::string npy_header(const Array& x) {
  if (x.dtype() == bfloat16) {
    fail<DTypeError>("save: .npy has no bfloat16; use safetensors, or astype to float32, which ",
                     "keeps every value");
  }
  return written(type_code(x.dtype()), lies_by_columns(x) ? Order::f : Order::c, x.shape());
}

std::string npy_of_word(std::string_view word) {
  return text(written(text("|S", word.size()), Order::c, {}), word);
}

void write_npy(const std::filesystem::path& path, const Array& x) {
  const std::string header = npy_header(x);
  OutputFile file(path);
  file.write(header);
  write_elements(file, lies_by_columns(x) ? x.T() : x);
  file.commit();
}

}  // namespace ndfuse::io
