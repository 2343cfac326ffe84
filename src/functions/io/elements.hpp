#pragma once

#include <span>

#include "functions/array/boxes.hpp"
#include "functions/io/input.hpp"
#include "functions/io/output.hpp"

// Arrays as the bytes of their elements, which every binary format has somewhere.
namespace ndfuse::io {

struct Elements {
  DType dtype = float64;
  Shape shape = {};
  Order order = Order::c;
  std::endian byte_order = std::endian::little;
};

/// Throws if no array can have the shape.
std::int64_t bytes_of(const Input& input, const Elements& form);

/// On the host. Nothing is allocated unless the input has them all.
Array read_elements(Input& input, const Elements& form);
/// The same, mapped if the file is to be and they can be used as they lie.
Array read_or_map(InputFile& file, const Elements& form);

/// Puts stored elements that came in `order` into the form that kernels rely on.
void make_native(const Array& x, std::endian order);

/// Whether `x` is best written in Fortran order, as `x.T()`.
inline bool lies_by_columns(const Array& x) noexcept {
  return !x.is_contiguous(Order::c) && x.is_contiguous(Order::f);
}

/// Any array in C order, a few megabytes at a time, each dense and on the host.
class Pieces {
 public:
  explicit Pieces(Array x, std::endian order = std::endian::little);

  /// They last until the next call. There are none only at the end.
  std::span<const std::byte> next();

 private:
  Array whole_;
  std::endian order_;
  Boxes boxes_;
  std::int64_t taken_ = 0;
  Array piece_;
};

void write_elements(OutputFile& file, const Array& x, std::endian order = std::endian::little);

}  // namespace ndfuse::io
