// The public `ShapeInfo`: converts between ND4J's packed words and their fields. The option bits
// moved in 1.0.0-beta4, so there are two tables of them.
#include "ndfuse/shape_info.hpp"

#include <algorithm>

#include "core/dtype.hpp"
#include "core/layout.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse {
namespace {

constexpr std::int64_t bit(unsigned position) { return std::int64_t{1} << position; }

/// The option bit of each `ArrayKind`, in its order.
constexpr std::array<std::int64_t, 4> kind_bits = {0, bit(3), bit(1), bit(2)};
constexpr std::int64_t complex_bit = bit(9);
constexpr std::int64_t unsigned_bit = bit(23);

/// The bits of a dtype, or 0 if the table has none.
std::int64_t bits_of(DType dtype, OptionTable table) {
  // From float32 on, the legacy bits are one place higher.
  const unsigned shift = table == OptionTable::legacy ? 1 : 0;
  if (is_complex(dtype)) return complex_bit | bits_of(real_part(dtype), table);
  if (is_integer(dtype)) {
    const auto width = std::countr_zero(static_cast<std::uint64_t>(itemsize(dtype)));
    return bit(15 + shift + width) | (is_unsigned(dtype) ? unsigned_bit : 0);
  }
  if (dtype == float16) return bit(12);
  if (dtype == float32 || dtype == float64) return bit((dtype == float32 ? 13 : 14) + shift);
  return table == OptionTable::legacy ? 0 : bit(dtype == bool_ ? 19 : 11);
}

std::int64_t bit_of(SparseFormat format, OptionTable table) {
  return bit((table == OptionTable::legacy ? 4 : 5) + static_cast<unsigned>(format));
}

/// The stride that steps through all of the elements in `order`, or 0.
std::int64_t even_stride(const Shape& shape, const Strides& strides, Order order) {
  const Dims axes = long_axes(shape, axis_range(0, shape.size()));
  if (axes.empty()) return 1;
  const std::int64_t step = strides[order == Order::c ? axes.back() : axes[0]];
  const Strides dense = dense_strides(shape, order);
  for (const std::int64_t axis : axes) {
    if (step < 1 || strides[axis] % step != 0 || strides[axis] / step != dense[axis]) return 0;
  }
  return step;
}

}  // namespace

std::int64_t ShapeInfo::options(OptionTable table) const {
  if (table > OptionTable::legacy || kind > ArrayKind::compressed ||
      sparse_format > SparseFormat::coo)
    fail<ArgumentError>("ShapeInfo: there is no such table, kind or sparse format");
  if (dtype && bits_of(*dtype, table) == 0)
    fail<DTypeError>("ShapeInfo: the legacy table has no bit for ", *dtype);
  return other_options | kind_bits[static_cast<std::size_t>(kind)] |
         (dtype ? bits_of(*dtype, table) : 0) | (sparse_format ? bit_of(*sparse_format, table) : 0);
}

std::vector<std::int64_t> ShapeInfo::pack(OptionTable table) const {
  if (strides.size() != shape.size() || rank() > max_rank)
    fail<ShapeError>("ShapeInfo: shape ", shape, " and strides ", strides,
                     " need one rank, up to 32");
  std::vector<std::int64_t> words = {rank()};
  words.insert(words.end(), shape.begin(), shape.end());
  words.insert(words.end(), strides.begin(), strides.end());
  const bool says_none = table == OptionTable::legacy && element_wise_stride == 0;
  words.insert(words.end(), {options(table), says_none ? -1 : element_wise_stride,
                             order == Order::c ? 'c' : 'f'});
  return words;
}

ShapeInfo ShapeInfo::unpack(std::span<const std::int64_t> words, OptionTable table) {
  if (words.empty() || words[0] < 0 || words[0] > max_rank ||
      std::ssize(words) != (2 * words[0]) + 4)
    fail<FormatError>("a shapeInfo is a rank r up to 32 and 2r + 3 more words, not ", words.size(),
                      " words", words.empty() ? "" : text(" from ", words[0]));
  const auto rank = static_cast<std::size_t>(words[0]);
  if (words.back() != 'c' && words.back() != 'f')
    fail<FormatError>("a shapeInfo ends with 99 or 102, not ", words.back());
  ShapeInfo info = {.shape = words.subspan(1, rank),
                    .strides = words.subspan(1 + rank, rank),
                    .element_wise_stride = std::max<std::int64_t>(words[(2 * rank) + 2], 0),
                    .order = words.back() == 'c' ? Order::c : Order::f,
                    .other_options = words[(2 * rank) + 1]};
  if (std::ranges::any_of(info.shape, [](std::int64_t extent) { return extent < 0; }))
    fail<FormatError>("a shapeInfo cannot have shape ", info.shape);
  const auto take = [&](std::int64_t bits) {
    const bool has_all = bits != 0 && (info.other_options & bits) == bits;
    if (has_all) info.other_options &= ~bits;
    return has_all;
  };
  for (const ArrayKind kind : {ArrayKind::empty, ArrayKind::sparse, ArrayKind::compressed}) {
    if (info.kind == ArrayKind::dense && take(kind_bits[static_cast<std::size_t>(kind)]))
      info.kind = kind;
  }
  for (const SparseFormat format : {SparseFormat::csr, SparseFormat::csc, SparseFormat::coo}) {
    if (!info.sparse_format && take(bit_of(format, table))) info.sparse_format = format;
  }
  // Backwards, so that complex and unsigned dtypes come before those whose bits they include.
  for (std::size_t index = dtype_count; index-- > 0 && !info.dtype;) {
    if (take(bits_of(static_cast<DType>(index), table))) info.dtype = static_cast<DType>(index);
  }
  return info;
}

ShapeInfo Array::shape_info() const {
  if (size() == 0) return {shape(), Strides::filled(shape().size(), 0), dtype(), kind(), none, 0};
  const bool by_columns = even_stride(shape(), strides(), Order::c) == 0 &&
                          even_stride(shape(), strides(), Order::f) != 0;
  const Order order = by_columns ? Order::f : Order::c;
  return {shape(), strides(), dtype(), kind(), none, even_stride(shape(), strides(), order), order};
}

ShapeInfo SparseArray::shape_info() const {
  const Order order = format() == SparseFormat::csc ? Order::f : Order::c;
  return {shape(), dense_strides(shape(), order), dtype(), kind(), format(), 0, order};
}

}  // namespace ndfuse
