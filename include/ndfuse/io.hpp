// Loading and saving arrays: NumPy's formats, safetensors, CSV, Matrix Market, Blosc2 and ND4J.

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

/// A file format that `load` reads.
enum class FileFormat : std::uint8_t {
  /// NumPy's .npy: one array.
  npy,
  /// NumPy's .npz: named arrays, or one of SciPy's sparse matrices.
  npz,
  /// A .safetensors file of named arrays.
  safetensors,
  /// A table of text, written with commas. When it is read, the delimiter is detected.
  csv,
  /// A table of text with tabs between its cells.
  tsv,
  /// Matrix Market: a dense or sparse matrix as text.
  mtx,
  /// Blosc2's .b2nd: one compressed array.
  b2nd,
  /// The format of `Nd4j.write`. Files from BinarySerde, `writeTxt` or a DataSet can also be read.
  nd4j,
  /// A DL4J model zip, which can only be read.
  dl4j,
};

/// Returns the enumerator's name, such as "npy".
NDFUSE_API std::string to_string(FileFormat format);
/// Returns the format with this name, such as "npy", in any letter case. An unknown name throws
/// `ArgumentError`.
NDFUSE_API FileFormat parse_file_format(std::string_view name);

/// Returns the format of an existing file, judged by its content, or failing that by its extension.
/// Throws `FileError` if the file cannot be read, and `FormatError` if neither tells.
NDFUSE_API FileFormat file_format(const std::filesystem::path& path);

/// Returns the format in which `save` would write `path`, judged by its extension. An unknown
/// extension throws `FormatError`.
NDFUSE_API FileFormat format_for_name(const std::filesystem::path& path);

/// A callback that receives the fraction of the work that is done, from 0 to 1, on the calling
/// thread. It may throw to stop the work.
using Progress = std::function<void(double done)>;

/// How a file is mapped into memory.
enum class MmapMode : std::uint8_t {
  /// The arrays cannot be written. NumPy's "r".
  read_only,
  /// Writes to the arrays go to the file. NumPy's "r+".
  read_write,
  /// Writes to the arrays stay in memory, and the file is unchanged. NumPy's "c".
  copy_on_write
};

/// Options of the functions that load a file.
struct LoadOptions {
  /// The file's format. The default is what `file_format` finds.
  std::optional<FileFormat> format = std::nullopt;
  /// If set, a .npy or safetensors file is mapped rather than read, on the CPU and outside the
  /// memory budget. Other programs can write to the file, so ops on the arrays fuse only in a
  /// `Deferred` scope. If the file is later truncated or given another header, using them throws
  /// `FormatError`.
  std::optional<MmapMode> mmap_mode = std::nullopt;
  /// The members of an archive to read; by default, all. An unknown name throws `IndexingError`.
  std::optional<std::vector<std::string>> names = std::nullopt;
  /// If set, it is called with the fraction that has been loaded.
  Progress progress = nullptr;
};

/// The contents of a file: one array, a sparse matrix, or named arrays.
using Loaded = std::variant<Array, SparseArray, Archive>;

/// Returns whatever the file holds, as Python's `ndfuse.load` does. Throws `FileError` if the file
/// cannot be read, and `FormatError` if it is damaged or of an unknown format.
NDFUSE_API Loaded load_any(const std::filesystem::path& path, const LoadOptions& options = {});
/// Returns the file's one array. Throws `FileError` if the file cannot be read, and `FormatError`
/// if it is damaged or holds a sparse matrix or named arrays.
NDFUSE_API Array load(const std::filesystem::path& path, const LoadOptions& options = {});
/// Returns the file's named arrays. Throws `FileError` if the file cannot be read, and
/// `FormatError` if it is damaged or does not hold named arrays.
NDFUSE_API Archive load_archive(const std::filesystem::path& path, const LoadOptions& options = {});

/// A column of a table: its name in the header, or its position from 0. A negative position counts
/// from the end.
using Column = std::variant<std::int64_t, std::string>;

/// Options of `read_csv`. The delimiter, decimal mark and header are detected unless they are
/// given. If the file is ambiguous, `read_csv` throws `FormatError` rather than guess.
struct CsvOptions {
  /// The columns to read; by default, all. Use it to leave out columns of text.
  std::optional<std::vector<Column>> columns = std::nullopt;
  /// The dtype of the values. A cell that it cannot hold throws `FormatError`.
  DType dtype = float64;
  /// The character between cells. A space stands for any run of spaces and tabs.
  std::optional<char> delimiter = std::nullopt;
  /// The decimal mark: a point or a comma.
  std::optional<char> decimal = std::nullopt;
  /// Whether a line of the file names the columns.
  std::optional<bool> header = std::nullopt;
  /// The number of lines to skip at the start, empty ones included.
  std::int64_t skiprows = 0;
  /// If set, it is called with the fraction that has been read.
  Progress progress = nullptr;
  /// Cells to read as NaN, besides empty ones, NA and the like. One that is a number matches by
  /// value, so "-999" also matches -999.0.
  std::vector<std::string> na_values = {};
  /// The number of lines to skip at the end, empty ones included.
  std::int64_t skipfooter = 0;
  /// The file's text encoding, such as "cp1252" or "utf-16". Bytes that are invalid in it throw
  /// `FormatError`. The column names are always returned in UTF-8.
  std::string encoding = "utf-8";
};

