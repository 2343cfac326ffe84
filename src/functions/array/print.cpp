// Prints arrays in NumPy's format. Only the elements that are shown are read, each by
// `ReadElement`.
#include "ndfuse/print.hpp"

#include <ostream>
#include <vector>

#include "core/text.hpp"
#include "elementwise/kernel.hpp"
#include "functions/array/number_format.hpp"
#include "primitives/memory.hpp"

namespace ndfuse {
namespace {

/// NumPy's defaults. An array of more elements shows only `edge_items` at each end of an axis.
constexpr std::int64_t most_unabridged = 1000;
constexpr std::int64_t edge_items = 3;
constexpr std::size_t line_width = 75;
/// Even with its axes abridged, an array of high rank can have too many elements to show.
constexpr std::int64_t most_shown = 100'000;
constexpr std::int64_t gap = -1;

/// Makes the text of one array. It formats all the shown elements first, so that they get one
/// width, and then lays them out in nested brackets.
class Printer {
 public:
  /// The text starts in column `indent`, and `suffix` columns are left free after it.
  Printer(const Array& x, std::string_view comma, std::size_t indent, std::size_t suffix)
      : x_(x), comma_(comma), indent_(indent), width_(line_width - suffix) {}

  std::string print() {
    if (x_.size() == 0) return "[]";
    std::int64_t shown = 1;
    for (std::size_t axis = 0; axis < x_.shape().size(); ++axis) {
      shown *= std::min(x_.shape()[axis], 2 * edge_items);
    }
    if (shown > most_shown) return "[...]";
    std::vector<Scalar> values;
    collect(0, 0, values);
    words_ = format_elements(values, x_.dtype());
    return x_.ndim() == 0 ? words_[0].substr(words_[0].find_first_not_of(' ')) : print_axis(0);
  }

 private:
  /// The positions to show along an axis, with `gap` for those left out.
  Dims positions(std::size_t axis) const {
    const std::int64_t extent = x_.shape()[axis];
    if (x_.size() <= most_unabridged || extent <= 2 * edge_items) return axis_range(0, extent);
    return {0, 1, 2, gap, extent - 3, extent - 2, extent - 1};
  }

  void collect(std::size_t axis, std::int64_t offset, std::vector<Scalar>& values) const {
    if (axis == x_.shape().size())
      return values.push_back(ops::to_scalar(invoke(ReadElement{offset}, x_).bytes, x_.dtype()));
    for (const std::int64_t position : positions(axis)) {
      if (position == gap) continue;
      collect(axis + 1, offset + (position * x_.strides()[axis]), values);
    }
  }

  std::string print_axis(std::size_t axis) {
    const std::size_t inner_axes = x_.shape().size() - axis - 1;
    const std::string margin(indent_ + axis + 1, ' ');
    std::string out = "[";
    std::size_t column = margin.size();
    for (const std::int64_t position : positions(axis)) {
      const bool first = position == 0;
      if (!first) out += comma_;
      if (inner_axes > 0) {
        if (!first) out += std::string(inner_axes, '\n') + margin;
        out += position == gap ? "..." : print_axis(axis + 1);
        continue;
      }
      const std::string word = position == gap ? "..." : words_[next_word_++];
      if (!first) {
        column += comma_.size() + 1;
        const bool wraps = column + word.size() + axis + 1 > width_;
        if (wraps) out.erase(out.find_last_not_of(' ') + 1);
        out += wraps ? '\n' + margin : " ";
        if (wraps) column = margin.size();
      }
      out += word;
      column += word.size();
    }
    return out + ']';
  }

  const Array& x_;
  std::string_view comma_;
  std::size_t indent_;
  std::size_t width_;
  std::vector<std::string> words_;
  std::size_t next_word_ = 0;
};

}  // namespace

std::string to_string(const Array& x) {
  const ApiCall call("to_string", x);
  const autodiff::Untraced scope;
  return x.ndim() == 0 ? format_scalar(x.item(), x.dtype()) : Printer(x, "", 0, 0).print();
}

std::string repr(const Array& x) {
  const ApiCall call("repr", x);
  const autodiff::Untraced scope;
  constexpr std::string_view prefix = "Array(";
  const bool hides_shape = x.size() > most_unabridged || (x.size() == 0 && x.ndim() > 1);
  return text(prefix, Printer(x, ",", prefix.size(), 1).print(),
              hides_shape ? text(", shape=", x.shape()) : "", ", dtype=", x.dtype(), ')');
}

std::ostream& operator<<(std::ostream& out, const Array& x) { return out << to_string(x); }
std::ostream& operator<<(std::ostream& out, const Dims& dims) { return out << to_string(dims); }
std::ostream& operator<<(std::ostream& out, DType dtype) { return out << to_string(dtype); }
std::ostream& operator<<(std::ostream& out, Device device) { return out << to_string(device); }

}  // namespace ndfuse
