// Reads and writes .npz files, with their metadata and SciPy's five sparse formats.
#include "functions/io/npz.hpp"

#include <set>

#include "functions/array/common.hpp"
#include "functions/io/archive.hpp"
#include "functions/io/json.hpp"
#include "functions/io/npy.hpp"
#include "ndfuse/access.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::io {
namespace {

Array read_member(const ZipReader& zip, const std::string& name) {
  Array x;
  zip.read(name, [&](Input& input) {
    const NpyHeader header(input);
    if (header.has_records) input.fail("it holds records");
    x = read_npy_array(input, header);
  });
  return x;
}

/// Adds one .npy member to the archive. The fields of records get names like "points/x".
void add_member(const ZipReader& zip, const std::string& member, ArchiveBuilder& archive) {
  const bool is_named_npy = member.ends_with(".npy");
  const std::string name = member.substr(0, member.size() - (is_named_npy ? 4 : 0));
  if (!archive.wants(name) && !archive.wants_any_under(name + '/')) return;
  zip.load_or_refuse(member, name, archive, [&] {
    zip.read(member, [&](Input& input) {
      if (!is_named_npy && input.peek(npy_signature.size()) != npy_signature)
        input.refuse("it is not a .npy file");
      const NpyHeader header(input);
      if (header.has_records) return read_npy_fields(input, header, name + '/', archive);
      if (!archive.wants(name)) return;
      Array x = read_npy_array(input, header);
      archive.add(name, [&] { return x; });
    });
  });
}

// Metadata is the zip's comment, in the JSON that a safetensors header has for it. Any other
// comment is kept as it is, under this key.
constexpr std::string_view comment_key = "comment";

bool holds_json(std::string_view comment) {
  return comment.starts_with(text("{\"", metadata_key, "\":"));
}

Archive::Metadata read_metadata(const ZipReader& zip) {
  const std::string comment = zip.comment();
  if (comment.empty()) return {};
  if (!holds_json(comment)) return {{text(comment_key), comment}};
  return with_json(InputFile(zip.path()), "the comment", comment,
                   [](const nlohmann::json& all) { return metadata_of(all.at(metadata_key)); });
}

std::string comment_for(const Archive::Metadata& metadata) {
  if (metadata.empty()) return "";
  const auto& [key, value] = *metadata.begin();
  // A lone comment is written as it is, unless it has control bytes. A zip reader searches for the
  // directory's signature, which has such bytes, and JSON escapes them.
  if (metadata.size() == 1 && key == comment_key && !value.empty() && !holds_json(value) &&
      std::ranges::none_of(value, [](char c) { return c >= 0 && c < '\t'; }))
    return value;
  return json_text(nlohmann::json::object({{metadata_key, metadata}}));
}

/// SciPy's DIA format. Row `k` of `data` has diagonal `offsets[k]`, with each element under its
/// column.
SparseArray from_diagonals(const Shape& shape, const Array& data, const Array& offsets) {
  require_integers("dia", "offsets", offsets.dtype());
  if (data.ndim() != 2 || offsets.shape() != Shape{data.shape(0)})
    fail<ShapeError>("offsets of shape ", offsets.shape(), " do not fit data of ", data.shape());
  const Array col = positions({}, data.shape(), {0, 1});
  const Array row = col - as_dtype(offsets, int64)(slice(), newaxis);
  const Array kept = (row >= 0) & (row < shape[0]) & (col < shape[1]) & (data != 0);
  return sparse::csr_array(data(kept), {row(kept), col(kept)}, {shape});
}

/// SciPy's BSR format, which is CSR with a dense block for each value.
SparseArray from_blocks(const Shape& shape, const Array& data, const Array& indices,
                        const Array& indptr) {
  if (data.ndim() != 3 || data.shape(1) == 0 || data.shape(2) == 0 ||
      shape[0] % data.shape(1) != 0 || shape[1] % data.shape(2) != 0)
    fail<ShapeError>("blocks of shape ", data.shape(), " do not make shape ", shape);
  const std::int64_t height = data.shape(1);
  const std::int64_t width = data.shape(2);
  // This call only checks the indices. Its result is no use, as it does not keep their order.
  sparse::csr_array(data(slice(), 0, 0), indices, indptr,
                    {Shape{shape[0] / height, shape[1] / width}});
  const Array starts = as_dtype(indptr, int64);
  const Array block_rows = repeat(positions({}, {starts.size() - 1}, {1}),
                                  starts(slice(1, none)) - starts(slice(0, -1)));
  const auto spread = [&](const Array& blocks, std::int64_t side, const Strides& strides) {
    return flattened((reshape(as_dtype(blocks, int64), {data.shape(0), 1, 1}) * side) +
                     positions({}, data.shape(), strides));
  };
  return sparse::csr_array(
      flattened(data), {spread(block_rows, height, {0, 1, 0}), spread(indices, width, {0, 0, 1})},
      {shape});
}

SparseArray read_sparse(const ZipReader& zip, const std::string& format) {
  const auto member = [&](const char* name) { return read_member(zip, text(name, ".npy")); };
  const Array lengths = member("shape");
  require_integers("the sparse array", "lengths", lengths.dtype());
  if (lengths.shape() != Shape{2} || any(as_dtype(lengths, int64) < 0))
    fail_format(zip.path(), "its sparse array is not a matrix");
  const Shape shape = to_vector<std::int64_t>(lengths);
  const Array data = member("data");
  if (format == "csr") return sparse::csr_array(data, member("indices"), member("indptr"), {shape});
  if (format == "csc") return sparse::csc_array(data, member("indices"), member("indptr"), {shape});
  if (format == "dia") return from_diagonals(shape, data, member("offsets"));
  if (format == "bsr") return from_blocks(shape, data, member("indices"), member("indptr"));
  if (!zip.has("coords.npy"))
    return sparse::coo_array(data, {member("row"), member("col")}, {shape});
  const Array coords = member("coords");
  return sparse::coo_array(data, {coords(0), coords(1)}, {shape});
}

std::optional<std::string> sparse_format_of(const ZipReader& zip) {
  constexpr std::array formats = {"csr", "csc", "coo", "dia", "bsr"};
  std::optional<std::string> word;
  if (!zip.has("format.npy") || !zip.has("shape.npy") || !zip.has("data.npy")) return none;
  try {
    zip.read("format.npy", [&](Input& input) { word = read_npy_word(input); });
  } catch (const Unsupported&) {
    return none;
  }
  return std::ranges::count(formats, word.value_or("")) != 0 ? word : none;
}

bool has_only_sparse_members(const ZipReader& zip) {
  const std::set<std::string_view> known = {
      "format.npy", "shape.npy", "data.npy",   "indices.npy", "indptr.npy",
      "row.npy",    "col.npy",   "coords.npy", "offsets.npy", "_is_array.npy"};
  return std::ranges::all_of(zip.names(),
                             [&](const std::string& name) { return known.contains(name); });
}

ZipEntry entry_of(const std::string& name, const Array& x) {
  return {name + ".npy", npy_header(x), lies_by_columns(x) ? x.T() : x};
}

}  // namespace