/// A table of numbers with the names of its columns.
struct Table {
  /// The numbers, as a matrix with one row for each row of the table.
  Array values;
  /// The name of each column. It is empty if the file has no header.
  std::vector<std::string> names;
};

/// Reads a table of numbers from a text file. Throws `FileError` if the file cannot be read,
/// `FormatError` for a bad cell or an ambiguous layout, and `IndexingError` for an unknown column.
NDFUSE_API Table read_csv(const std::filesystem::path& path, const CsvOptions& options = {});

/// Options of `save` and `write_csv`.
struct SaveOptions {
  /// The format to write. The default follows from the file's extension.
  std::optional<FileFormat> format = std::nullopt;
  /// If true, the members of a .npz file are compressed. For other formats it throws
  /// `ArgumentError`.
  bool deflate = false;
  /// If set, it is called with the fraction that has been saved.
  Progress progress = nullptr;
};

/// Saves `x` in the format of the path's extension. In .npz and safetensors, it is named "arr_0".
/// An existing file is replaced only once the new one is complete. Throws `FileError` if the file
/// cannot be written, and `FormatError` for an unknown extension.
NDFUSE_API void save(const std::filesystem::path& path, const Array& x,
                     const SaveOptions& options = {});
/// Saves a sparse matrix as .npz or Matrix Market; any other format throws `FormatError`. An
/// existing file is replaced only once the new one is complete.
NDFUSE_API void save(const std::filesystem::path& path, const SparseArray& x,
                     const SaveOptions& options = {});
/// Saves named arrays and their metadata as .npz or safetensors; any other format throws
/// `FormatError`. An existing file is replaced only once the new one is complete.
///
/// Refused members are copied from their zip file into a .npz file. If one cannot be copied, the
/// call throws `FormatError` and writes nothing.
NDFUSE_API void save(const std::filesystem::path& path, const Archive& x,
                     const SaveOptions& options = {});
/// Saves a table as CSV, or as TSV for a .tsv path, with its names as the header. Throws
/// `ShapeError` if the values are empty, have over two axes or do not match the names, and
/// `DTypeError` if they are complex.
NDFUSE_API void write_csv(const std::filesystem::path& path, const Table& table,
                          const SaveOptions& options = {});

/// Saves `chrome_trace(profile)` as a file for Perfetto or chrome://tracing. Throws `FileError` if
/// the file cannot be written.
NDFUSE_API void save_trace(const std::filesystem::path& path, const Profile& profile);

}  // namespace ndfuse

namespace ndfuse::sparse {

/// Returns the matrix in a file of any format. A dense matrix becomes a COO array. Throws
/// `FileError` if the file cannot be read, and `FormatError` if it is damaged or holds only named
/// arrays.
NDFUSE_API SparseArray load(const std::filesystem::path& path, const LoadOptions& options = {});

/// The symmetry that a Matrix Market file declares.
enum class Symmetry : std::uint8_t {
  /// No symmetry: every entry is written.
  general,
  /// The matrix equals its transpose.
  symmetric,
  /// The matrix equals the negative of its transpose.
  skew_symmetric,
  /// The matrix equals its conjugate transpose.
  hermitian
};

/// Options for writing a Matrix Market file.
struct SaveOptions {
  /// With any but `general`, only the lower triangle is written. A matrix that lacks the symmetry
  /// throws `ArgumentError`.
  Symmetry symmetry = Symmetry::general;
  /// If true, only the positions of the entries are written, without their values.
  bool pattern = false;
};

/// Saves a sparse matrix as a Matrix Market file of coordinates. Throws `FormatError` unless the
/// path ends in .mtx or .mm, with or without .gz.
NDFUSE_API void save(const std::filesystem::path& path, const SparseArray& x,
                     const SaveOptions& options);
/// Saves a dense matrix as a Matrix Market file. Throws `FormatError` unless the path ends in .mtx
/// or .mm, with or without .gz.
NDFUSE_API void save(const std::filesystem::path& path, const Array& x, const SaveOptions& options);

}  // namespace ndfuse::sparse
