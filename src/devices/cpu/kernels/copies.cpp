// The kernels of strided copies, by which operands are gathered into tiles and results are
// scattered from them. `copy_patch` picks a vectorised method by the strides.
#include "devices/cpu/kernels/dispatch.hpp"

#include <cstdlib>
#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/copies.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// The vector of items `step` apart from `in`. It reads the items between and just after them too.
template <std::int64_t step, class D>
HWY_INLINE hn::Vec<D> load_stepped(D d, const hn::TFromD<D>* in) {
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  if constexpr (step == 0) {
    hn::TFromD<D> item = 0;
    std::memcpy(&item, in, sizeof item);
    return hn::Set(d, item);
  } else if constexpr (step == 1) return hn::LoadU(d, in);
  else if constexpr (step == -1) return hn::Reverse(d, hn::LoadU(d, in - lanes + 1));
  else if constexpr (step == 2)
    return hn::ConcatEven(d, hn::LoadU(d, in + lanes), hn::LoadU(d, in));
  else if constexpr (step == 4)
    return hn::ConcatEven(d, load_stepped<2>(d, in + (2 * lanes)), load_stepped<2>(d, in));
  else {
    hn::Vec<D> parts[3];
    hn::LoadInterleaved3(d, in, parts[0], parts[1], parts[2]);
    return parts[0];
  }
}

/// Copies rows whose items are adjacent in `to`, and `step` items apart in `from`.
template <std::int64_t size, std::int64_t step>
void gather_rows(Patch to, Patch from, std::int64_t rows, std::int64_t cols) {
  using T = hwy::UnsignedFromSize<size>;
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  // `load_stepped` reads beyond its last item, so a row's last item is then copied alone.
  const std::int64_t vectored = step > 1 ? cols - 1 : cols;
  for (std::int64_t row = 0; row < rows; ++row) {
    T* const out = reinterpret_cast<T*>(to.data + (row * to.row_stride));
    const T* const in = reinterpret_cast<const T*>(from.data + (row * from.row_stride));
    std::int64_t col = 0;
    if (vectored >= lanes) {
      for (; col + lanes < vectored; col += lanes)
        hn::StoreU(load_stepped<step>(d, in + (col * step)), d, out + col);
      col = vectored - lanes;
      hn::StoreU(load_stepped<step>(d, in + (col * step)), d, out + col);
      col = vectored;
    } else if constexpr (step == 0 || step == 1) {
      hn::StoreN(step == 0 ? load_stepped<0>(d, in) : hn::LoadN(d, in, cols), d, out, cols);
      continue;
    }
    for (; col < cols; ++col) std::memcpy(out + col, in + (col * step), size);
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

/// Transposes 16 bytes of `from` out of each of as many columns as a vector has lanes.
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

/// Interleaves `rows` rows into one run, as x, y and z into (x, y, z) points, or takes them apart.
template <std::int64_t size, int rows, bool interleaves>
void weave(Patch to, Patch from, std::int64_t cols) {
  using T = hwy::UnsignedFromSize<size>;
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  const auto at = [](Patch patch, int row, std::int64_t col) {
    return reinterpret_cast<T*>(moved(patch, row, col).data);
  };
  std::int64_t col = 0;
  for (; col + lanes <= cols; col += lanes) {
    hn::Vec<decltype(d)> v[4];
    if constexpr (interleaves) {
      for (int row = 0; row < rows; ++row) v[row] = hn::LoadU(d, at(from, row, col));
      if constexpr (rows == 2) hn::StoreInterleaved2(v[0], v[1], d, at(to, 0, col));
      if constexpr (rows == 3) hn::StoreInterleaved3(v[0], v[1], v[2], d, at(to, 0, col));
      if constexpr (rows == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, at(to, 0, col));
    } else {
      if constexpr (rows == 2) hn::LoadInterleaved2(d, at(from, 0, col), v[0], v[1]);
      if constexpr (rows == 3) hn::LoadInterleaved3(d, at(from, 0, col), v[0], v[1], v[2]);
      if constexpr (rows == 4) hn::LoadInterleaved4(d, at(from, 0, col), v[0], v[1], v[2], v[3]);
      for (int row = 0; row < rows; ++row) hn::StoreU(v[row], d, at(to, row, col));
    }
  }
  if (col < cols) copy_items<size>(moved(to, 0, col), moved(from, 0, col), rows, cols - col);
}

template <std::int64_t size, bool interleaves>
bool try_weave(Patch to, Patch from, std::int64_t rows, std::int64_t cols) {
  const Patch run = interleaves ? to : from;
  if (rows < 2 || rows > 4 || run.row_stride != size || run.col_stride != rows * size ||
      (interleaves ? from : to).col_stride != size)
    return false;
  constexpr std::array kernels = {weave<size, 2, interleaves>, weave<size, 3, interleaves>,
                                  weave<size, 4, interleaves>};
  kernels[rows - 2](to, from, cols);
  return true;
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
  if constexpr (size == 16) {
    if (to.col_stride == size && from.col_stride == size)
      return gather_rows<8, 1>(to, from, rows, 2 * cols);
  } else {
    if (try_weave<size, true>(to, from, rows, cols) || try_weave<size, false>(to, from, rows, cols))
      return;
    if (to.col_stride != size) return copy_items<size>(to, from, rows, cols);
    switch (from.col_stride) {
      case 0: return gather_rows<size, 0>(to, from, rows, cols);
      case size: return gather_rows<size, 1>(to, from, rows, cols);
      case -size: return gather_rows<size, -1>(to, from, rows, cols);
      case 2 * size: return gather_rows<size, 2>(to, from, rows, cols);
      case 3 * size: return gather_rows<size, 3>(to, from, rows, cols);
      case 4 * size: return gather_rows<size, 4>(to, from, rows, cols);
      default: break;
    }
    if (from.row_stride == size) return transpose<size>(to, from, rows, cols);
  }
  copy_items<size>(to, from, rows, cols);
}

void stream(std::byte* to, const std::byte* from, std::int64_t bytes) {
  const hn::ScalableTag<std::uint8_t> d;
  std::int64_t done =
      std::min<std::int64_t>(-reinterpret_cast<std::uintptr_t>(to) % cache_line, bytes);
  std::memcpy(to, from, done);
  for (const std::int64_t end = bytes - ((bytes - done) % cache_line); done < end;
       done += hn::MaxLanes(d)) {
    hn::Stream(hn::LoadU(d, reinterpret_cast<const std::uint8_t*>(from + done)), d,
               reinterpret_cast<std::uint8_t*>(to + done));
  }
  std::memcpy(to + done, from + done, bytes - done);
}

void flush_streams() { hwy::FlushStream(); }

void count_from(std::int64_t* out, std::int64_t first, std::int64_t step, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) out[i] = first + (i * step);
}

}  // namespace

void install_copies(Kernels& kernels) {
  kernels.copies = {copy_patch<1>, copy_patch<2>, copy_patch<4>, copy_patch<8>, copy_patch<16>};
  kernels.count_from = count_from;
  kernels.stream = stream;
  kernels.flush_streams = flush_streams;
}

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_copies)
#endif
