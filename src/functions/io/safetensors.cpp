// Reads and writes safetensors. The header's offsets are checked before any array is read.
#include "functions/io/safetensors.hpp"

#include "core/dtype.hpp"
#include "core/layout.hpp"
#include "functions/io/archive.hpp"
#include "functions/io/elements.hpp"
#include "functions/io/float8.hpp"
#include "functions/io/json.hpp"
#include "functions/io/progress.hpp"

namespace ndfuse::io {
namespace {

using nlohmann::json;

constexpr std::int64_t largest_header = std::int64_t{32} << 20U;
/// In the order of `DType`. The format has no complex128.
constexpr std::array<std::string_view, dtype_count - 1> type_names = {
    "BOOL", "I8",  "I16", "I32",  "I64", "U8",  "U16",
    "U32",  "U64", "F16", "BF16", "F32", "F64", "C64"};

struct Tensor {
  std::string name;
  std::string type;
  Shape shape;
  /// Where its bytes begin and end, from the end of the header.
  Dims offsets;
};

Dims whole_numbers(const Input& input, const std::string& name, const json& list) {
  Dims numbers;
  for (const json& number : list.get_ref<const json::array_t&>()) {
    if (!number.is_number_unsigned() || number.get<std::int64_t>() < 0 ||
        numbers.size() == max_rank)
      input.fail("the shape or offsets of ", quote(name), " are not up to 32 whole numbers");
    numbers.push_back(number.get<std::int64_t>());
  }
  return numbers;
}

/// Returns the tensors in the order of their bytes, which must fill the rest of the file exactly.
std::vector<Tensor> read_header(Input& input, ArchiveBuilder& archive, Reservation& memory) {
  const auto length = input.read_number<std::uint64_t>(std::endian::little, "the header's length");
  if (length > largest_header)
    input.fail("the header has ", length, " bytes, over the limit of ", largest_header);
  input.require(length, "the header");
  const Reservation source(length);
  std::vector<Tensor> tensors;
  with_json(input, "the header", input.read_text(length, "the header"), [&](const json& header) {
    for (const auto& [name, entry] : header.get_ref<const json::object_t&>()) {
      if (name == metadata_key) {
        archive.set_metadata(metadata_of(entry));
        continue;
      }
      const auto& type = entry.at("dtype").get_ref<const std::string&>();
      memory.add((3 * sizeof(Tensor)) + name.size() + type.size());
      tensors.push_back({name, type, whole_numbers(input, name, entry.at("shape")),
                         whole_numbers(input, name, entry.at("data_offsets"))});
      if (tensors.back().offsets.size() != 2) input.fail(quote(name), " does not have two offsets");
    }
  });
  std::ranges::stable_sort(tensors, {}, [](const Tensor& tensor) {
    return std::pair(tensor.offsets[0], tensor.offsets[1]);
  });
  std::int64_t end = 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.offsets[0] != end || tensor.offsets[1] < end)
      input.fail("the bytes ", tensor.offsets, " of ", quote(tensor.name), " do not go on from ",
                 end);
    end = tensor.offsets[1];
  }
  input.require(end, "the data");
  if (end < input.left()) input.fail("the header leaves out ", input.left() - end, " bytes");
  return tensors;
}

Array read_tensor(InputFile& file, const Tensor& tensor) {
  const auto* const found = std::ranges::find(type_names, tensor.type);
  const Float8* const narrow = Float8::named(tensor.type);
  if (found == type_names.end() && narrow == nullptr)
    file.refuse(quote(tensor.name), " has the unsupported type ", quote(tensor.type));
  const Elements form = {narrow != nullptr ? uint8 : static_cast<DType>(found - type_names.begin()),
                         tensor.shape};
  if (bytes_of(file, form) != tensor.offsets[1] - tensor.offsets[0]) {
    file.fail(quote(tensor.name), " is ", tensor.type, " of shape ", form.shape, ", and has ",
              tensor.offsets[1] - tensor.offsets[0], " bytes");
  }
  if (narrow == nullptr) return read_or_map(file, form);
  if (file.mmap_mode() == MmapMode::read_write)
    file.refuse(quote(tensor.name), " has 8-bit floats, which cannot be mapped for writing");
  return narrow->read_widened(file, tensor.shape);
}

}  // namespace

bool starts_as_safetensors(Input& input) {
  // There is no signature. Look for an 8-byte length under 2^32, and then the header's brace.
  const std::string_view start = input.peek(10);
  return start.size() == 10 && start.find_first_not_of('\0', 4) == 8 && start[8] == '{';
}

Archive read_safetensors(InputFile& file, const LoadOptions& options) {
  ArchiveBuilder archive(file.name(), options);
  Reservation memory;
  const std::vector<Tensor> tensors = read_header(file, archive, memory);
  file.end_header();
  const std::int64_t start = file.position();
  for (const Tensor& tensor : tensors) {
    archive.add(tensor.name, [&] { return read_tensor(file, tensor); });
    file.pass_over(start + tensor.offsets[1] - file.position(), "the data");
  }
  return archive.finish();
}

void write_safetensors(const std::filesystem::path& path, const Archive& archive) {
  for (const auto& [name, reason] : archive.refused())
    fail_unsaved(path, name, reason, "safetensors cannot hold it");
  // With the widest dtypes first, each array is aligned, and can be mapped.
  std::vector<Archive::Member> members(archive.begin(), archive.end());
  std::ranges::stable_sort(members, std::greater(),
                           [](const auto& member) { return itemsize(member.second.dtype()); });
  json header = json::object();
  if (!archive.metadata().empty()) header[metadata_key] = archive.metadata();
  std::int64_t total = 0;
  for (const auto& [name, x] : members) {
    if (name == metadata_key) fail<ArgumentError>("save: safetensors reserves the name ", name);
    if (x.dtype() == complex128) fail<DTypeError>("save: safetensors has no complex128; use .npz");
    header[name] = {{"dtype", type_names[index_of(x.dtype())]},
                    {"shape", std::vector(x.shape().begin(), x.shape().end())},
                    {"data_offsets", {total, total + x.nbytes()}}};
    total += x.nbytes();
  }
  std::string source = json_text(header);
  const std::int64_t length = round_up(std::ssize(source), 8);
  if (length > largest_header)
    fail<ArgumentError>("save: the header would be over the limit of ", largest_header, " bytes");
  source.resize(length, ' ');
  OutputFile file(path);
  file.write(&length, sizeof length);
  file.write(source);
  std::int64_t done = 0;
  for (const auto& [name, x] : members) {
    const Stage stage(done, done + x.nbytes(), total);
    write_elements(file, x);
    done += x.nbytes();
  }
  file.commit();
}

}  // namespace ndfuse::io
