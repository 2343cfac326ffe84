#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "ndfuse/archive.hpp"
#include "ndfuse/array.hpp"
#include "ndfuse/profile.hpp"
#include "ndfuse/sparse.hpp"

namespace ndfuse {

enum class FileFormat : std::uint8_t {
  npy,
  /// Named arrays, or one of SciPy's sparse matrices.
  npz,
  safetensors,
  /// A table. When it is read, its delimiter may be any.
  csv,
  tsv,
  /// Matrix Market.
  mtx,
  /// Blosc2's, for compressed arrays.
  b2nd,
  /// `Nd4j.write`. When it is read, it may also be from BinarySerde, `writeTxt` or a DataSet.
  nd4j,
  /// A DL4J model zip, which can only be read.
  dl4j,
};

/// These use the enumerators' names.
NDFUSE_API std::string to_string(FileFormat format);
NDFUSE_API FileFormat parse_file_format(std::string_view name);

/// The format of an existing file: by its content if that tells, and otherwise by its extension.
NDFUSE_API FileFormat file_format(const std::filesystem::path& path);

/// The one that the extension names, in which `save` would write.
NDFUSE_API FileFormat format_for_name(const std::filesystem::path& path);

/// Is told, on the calling thread, the part of the work that is done, from 0 to 1. It may throw.
using Progress = std::function<void(double done)>;

/// NumPy's "r", "r+" and "c".
enum class MmapMode : std::uint8_t { read_only, read_write, copy_on_write };

struct LoadOptions {
  std::optional<FileFormat> format = std::nullopt;
  /// Maps a .npy or safetensors file, on the CPU and outside the budget. Others can write to the
  /// file, so the arrays are exposed: ops on them fuse only in a `Deferred` scope. Once the file
  /// has been cut short or given another header, using them is a `FormatError`.
  std::optional<MmapMode> mmap_mode = std::nullopt;
  /// The members of an archive to read. By default, all.
  std::optional<std::vector<std::string>> names = std::nullopt;
  Progress progress = nullptr;
};

using Loaded = std::variant<Array, SparseArray, Archive>;

/// Whatever the file holds. This is Python's `load`.
NDFUSE_API Loaded load_any(const std::filesystem::path& path, const LoadOptions& options = {});
/// The same for a file that holds one array that is not sparse.
NDFUSE_API Array load(const std::filesystem::path& path, const LoadOptions& options = {});
/// The same for one that holds named arrays.
NDFUSE_API Archive load_archive(const std::filesystem::path& path, const LoadOptions& options = {});

/// A column's name in the header, or its position from 0. A negative one counts from the end.
using Column = std::variant<std::int64_t, std::string>;

/// What is not given is worked out from the file. If the file leaves it open, that is an error.
struct CsvOptions {
  std::optional<std::vector<Column>> columns = std::nullopt;
  DType dtype = float64;
  /// A blank stands for any run of blanks and tabs.
  std::optional<char> delimiter = std::nullopt;
  /// A point or a comma.
  std::optional<char> decimal = std::nullopt;
  /// Whether a line names the columns.
  std::optional<bool> header = std::nullopt;
  /// Lines to pass over at the start.
  std::int64_t skiprows = 0;
  Progress progress = nullptr;
  /// Cells to read as NaN, besides empty ones, NA and the like. One that is a number matches by
  /// value, so "-999" also matches -999.0.
  std::vector<std::string> na_values = {};
  /// Lines to pass over at the end, empty ones included.
  std::int64_t skipfooter = 0;
  /// Such as "cp1252" or "utf-16". Bytes that are not of it are a `FormatError`. The table's names
  /// are given in UTF-8.
  std::string encoding = "utf-8";
};

struct Table {
  /// A matrix.
  Array values;
  /// One for each column, or none if the file has no header.
  std::vector<std::string> names;
};

NDFUSE_API Table read_csv(const std::filesystem::path& path, const CsvOptions& options = {});

struct SaveOptions {
  /// By default, the one that the extension names.
  std::optional<FileFormat> format = std::nullopt;
  /// Whether to deflate the members of a .npz file.
  bool deflate = false;
  Progress progress = nullptr;
};

// An existing file is replaced only once the new one is complete.
NDFUSE_API void save(const std::filesystem::path& path, const Array& x,
                     const SaveOptions& options = {});
/// As .npz or Matrix Market.
NDFUSE_API void save(const std::filesystem::path& path, const SparseArray& x,
                     const SaveOptions& options = {});
/// As .npz or safetensors, with its metadata. Refused members are copied from their zip file to a
/// .npz file. If one cannot be, that is a `FormatError`, and nothing is written.
NDFUSE_API void save(const std::filesystem::path& path, const Archive& x,
                     const SaveOptions& options = {});
/// As CSV or TSV, under a header.
NDFUSE_API void write_csv(const std::filesystem::path& path, const Table& table,
                          const SaveOptions& options = {});

/// Writes the profile's `chrome_trace`.
NDFUSE_API void save_trace(const std::filesystem::path& path, const Profile& profile);

}  // namespace ndfuse

namespace ndfuse::sparse {

/// Reads any file's matrix. One that is not sparse becomes a COO array.
NDFUSE_API SparseArray load(const std::filesystem::path& path, const LoadOptions& options = {});

enum class Symmetry : std::uint8_t { general, symmetric, skew_symmetric, hermitian };

struct SaveOptions {
  /// With one, only the lower triangle is written. A matrix that lacks it is an `ArgumentError`.
  Symmetry symmetry = Symmetry::general;
  /// Writes where the entries are, and no values.
  bool pattern = false;
};

/// Writes a Matrix Market file with these options.
NDFUSE_API void save(const std::filesystem::path& path, const SparseArray& x,
                     const SaveOptions& options);
NDFUSE_API void save(const std::filesystem::path& path, const Array& x, const SaveOptions& options);

}  // namespace ndfuse::sparse
