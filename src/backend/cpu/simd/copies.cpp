// Strided copies: how operands are gathered into tiles, and results scattered from them.
#include "backend/cpu/simd/dispatch.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/simd/copies.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::backend::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// An item is only as aligned as its dtype: complex64 is 8 bytes on a 4-byte boundary.
template <std::int64_t size>
struct [[gnu::packed, gnu::may_alias]] Item {
  hwy::UnsignedFromSize<size> bits;
};

template <>
struct [[gnu::packed, gnu::may_alias]] Item<16> {
  std::uint64_t bits[2];
};

/// Rows that are adjacent in `to`, and `step` items apart in `from`.
template <std::int64_t size, std::int64_t step>
void gather_rows(Patch to, Patch from, std::int64_t rows, std::int64_t cols) {
  for (std::int64_t row = 0; row < rows; ++row) {
    auto* out = reinterpret_cast<Item<size>*>(to.data + (row * to.row_stride));
    const auto* in = reinterpret_cast<const Item<size>*>(from.data + (row * from.row_stride));
    const Item<size> first = *in;
    NDFUSE_INDEPENDENT
    for (std::int64_t col = 0; col < cols; ++col) out[col] = step == 0 ? first : in[col * step];
  }
}

template <std::int64_t size>
void copy_items(Patch to, Patch from, std::int64_t rows, std::int64_t cols) {
  for (std::int64_t row = 0; row < rows; ++row) {
    std::byte* out = to.data + (row * to.row_stride);
    const std::byte* in = from.data + (row * from.row_stride);
#pragma GCC unroll 4
    for (std::int64_t col = 0; col < cols; ++col) {
      std::memcpy(out + (col * to.col_stride), in + (col * from.col_stride), size);
    }
  }
}

Patch moved(Patch patch, std::int64_t rows, std::int64_t cols) {
  patch.data += (rows * patch.row_stride) + (cols * patch.col_stride);
  return patch;
}

/// Transposes 16 bytes of `in` from each of as many columns as a vector has lanes.
template <class D>
HWY_INLINE void transpose_block(D d, Patch to, Patch from) {
  using T = hn::TFromD<D>;
  constexpr std::int64_t side = 16 / sizeof(T);
  hn::Vec<D> v[side];
  for (std::int64_t i = 0; i < side; ++i) {
    const auto* low = reinterpret_cast<const T*>(from.data + (i * from.col_stride));
    if constexpr (D().MaxBytes() == 16) {
      v[i] = hn::LoadU(d, low);
    } else {
      const auto* high = reinterpret_cast<const T*>(from.data + ((i + side) * from.col_stride));
      v[i] = hn::Combine(d, hn::LoadU(hn::Half<D>(), high), hn::LoadU(hn::Half<D>(), low));
    }
  }
  // Each round of interleaving moves one bit of the row number into the column number.
  for (std::int64_t round = 1; round < side; round *= 2) {
    hn::Vec<D> mixed[side];
    for (std::int64_t i = 0; i < side / 2; ++i) {
      mixed[2 * i] = hn::InterleaveLower(d, v[i], v[i + (side / 2)]);
      mixed[(2 * i) + 1] = hn::InterleaveUpper(d, v[i], v[i + (side / 2)]);
    }
    for (std::int64_t i = 0; i < side; ++i) v[i] = mixed[i];
  }
  for (std::int64_t i = 0; i < side; ++i) {
    hn::StoreU(v[i], d, reinterpret_cast<T*>(to.data + (i * to.row_stride)));
  }
}

/// `to` has adjacent columns, and `from` adjacent rows.
template <std::int64_t size>
void transpose(Patch to, Patch from, std::int64_t rows, std::int64_t cols) {
  const hn::CappedTag<hwy::UnsignedFromSize<size>, 32 / size> d;
  constexpr std::int64_t block_rows = 16 / size;
  constexpr std::int64_t block_cols = hn::MaxLanes(d);
  const std::int64_t whole_rows = rows - (rows % block_rows);
  const std::int64_t whole_cols = cols - (cols % block_cols);
  for (std::int64_t col = 0; col < whole_cols; col += block_cols) {
    for (std::int64_t row = 0; row < whole_rows; row += block_rows) {
      transpose_block(d, moved(to, row, col), moved(from, row, col));
    }
  }
  if (whole_rows < rows) {
    copy_items<size>(moved(to, whole_rows, 0), moved(from, whole_rows, 0), rows - whole_rows, cols);
  }
  if (whole_cols < cols) {
    copy_items<size>(moved(to, 0, whole_cols), moved(from, 0, whole_cols), whole_rows,
                     cols - whole_cols);
  }
}

template <std::int64_t size>
void copy_patch(Patch to, Patch from, std::int64_t rows, std::int64_t cols) {
  constexpr std::int64_t short_run = 8;
  const bool along_rows = to.row_stride == size && to.col_stride != size && rows >= short_run;
  if (along_rows || (cols < short_run && rows > cols)) {
    std::swap(to.row_stride, to.col_stride);
    std::swap(from.row_stride, from.col_stride);
    std::swap(rows, cols);
  }
  if (to.col_stride != size) return copy_items<size>(to, from, rows, cols);
  switch (from.col_stride) {
    case 0: return gather_rows<size, 0>(to, from, rows, cols);
    case size: return gather_rows<size, 1>(to, from, rows, cols);
    case -size: return gather_rows<size, -1>(to, from, rows, cols);
    case 2 * size: return gather_rows<size, 2>(to, from, rows, cols);
    case 3 * size: return gather_rows<size, 3>(to, from, rows, cols);
    default: break;
  }
  if constexpr (size < 16) {
    if (from.row_stride == size) return transpose<size>(to, from, rows, cols);
  }
  copy_items<size>(to, from, rows, cols);
}

void count_from(std::int64_t* out, std::int64_t first, std::int64_t step, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) out[i] = first + (i * step);
}

}  // namespace

void install_copies(Kernels& kernels) {
  kernels.copies = {copy_patch<1>, copy_patch<2>, copy_patch<4>, copy_patch<8>, copy_patch<16>};
  kernels.count_from = count_from;
}

}  // namespace ndfuse::backend::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_copies)
#endif
