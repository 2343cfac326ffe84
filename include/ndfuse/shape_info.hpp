// ND4J's `shapeInfo` descriptor, for exchanging arrays with ND4J.

#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ndfuse/array.hpp"
#include "ndfuse/sparse.hpp"

namespace ndfuse {

/// Which of ND4J's two tables of option bits a descriptor uses. The packed words do not say.
enum class OptionTable : std::uint8_t {
  /// The table from ND4J 1.0.0-beta4 on, as it is in M2.1.
  current,
  /// The table of ND4J 1.0.0-beta2 and beta3.
  legacy,
};

/// ND4J's descriptor of an array. In packed form it is a list of 64-bit words: the rank, the shape,
/// the strides, the option bits, the element-wise stride and the order's letter.
struct NDFUSE_API ShapeInfo {
  /// The length of each axis.
  Shape shape = {};
  /// The stride of each axis, in elements.
  Strides strides = {};
  /// The type of the elements. It is `none` for strings, and if the bits name no type, as is usual
  /// in legacy descriptors.
  std::optional<DType> dtype = std::nullopt;
  /// Whether the array is dense, empty, sparse or compressed.
  ArrayKind kind = ArrayKind::dense;
  /// The format of a sparse array, or `none` for any other.
  std::optional<SparseFormat> sparse_format = std::nullopt;
  /// The constant step from each element to the next in `order`, or 0 if the steps vary.
  std::int64_t element_wise_stride = 1;
  /// Whether the array is in C or Fortran order.
  Order order = Order::c;
  /// The option bits that no other field represents. `pack` writes them back unchanged.
  std::int64_t other_options = 0;

  /// Returns the descriptor that `words` encode. Throws `FormatError` if they are not a descriptor.
  static ShapeInfo unpack(std::span<const std::int64_t> words,
                          OptionTable table = OptionTable::current);
  /// Returns the descriptor as ND4J's words. Throws `ShapeError` if the shape and strides differ in
  /// rank, and `DTypeError` if the table has no bit for the dtype.
  std::vector<std::int64_t> pack(OptionTable table = OptionTable::current) const;
  /// Returns the word of option bits, which encodes the dtype, kind and sparse format. Throws
  /// `DTypeError` if the table has no bit for the dtype.
  std::int64_t options(OptionTable table = OptionTable::current) const;
  /// Returns the number of axes.
  int rank() const noexcept { return static_cast<int>(shape.size()); }

  /// Returns whether all fields are equal.
  friend bool operator==(const ShapeInfo&, const ShapeInfo&) = default;
};

}  // namespace ndfuse
