// Instantiates a plain loop for each op and dtype, and for each cast. Single values are converted
// by those same casts.
#include "elementwise/kernel.hpp"

#include "core/text.hpp"
#include "elementwise/bodies.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::ops {
namespace {

template <Op op, DType dtype>
void op_loop(void* out, const void* a, const void* b, const void* c, std::int64_t count) {
  auto* results = static_cast<Native<result_dtype(op, dtype)>*>(out);
  for (std::int64_t i = 0; i < count; ++i) results[i] = apply_at<op, dtype>(a, b, c, i);
}

template <DType to, DType from>
void cast_loop(void* out, const void* a, const void* /*b*/, const void* /*c*/, std::int64_t count) {
  auto* results = static_cast<Native<to>*>(out);
  for (std::int64_t i = 0; i < count; ++i) results[i] = cast_at<to, from>(a, i);
}

constexpr KernelTable make_plain_kernels() {
  KernelTable kernels;
  for_each_dtype([&](auto dtype_tag) {
    constexpr DType dtype = decltype(dtype_tag)::value;
    for_each_op([&](auto op_tag) {
      constexpr Op op = decltype(op_tag)::value;
      if constexpr (has_kernel(op, dtype)) {
        kernels.ops[static_cast<std::size_t>(op)][index_of(dtype)] = op_loop<op, dtype>;
      }
    });
    for_each_dtype([&](auto from_tag) {
      constexpr DType from = decltype(from_tag)::value;
      kernels.casts[index_of(dtype)][index_of(from)] = cast_loop<dtype, from>;
    });
  });
  return kernels;
}

template <class T>
T convert(const void* element, DType dtype) {
  T value{};
  plain_kernels().cast(dtype_of<T>, dtype)(&value, element, nullptr, nullptr, 1);
  return value;
}

template <class T>
Cell cell_from(T value, DType dtype) {
  Cell cell;
  plain_kernels().cast(dtype, dtype_of<T>)(cell.bytes, &value, nullptr, nullptr, 1);
  return cell;
}

}  // namespace

const KernelTable& plain_kernels() {
  static constexpr KernelTable kernels = make_plain_kernels();
  return kernels;
}

void require_castable(std::string_view op, DType from, DType to) {
  if (is_complex(from) && !is_complex(to) && to != bool_) {
    fail<DTypeError>(op, ": ", from, " cannot become ", to, " without losing its imaginary part; ",
                     "take real, imag or abs first");
  }
}

Cell cast_cell(const Cell& cell, DType to, DType from) {
  Cell result;
  plain_kernels().cast(to, from)(result.bytes, cell.bytes, nullptr, nullptr, 1);
  return result;
}

Cell to_cell(std::string_view op, const Scalar& value, DType dtype) {
  if (dtype == float64 && value.kind() != Scalar::Kind::complex)
    return std::bit_cast<Cell>(std::array{value.real(), 0.0});
  if (value.kind() == Scalar::Kind::integer && is_integer(dtype) && !fits(value, dtype)) {
    fail<RangeError>(op, ": ", value, " is out of range for ", dtype);
  }
  require_castable(op, default_dtype(value.kind()), dtype);
  if (!value.is_exact_integer()) return cell_from(std::complex(value.real(), value.imag()), dtype);
  if (value.real() < 0) return cell_from(static_cast<std::int64_t>(value.bits()), dtype);
  return cell_from(value.bits(), dtype);
}

Scalar to_scalar(const void* element, DType dtype) {
  if (dtype == bool_) return convert<std::uint8_t>(element, dtype) != 0;
  if (is_signed(dtype)) return convert<std::int64_t>(element, dtype);
  if (is_unsigned(dtype)) return convert<std::uint64_t>(element, dtype);
  if (is_complex(dtype)) return convert<std::complex<double>>(element, dtype);
  return convert<double>(element, dtype);
}

}  // namespace ndfuse::ops
