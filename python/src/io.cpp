#include "ndfuse/io.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include "sparse.hpp"

namespace ndfuse::python {

template <>
struct Names<sparse::Symmetry> {
  static constexpr auto option = "symmetry";
  static constexpr std::array all = {"general", "symmetric", "skew-symmetric", "hermitian"};
};

template <>
struct Names<MmapMode> {
  static constexpr auto option = "mmap_mode";
  static constexpr std::array all = {"r", "r+", "c"};
};

namespace {

using Path = const std::filesystem::path&;
using Word = const std::optional<std::string>&;
using Words = std::optional<std::vector<std::string>>;
using Listener = const std::optional<Progress>&;

template <class Work>
auto without_gil(const Work& work) {
  const GilRelease unlocked;
  return work();
}

/// A reason may have a path, which need not be UTF-8.
nb::object decoded(const std::string& name) {
  return nb::bytes(name.data(), name.size()).attr("decode")("utf-8", "replace");
}

std::optional<FileFormat> format_from(Word name) {
  return name ? std::optional(parse_file_format(*name)) : none;
}

std::optional<char> character_from(const char* option, Word given) {
  if (given && given->size() != 1)
    throw ArgumentError(std::string("read_csv: ") + option + " must be one ASCII character");
  return given ? std::optional(given->front()) : none;
}

nb::object archive_type() { return nb::module_::import_("ndfuse._archive").attr("Archive"); }

/// As in pandas, it is one mark or several, and each is a string or a number.
std::vector<std::string> marks_from(nb::handle given) {
  if (given.is_none()) return {};
  const nb::module_ kinds = nb::module_::import_("collections.abc");
  if (nb::isinstance(given, kinds.attr("Mapping")) || nb::isinstance<nb::bytes>(given))
    throw DTypeError("read_csv: na_values are strings or numbers, which hold for all columns");
  if (nb::isinstance<nb::str>(given) || !nb::isinstance(given, kinds.attr("Iterable")))
    return {nb::cast<std::string>(nb::str(given))};
  std::vector<std::string> marks;
  for (const nb::handle mark : given) marks.push_back(nb::cast<std::string>(nb::str(mark)));
  return marks;
}

nb::object loaded(Path path, Word format, Word mmap_mode, Words names, Listener progress) {
  const LoadOptions options = {
      format_from(format), mmap_mode ? std::optional(Converted<MmapMode>(*mmap_mode).value) : none,
      std::move(names), progress.value_or(nullptr)};
  Loaded contents = without_gil([&] { return load_any(path, options); });
  if (auto* x = std::get_if<Array>(&contents)) return nb::cast(std::move(*x));
  if (auto* x = std::get_if<SparseArray>(&contents)) return nb::cast(*x);
  const Archive& archive = std::get<Archive>(contents);
  nb::object members = archive_type()();
  for (const auto& [name, x] : archive) members[decoded(name)] = nb::cast(Array(x));
  for (const auto& [name, reason] : archive.refused())
    members.attr("refused")[decoded(name)] = decoded(reason);
  for (const auto& [name, origin] : archive.origins()) {
    members.attr("_origins")[decoded(name)] =
        nb::make_tuple(origin.path, origin.member, origin.checksum);
  }
  members.attr("metadata") = archive.metadata();
  return members;
}

/// Adds what an `ndfuse.Archive` has besides its arrays.
void add_unloaded(Archive& archive, nb::handle x) {
  using Origin = std::tuple<std::filesystem::path, std::string, std::uint32_t>;
  Archive::Metadata metadata;
  Archive::Refusals refused;
  std::map<std::string, Origin> origins;
  if (!nb::try_cast(x.attr("metadata"), metadata) || !nb::try_cast(x.attr("refused"), refused) ||
      !nb::try_cast(x.attr("_origins"), origins))
    throw DTypeError("save: an archive's metadata and refused must map strings to strings");
  archive.set_metadata(std::move(metadata));
  for (const auto& [name, reason] : refused) {
    if (archive.contains(name)) continue;
    const auto origin = origins.find(name);
    if (origin == origins.end()) archive.refuse(name, reason);
    else archive.refuse(name, reason, std::make_from_tuple<Archive::Origin>(origin->second));
  }
}

Loaded contents_of(nb::handle x) {
  if (looks_sparse(x)) return Converted<SparseArray>({x}).value;
  if (!nb::isinstance(x, nb::module_::import_("collections.abc").attr("Mapping")))
    return array_from(x);
  Archive archive;
  for (const nb::handle name : x) {
    if (!nb::isinstance<nb::str>(name)) throw DTypeError("save: the names must be strings");
    const nb::bytes utf8(name.attr("encode")());
    const nb::object member = x[name];
    archive.add({utf8.c_str(), utf8.size()}, array_from(member));
  }
  if (nb::isinstance(x, archive_type())) add_unloaded(archive, x);
  return archive;
}

void bind_tables(nb::module_& module) {
  module.def(
      "read_csv",
      [](Path path, std::optional<std::vector<Column>> columns, std::optional<DType> dtype,
         Word delimiter, Word decimal, std::optional<bool> header, std::int64_t skiprows,
         Listener progress, nb::handle na_values, std::int64_t skipfooter, Word encoding) {
        const CsvOptions options = {std::move(columns),
                                    dtype.value_or(float64),
                                    character_from("delimiter", delimiter),
                                    character_from("decimal", decimal),
                                    header,
                                    skiprows,
                                    progress.value_or(nullptr),
                                    marks_from(na_values),
                                    skipfooter,
                                    encoding.value_or("utf-8")};
        Table table = without_gil([&] { return read_csv(path, options); });
        return nb::module_::import_("ndfuse.results")
            .attr("Table")(std::move(table.values), table.names);
      },
      "path"_a, nb::kw_only(), "columns"_a = nb::none(), "dtype"_a = nb::none(),
      "delimiter"_a = nb::none(), "decimal"_a = nb::none(), "header"_a = nb::none(),
      "skiprows"_a = 0, "progress"_a = nb::none(), "na_values"_a = nb::none(), "skipfooter"_a = 0,
      "encoding"_a = nb::none(),
      nb::sig("def read_csv(path: ndfuse._typing.PathLike, *, columns: "
              "collections.abc.Sequence[int | str] | None = None, "
              "dtype: ndfuse._typing.DTypeLike | None = None, delimiter: str | None = None, "
              "decimal: str | None = None, "
              "header: bool | None = None, skiprows: int = 0, progress: ndfuse._typing.Progress | "
              "None = None, na_values: str | float | collections.abc.Iterable[str | float] | None "
              "= None, skipfooter: int = 0, encoding: str | None = None) -> ndfuse.results.Table"),
      "Reads a table of numbers as a matrix, with its columns' names. What is not given is worked "
      "out from the file, and if the file leaves it open, that is a `FormatError`. "
      "`na_values` are more cells to read as NaN, `skipfooter` is a number of lines at the end, "
      "and `encoding` is UTF-8 by default.");
  module.def(
      "write_csv",
      [](Path path, ArrayLike values, Words names, Word format, Listener progress) {
        const Table table = {values.array(), std::move(names).value_or(std::vector<std::string>())};
        const SaveOptions options = {format_from(format), false, progress.value_or(nullptr)};
        without_gil([&] { write_csv(path, table, options); });
      },
      "path"_a, "values"_a, "names"_a = nb::none(), nb::kw_only(), "format"_a = nb::none(),
      "progress"_a = nb::none(),
      nb::sig("def write_csv(path: ndfuse._typing.PathLike, values: ndfuse._typing.ArrayLike, "
              "names: collections.abc.Sequence[str] | None = None, *, format: str | None = None, "
              "progress: ndfuse._typing.Progress | None = None) -> None"),
      "Writes a table as CSV or TSV, under a header of `names`.");
}

}  // namespace

void bind_io(nb::module_& module, nb::module_& sparse_module) {
  module.def("load", loaded, "path"_a, nb::kw_only(), "format"_a = nb::none(),
             "mmap_mode"_a = nb::none(), "names"_a = nb::none(), "progress"_a = nb::none(),
             nb::sig("def load(path: ndfuse._typing.PathLike, *, format: str | None = None, "
                     "mmap_mode: str | None = None, "
                     "names: collections.abc.Sequence[str] | None = None, progress: "
                     "ndfuse._typing.Progress | None = None) -> typing.Any"),
             "Reads a file of any known format, as an `Array`, a `SparseArray`, or a dict of named "
             "arrays. `names` chooses among those.");
  module.def(
      "save",
      [](Path path, nb::handle x, Word format, bool deflate, Listener progress) {
        const Loaded contents = contents_of(x);
        const SaveOptions options = {format_from(format), deflate, progress.value_or(nullptr)};
        without_gil(
            [&] { std::visit([&](const auto& each) { save(path, each, options); }, contents); });
      },
      "path"_a, "x"_a, nb::kw_only(), "format"_a = nb::none(), "deflate"_a = false,
      "progress"_a = nb::none(),
      nb::sig("def save(path: ndfuse._typing.PathLike, x: ndfuse._typing.ArrayLike | "
              "ndfuse._typing.SparseLike | "
              "collections.abc.Mapping[str, ndfuse._typing.ArrayLike], *, format: str | None = "
              "None, deflate: bool = False, "
              "progress: ndfuse._typing.Progress | None = None) -> None"),
      "Writes an array or named arrays, in the format that the extension names. An existing file "
      "is "
      "replaced only once the new one is complete.");
  module.def(
      "file_format", [](Path path) { return to_string(file_format(path)); }, "path"_a, WithoutGil(),
      nb::sig("def file_format(path: ndfuse._typing.PathLike) -> str"),
      "The format that `load` would take a file for.");
  bind_tables(module);
  module.def("save_trace", save_trace, "path"_a, "profile"_a, WithoutGil(),
             nb::sig("def save_trace(path: ndfuse._typing.PathLike, profile: Profile) -> None"),
             "Writes a profile as JSON for Perfetto and chrome://tracing.");

  sparse_module.def(
      "load", [](Path path, Word format) { return sparse::load(path, {format_from(format)}); },
      "path"_a, nb::kw_only(), "format"_a = nb::none(), WithoutGil(),
      nb::sig(
          "def load(path: ndfuse._typing.PathLike, *, format: str | None = None) -> SparseArray"),
      "Reads any file's matrix. One that is not sparse becomes a COO array.");
  sparse_module.def(
      "save",
      [](Path path, nb::handle x, const std::string& symmetry, bool pattern) {
        const sparse::SaveOptions options = {Converted<sparse::Symmetry>(symmetry).value, pattern};
        const auto write = [&](const auto& matrix) {
          without_gil([&] { sparse::save(path, matrix, options); });
        };
        looks_sparse(x) ? write(Converted<SparseArray>({x}).value) : write(array_from(x));
      },
      "path"_a, "x"_a, nb::kw_only(), "symmetry"_a = "general", "pattern"_a = false,
      nb::sig("def save(path: ndfuse._typing.PathLike, x: ndfuse._typing.ArrayLike | "
              "ndfuse._typing.SparseLike, *, "
              "symmetry: str = 'general', pattern: bool = False) -> None"),
      "Writes a Matrix Market file: with a `symmetry`, one triangle, and with `pattern`, no "
      "values.");
}

}  // namespace ndfuse::python
