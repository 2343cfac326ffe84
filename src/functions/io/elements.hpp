// Reads, maps and writes the raw bytes of an array's elements. Each binary format deals with its
// own header, and then comes here.
#pragma once

#include <span>

#include "functions/array/boxes.hpp"
#include "functions/io/input.hpp"
#include "functions/io/output.hpp"

namespace ndfuse::io {

/// How an array's elements lie in a file.
struct Elements {
  DType dtype = float64;
  Shape shape = {};
  Order order = Order::c;
  std::endian byte_order = std::endian::little;
};

/// The size of the elements in bytes. Throws a `FormatError` if no array can have the shape.
std::int64_t bytes_of(const Input& input, const Elements& form);

/// Reads the elements onto the host. Nothing is allocated unless the input has them all.
Array read_elements(Input& input, const Elements& form);
/// Like `read_elements`, but maps the elements if the file has an `mmap_mode`, and they are aligned
/// and in native byte order.
Array read_or_map(InputFile& file, const Elements& form);

/// Makes freshly read elements fit for kernels, in place: it swaps their bytes if `order` is not
/// native, and turns each bool into 0 or 1.
void make_native(const Array& x, std::endian order);

/// Whether `x` is best written in Fortran order, as `x.T()`.
inline bool lies_by_columns(const Array& x) noexcept {
  return !x.is_contiguous(Order::c) && x.is_contiguous(Order::f);
}

/// Gives the bytes of any array in C order, 4 MB at a time. So saving a strided, compressed or GPU
/// array needs no whole copy on the host.
class Pieces {
 public:
  explicit Pieces(Array x, std::endian order = std::endian::little);

  /// The next piece, which is valid until the next call. It is empty only at the end.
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