Loaded read_npz(const ZipReader& zip, const LoadOptions& options, bool wants_matrix) {
  const bool may_be_sparse = !options.names && (wants_matrix || has_only_sparse_members(zip));
  if (const auto format = may_be_sparse ? sparse_format_of(zip) : none)
    return blaming(zip.path(), [&] { return read_sparse(zip, *format); });
  ArchiveBuilder archive(zip.path(), options);
  archive.set_metadata(read_metadata(zip));
  for (const std::string& member : zip.names()) add_member(zip, member, archive);
  return archive.finish();
}

void write_npz(const std::filesystem::path& path, const Archive& archive, bool deflates) {
  std::vector<ZipEntry> entries;
  for (const auto& [name, x] : archive) entries.push_back(entry_of(name, x));
  // Members that could not be loaded are copied, still packed, from the files that they came from.
  std::map<std::filesystem::path, ZipReader> originals;
  for (const auto& [name, reason] : archive.refused()) {
    const auto found = archive.origins().find(name);
    if (found == archive.origins().end())
      fail_unsaved(path, name, reason, "cannot be copied by itself");
    const Archive::Origin& origin = found->second;
    std::error_code failure;
    if (!exists(origin.path, failure)) fail_unsaved(path, name, reason, "its file is gone");
    const ZipReader& zip = originals.try_emplace(origin.path, origin.path).first->second;
    const std::optional<Archive::Origin> now = zip.origin_of(origin.member);
    if (!now || now->checksum != origin.checksum)
      fail_unsaved(path, name, reason, "its file has changed");
    entries.push_back({origin.member, "", {}, &zip});
  }
  write_zip(path, entries, deflates, comment_for(archive.metadata()));
}

void write_npz(const std::filesystem::path& path, const SparseArray& x, bool deflates) {
  const bool is_coo = x.format() == SparseFormat::coo;
  const AsarrayOptions on_host = {.device = Device{}};
  write_zip(path,
            {is_coo ? entry_of("row", x.row()) : entry_of("indices", x.indices()),
             is_coo ? entry_of("col", x.col()) : entry_of("indptr", x.indptr()),
             {"format.npy", npy_of_word(to_string(x.format()))},
             entry_of("shape", asarray({x.shape(0), x.shape(1)}, on_host)),
             entry_of("data", x.data()),
             entry_of("_is_array", asarray(Scalar(true), on_host))},
            deflates);
}

}  // namespace ndfuse::io
