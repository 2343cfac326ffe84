// Reads a Matrix Market file: its header, and then the entries, to which a symmetry adds mirrors.
#include <charconv>
#include <sstream>

#include "functions/array/advanced_index.hpp"
#include "functions/io/errors.hpp"
#include "functions/io/matrix_market.hpp"
#include "functions/io/matrix_market_entries.hpp"
#include "functions/linalg/stacks.hpp"
#include "functions/sparse/assembly.hpp"
#include "ndfuse/joining.hpp"

namespace ndfuse::io {
namespace {

using sparse::Symmetry;

/// More words than any valid line of a header has.
constexpr std::size_t most_words = 8;
/// The longest line that the format allows. No more of a line is copied.
constexpr std::size_t longest_header_line = 1024;

std::vector<std::string> words_of(std::string_view line) {
  std::istringstream stream(lower_case(trimmed(line).substr(0, longest_header_line)));
  std::vector<std::string> words;
  for (std::string word; words.size() < most_words && stream >> word;) words.push_back(word);
  return words;
}

struct Header {
  Header(const std::filesystem::path& path, LineReader& lines) {
    std::optional<std::string_view> line;
    do {
      line = lines.next();
    } while (line && trimmed(*line).empty());
    read_banner(path, line.value_or(""));
    do {
      line = lines.next();
    } while (line && (trimmed(*line).empty() || trimmed(*line).starts_with('%')));
    read_sizes(path, line.value_or(""), lines.line_number());
  }

  void read_banner(const std::filesystem::path& path, std::string_view line) {
    const std::vector<std::string> words = words_of(line);
    if (words.size() != 5 || (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket") ||
        words[1] != "matrix")
      fail_format(path, "its first line, ", quote(line),
                  ", is not '%%MatrixMarket matrix FORMAT FIELD SYMMETRY'");
    const auto choice = [&](std::size_t word, const auto& names) {
      const auto found = std::ranges::find(names, words[word]);
      if (found != names.end()) return found - names.begin();
      std::string listed;
      for (const char* name : names) listed += text(listed.empty() ? "" : ", ", name);
      fail_format(path, "its first line has ", quote(words[word]), " in place of one of ", listed);
    };
    constexpr std::array<std::optional<DType>, 6> dtypes = {float64, float64, complex128,
                                                            int64,   uint64,  none};
    is_sparse = choice(2, std::array{"coordinate", "array"}) == 0;
    dtype = dtypes[choice(
        3, std::array{"real", "double", "complex", "integer", "unsigned-integer", "pattern"})];
    symmetry = static_cast<Symmetry>(choice(4, symmetry_names));
    if ((!dtype && !is_sparse) || (symmetry == Symmetry::skew_symmetric && dtype == uint64))
      fail_format(path, "its first line, ", quote(line), ", has words that do not go together");
  }

  void read_sizes(const std::filesystem::path& path, std::string_view line, std::int64_t number) {
    Dims sizes;
    for (const std::string& word : words_of(line.substr(0, line.find('%')))) {
      std::int64_t size = -1;
      const char* const end = word.data() + word.size();
      sizes.push_back(std::from_chars(word.data(), end, size).ptr == end ? size : -1);
    }
    if (sizes.size() != (is_sparse ? 3 : 2) || std::ranges::min(sizes) < 0) {
      fail_format(path, "line ", number, ", ", quote(line), ", is not the numbers of rows",
                  is_sparse ? ", columns and entries" : " and columns");
    }
    shape = {sizes[0], sizes[1]};
    if (symmetry != Symmetry::general && sizes[0] != sizes[1])
      fail_format(path, "a matrix of shape ", shape, " cannot be ",
                  symmetry_names[static_cast<int>(symmetry)]);
    if (is_sparse) {
      count = sizes[2];
    } else if (__builtin_mul_overflow(sizes[0], sizes[1], &count)) {
      fail_format(path, "a matrix of shape ", shape, " is too large");
    } else if (symmetry != Symmetry::general) {
      count = ((count - sizes[0]) / 2) + (symmetry == Symmetry::skew_symmetric ? 0 : sizes[0]);
    }
  }

  bool is_sparse = false;
  std::optional<DType> dtype;
  Symmetry symmetry = Symmetry::general;
  Shape shape;
  /// The number of entries that the file should list.
  std::int64_t count = 0;
};

/// The values go down each column, from the diagonal if the matrix has a symmetry.
Array dense_matrix(const Header& header, const Array& values) {
  if (header.symmetry == Symmetry::general)
    return reshape(values, {header.shape[1], header.shape[0]}).T();
  const Array offsets = positions({}, header.shape, {-1, 1});
  const Array transposed = zeros(header.shape, {values.dtype(), Device{}});
  set_at(transposed, {offsets >= (header.symmetry == Symmetry::skew_symmetric ? 1 : 0)}, values);
  return copy(where(offsets > 0, mirrored(transposed, header.symmetry), transposed.T()),
              {Order::c});
}

SparseArray sparse_matrix(const std::filesystem::path& path, const Header& header,
                          const Entries& entries) {
  const auto& [row, col, given, count] = entries;
  const Array values = header.dtype ? given : ones({count}, {float64, Device{}});
  const auto assemble = [&](const Array& rows, const Array& cols, const Array& data) {
    return sparse::assembled(header.shape, {rows, cols}, data, SparseFormat::coo);
  };
  if (header.symmetry == Symmetry::general) return assemble(row, col, values);
  const char* const name = symmetry_names[static_cast<int>(header.symmetry)];
  const Array is_off = row != col;
  if (header.symmetry == Symmetry::skew_symmetric && any((row == col) & (values != 0)))
    fail_format(path, "it is said to be ", name, ", but has entries on its diagonal");
  const Array at = masked_select(is_off);
  using sparse::gathered;
  SparseArray whole = assemble(concat({row, gathered(col, at)}), concat({col, gathered(row, at)}),
                               concat({values, mirrored(gathered(values, at), header.symmetry)}));
  // If the file lists an entry and its mirror too, mirroring would double both. That shows as
  // entries that merge only when all are moved to one triangle.
  if (whole.nnz() < count + at.size() &&
      assemble(maximum(row, col), minimum(row, col), values).nnz() <
          assemble(row, col, values).nnz()) {
    fail_format(
        path, "it is said to be ", name,
        ", but has entries together with their mirrors; keep one triangle, or call it general");
  }
  return whole;
}

}  // namespace

Array mirrored(const Array& values, Symmetry symmetry) {
  if (symmetry == Symmetry::skew_symmetric) return -values;
  return symmetry == Symmetry::hermitian ? linalg::conjugate(values) : values;
}

Loaded read_matrix_market(const std::filesystem::path& path) {
  LineReader lines(path);
  const Header header(path, lines);
  const Entries entries = read_entries(
      path, lines, {header.is_sparse ? std::optional(header.shape) : none, header.dtype});
  if (entries.count != header.count)
    fail_format(path, "it has ", entries.count, " entries, and its header calls for ",
                header.count);
  if (header.is_sparse) return sparse_matrix(path, header, entries);
  return dense_matrix(header, entries.values);
}

}  // namespace ndfuse::io
