#include <sstream>

#include "commands.hpp"

namespace ndfuse::cli {
namespace {

/// They leave out NaN, and are of the moduli of complex numbers.
void add_statistics(Report& report, const Array& given) {
  if (given.size() == 0) return;
  const bool is_complex = given.dtype() == complex64 || given.dtype() == complex128;
  // A fresh expression for each keeps it from being stored.
  const auto values = [&] { return is_complex ? abs(given) : given; };
  const std::string suffix = is_complex ? "_modulus" : "";
  report["min" + suffix] = number(nanmin(values()));
  report["max" + suffix] = number(nanmax(values()));
  report["mean" + suffix] = number(nanmean(astype(values(), float64)));
  report["std" + suffix] = number(nanstd(astype(values(), float64)));
  report["nans"] = number(count_nonzero(isnan(given)));
  report["infinities"] = number(count_nonzero(isinf(given)));
}

Report lines_of(const std::string& text) {
  Report lines = Report::array();
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// Each character stands for a block of the matrix, and is darker for more entries.
Report picture_of(const SparseArray& x) {
  constexpr std::string_view shades = ".:+*#";
  const std::int64_t height = std::min<std::int64_t>(x.shape(0), 32);
  const std::int64_t width = std::min<std::int64_t>(x.shape(1), 64);
  const auto scaled = [](const Array& indices, std::int64_t cells, std::int64_t length) {
    return minimum(astype(astype(indices, float64) * cells / length, int64), cells - 1);
  };
  const std::vector counts = to_vector<std::int64_t>(
      bincount((scaled(x.row(), height, x.shape(0)) * width) + scaled(x.col(), width, x.shape(1)),
               {.minlength = height * width}));
  const std::string border = "+" + std::string(width, '-') + "+";
  const std::int64_t most = counts.empty() ? 0 : std::ranges::max(counts);
  Report lines = Report::array({border});
  for (std::int64_t row = 0; row < height; ++row) {
    std::string line = "|";
    for (const std::int64_t count : std::span(counts).subspan(row * width, width))
      line += count == 0 ? ' ' : shades[((count * shades.size()) - 1) / most];
    lines.push_back(line + "|");
  }
  lines.push_back(border);
  return lines;
}

void describe(Report& report, const Array& x) {
  constexpr std::array kinds = {"dense", "empty", "sparse", "compressed"};
  report["kind"] = kinds.at(static_cast<std::size_t>(x.kind()));
  report["shape"] = list_of(x.shape());
  report["dtype"] = to_string(x.dtype());
  report["bytes"] = x.nbytes();
  if (x.kind() == ArrayKind::compressed) {
    const CompressionInfo info = compression_info(x);
    report["compressed_bytes"] = info.compressed_bytes;
    report["codec"] = to_string(info.codec);
    report["lossy"] = to_string(info.lossy);
    report["max_error"] = info.max_error;
  }
  add_statistics(report, x);
  report["preview"] = lines_of(to_string(x));
}

void describe(Report& report, const SparseArray& x) {
  report["kind"] = "sparse";
  report["shape"] = list_of(x.shape());
  report["dtype"] = to_string(x.dtype());
  report["sparse_format"] = to_string(x.format());
  report["nnz"] = x.nnz();
  add_statistics(report, x.data());
  report["preview"] = lines_of(to_string(x.data()));
  report["pattern"] = picture_of(x);
}

void describe(Report& report, const Archive& archive) {
  report["kind"] = "archive";
  report["arrays"] = Report::array();
  for (const auto& [name, x] : archive)
    describe(report["arrays"].emplace_back(Report{{"name", name}}), x);
  for (const auto& [name, reason] : archive.refused())
    report["refused"].push_back({{"name", name}, {"reason", reason}});
  for (const auto& [key, value] : archive.metadata())
    report["metadata"].push_back({{"key", key}, {"value", value}});
}

}  // namespace

Report show(const std::string& path, const Reading& reading, ProgressBar& bar) {
  const File file = read(path, reading, bar, true);
  bar.start("measuring");
  Report report = {{"path", path}, {"format", to_string(file.format)}};
  if (!file.columns.empty()) report["columns"] = file.columns;
  std::visit([&](const auto& x) { describe(report, x); }, file.contents);
  return report;
}

}  // namespace ndfuse::cli
