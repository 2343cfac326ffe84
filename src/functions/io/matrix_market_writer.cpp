// Writes a Matrix Market file. A symmetry is checked first, and then one triangle is listed.
#include "functions/io/matrix_market.hpp"
#include "functions/io/progress.hpp"
#include "functions/io/text_writer.hpp"
#include "functions/sparse/pattern.hpp"

namespace ndfuse::io {
namespace {

using sparse::Symmetry;

constexpr std::int64_t lines_between_reports = 1 << 14;

/// The entries to write, on the host.
struct Listing {
  Shape shape;
  /// Rows and columns from 1, if the matrix is sparse.
  std::optional<std::array<Array, 2>> places;
  Array values;
};

DType field_dtype(DType dtype) {
  if (is_inexact(dtype)) return result_type(dtype, float64);
  return dtype == uint64 ? uint64 : int64;
}

Array differs(const Array& a, const Array& b) { return (a != b) & !(isnan(a) & isnan(b)); }

[[noreturn]] void fail_symmetry(const Shape& shape, Symmetry symmetry) {
  fail<ArgumentError>("save: this matrix of shape ", shape, " is not ",
                      symmetry_names[static_cast<int>(symmetry)]);
}

Listing listed(const Array& given, const sparse::SaveOptions& options) {
  if (given.ndim() != 2)
    fail<ShapeError>("save: Matrix Market holds matrices, not shape ", given.shape());
  if (options.pattern) fail<ArgumentError>("save: only a sparse array has a pattern");
  const Array x = as_dtype(on_device(given, {}), field_dtype(given.dtype()));
  const Symmetry symmetry = options.symmetry;
  if (symmetry == Symmetry::general) return {x.shape(), none, flattened(x.T())};
  if (x.shape(0) != x.shape(1) || any(differs(x.T(), mirrored(x, symmetry))))
    fail_symmetry(x.shape(), symmetry);
  return {
      x.shape(), none,
      x.T()(positions({}, x.shape(), {-1, 1}) >= (symmetry == Symmetry::skew_symmetric ? 1 : 0))};
}

Listing listed(const SparseArray& given, const sparse::SaveOptions& options) {
  SparseArray x = given.to_device({});
  x = x.with_data(options.pattern ? ones({x.nnz()}, {int64, Device{}})
                                  : as_dtype(x.data(), field_dtype(x.dtype())));
  if (const Symmetry symmetry = options.symmetry; symmetry != Symmetry::general) {
    const SparseArray nonzero = sparse::eliminate_zeros(x).tocsr();
    const SparseArray other = nonzero.T().tocsr();
    if (!sparse::pattern_of(nonzero).equals(sparse::pattern_of(other)) ||
        any(differs(other.data(), mirrored(nonzero.data(), symmetry))))
      fail_symmetry(x.shape(), symmetry);
    x = sparse::tril(x, {symmetry == Symmetry::skew_symmetric ? -1 : 0});
  }
  return {x.shape(), std::array{as_dtype(x.row(), int64) + 1, as_dtype(x.col(), int64) + 1},
          x.data()};
}

}  // namespace

void write_matrix_market(const std::filesystem::path& path, const Matrix& matrix,
                         const sparse::SaveOptions& options) {
  if (options.symmetry > Symmetry::hermitian)
    fail<ArgumentError>("there is no symmetry ", static_cast<int>(options.symmetry));
  const auto [shape, places, given] =
      std::visit([&](const auto& x) { return listed(x, options); }, matrix);
  const Array values = dense(given);
  const DType dtype = values.dtype();
  if (dtype == uint64 && options.symmetry == Symmetry::skew_symmetric)
    fail_symmetry(shape, options.symmetry);
  const char* const field = options.pattern    ? "pattern"
                            : dtype == int64   ? "integer"
                            : dtype == uint64  ? "unsigned-integer"
                            : dtype == float64 ? "real"
                                               : "complex";
  // The format allows "hermitian" only for complex numbers, so a real matrix is "symmetric".
  const bool is_plain = options.symmetry == Symmetry::hermitian && !is_complex(dtype);
  const Region numbers = region_of(values);
  const auto* const rows = places ? region_of((*places)[0]).as<std::int64_t>() : nullptr;
  const auto* const cols = places ? region_of((*places)[1]).as<std::int64_t>() : nullptr;

  TextWriter file(path);
  file.write(text("%%MatrixMarket matrix ", places ? "coordinate " : "array ", field, ' ',
                  is_plain ? "symmetric" : symmetry_names[static_cast<int>(options.symmetry)], '\n',
                  shape[0], ' ', shape[1], places ? text(' ', values.size()) : "", '\n'));
  for (std::int64_t i = 0; i < values.size(); ++i) {
    if (i % lines_between_reports == 0) Stage::reach(i, values.size());
    if (places) {
      file.write(rows[i], ' ');
      file.write(cols[i], options.pattern ? '\n' : ' ');
    }
    if (options.pattern) continue;
    if (dtype == complex128) file.write(numbers.as<double>()[2 * i], ' ');
    if (dtype == int64) file.write(numbers.as<std::int64_t>()[i], '\n');
    else if (dtype == uint64) file.write(numbers.as<std::uint64_t>()[i], '\n');
    else file.write(numbers.as<double>()[dtype == float64 ? i : (2 * i) + 1], '\n');
  }
  file.commit();
}

}  // namespace ndfuse::io
