// The innermost loops of ndfuse's own matrix products, which dense/own_product.cpp and
// dense/contraction.cpp call.
#include "devices/cpu/kernels/dispatch.hpp"

#include "devices/cpu/dense/kernels.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "devices/cpu/kernels/products.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace ndfuse::devices::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// A tile's sums, one row of `b` and one element of `a` fill the vector registers: 32 with AVX-512,
// and otherwise 16.
constexpr std::int64_t tile_rows = HWY_TARGET == HWY_AVX3 ? 8 : 4;
constexpr std::int64_t tile_vectors = 3;

/// If `paired`, each lane of `a` and `b` holds two int16, and both products are added to `sum`.
template <bool paired, class V>
HWY_INLINE V multiply_add(V a, V b, V sum) {
  if constexpr (paired) {
    const hn::RebindToSigned<hn::DFromV<V>> wide;
    const hn::Repartition<std::int16_t, hn::DFromV<V>> narrow;
    const auto both = hn::WidenMulPairwiseAdd(wide, hn::BitCast(narrow, a), hn::BitCast(narrow, b));
    return hn::Add(sum, hn::BitCast(hn::DFromV<V>(), both));
  } else {
    return hn::MulAdd(a, b, sum);
  }
}

template <class T, bool paired>
void multiply_tile(std::int64_t depth, const std::byte* packed_a, const std::byte* packed_b,
                   Rows out, std::int64_t height, std::int64_t width, bool adds) {
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  const auto* a = reinterpret_cast<const T*>(packed_a);
  const auto* b = reinterpret_cast<const T*>(packed_b);
  const auto row_of = [out](std::int64_t row) {
    return reinterpret_cast<T*>(out.data + (row * out.stride));
  };
  for (std::int64_t row = 0; row < height; ++row) {
    for (std::int64_t col = 0; col < width; col += 64 / sizeof(T))
      __builtin_prefetch(row_of(row) + col, 1, 2);
    __builtin_prefetch(row_of(row) + width - 1, 1, 2);
  }

  hn::Vec<decltype(d)> sums[tile_rows][tile_vectors];
#pragma GCC unroll 24
  for (std::int64_t i = 0; i < tile_rows * tile_vectors; ++i)
    sums[i / tile_vectors][i % tile_vectors] = hn::Zero(d);
#pragma GCC unroll 2
  for (std::int64_t step = 0; step < depth; ++step, a += tile_rows, b += tile_vectors * lanes) {
    hn::Vec<decltype(d)> line[tile_vectors];
#pragma GCC unroll 3
    for (std::int64_t j = 0; j < tile_vectors; ++j) {
      line[j] = hn::Load(d, b + (j * lanes));
      if (j * lanes * sizeof(T) % 64 == 0) __builtin_prefetch(b + ((j + 24) * lanes));
    }
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < tile_rows; ++i) {
      const auto factor = hn::Set(d, a[i]);
#pragma GCC unroll 3
      for (std::int64_t j = 0; j < tile_vectors; ++j)
        sums[i][j] = multiply_add<paired>(factor, line[j], sums[i][j]);
    }
  }

  if (height == tile_rows && width == tile_vectors * lanes) {
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < tile_rows * tile_vectors; ++i) {
      T* const to = row_of(i / tile_vectors) + (i % tile_vectors * lanes);
      const auto sum = sums[i / tile_vectors][i % tile_vectors];
      hn::StoreU(adds ? hn::Add(hn::LoadU(d, to), sum) : sum, d, to);
    }
    return;
  }
  // A partial tile, at the edge of the result, goes through a buffer.
  HWY_ALIGN T tile[tile_rows][tile_vectors * lanes];
#pragma GCC unroll 24
  for (std::int64_t i = 0; i < tile_rows * tile_vectors; ++i) {
    hn::Store(sums[i / tile_vectors][i % tile_vectors], d,
              &tile[i / tile_vectors][i % tile_vectors * lanes]);
  }
  for (std::int64_t row = 0; row < height; ++row) {
    T* const to = row_of(row);
    for (std::int64_t col = 0; col < width; ++col)
      to[col] = adds ? to[col] + tile[row][col] : tile[row][col];
  }
}

constexpr std::int64_t window_vectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;

/// The tile is `vectors` wide, or narrower, in which case it is handed on.
template <class T, std::int64_t vectors = window_vectors>
void multiply_windows(const WindowKernel::Tile& tile) {
  constexpr std::int64_t rows = WindowKernel::rows;
  const hn::ScalableTag<T> d;
  constexpr std::int64_t lanes = hn::MaxLanes(d);
  if constexpr (vectors > 1) {
    if (tile.width <= (vectors - 1) * lanes) return multiply_windows<T, vectors - 1>(tile);
  }
  const std::byte* starts[rows];
  hn::Vec<decltype(d)> sums[rows][vectors];
#pragma GCC unroll 24
  for (std::int64_t i = 0; i < rows * vectors; ++i) {
    starts[i / vectors] = tile.a + tile.row_offsets[i / vectors];
    sums[i / vectors][i % vectors] = hn::Zero(d);
    __builtin_prefetch(
        tile.out.data + (i / vectors * tile.out.stride) + (i % vectors * lanes * sizeof(T)), 1);
  }
  const auto* b = reinterpret_cast<const T*>(tile.b);
  const std::int64_t* const end = tile.depth_offsets + tile.depth;
#pragma GCC unroll 2
  for (const std::int64_t* offset = tile.depth_offsets; offset != end;
       ++offset, b += vectors * lanes) {
    hn::Vec<decltype(d)> line[vectors];
#pragma GCC unroll 4
    for (std::int64_t j = 0; j < vectors; ++j) line[j] = hn::Load(d, b + (j * lanes));
#pragma GCC unroll 6
    for (std::int64_t i = 0; i < rows; ++i) {
      const auto factor = hn::Set(d, *reinterpret_cast<const T*>(starts[i] + *offset));
#pragma GCC unroll 4
      for (std::int64_t j = 0; j < vectors; ++j)
        sums[i][j] = hn::MulAdd(factor, line[j], sums[i][j]);
    }
  }
  const Rows start = tile.start;
  const Rows out = tile.out;
  const std::int64_t height = tile.height;
  const std::int64_t rest = tile.width - ((vectors - 1) * lanes);
#pragma GCC unroll 24
  for (std::int64_t i = 0; i < rows * vectors; ++i) {
    const std::int64_t row = i / vectors;
    const std::int64_t col = i % vectors * lanes;
    if (row >= height) continue;
    const std::int64_t count = i % vectors == vectors - 1 ? rest : lanes;
    auto sum = sums[row][i % vectors];
    if (start.data != nullptr) {
      const T* const from = reinterpret_cast<const T*>(start.data + (row * start.stride)) + col;
      sum = hn::Add(sum, count == lanes ? hn::LoadU(d, from) : hn::LoadN(d, from, count));
    }
    T* const to = reinterpret_cast<T*>(out.data + (row * out.stride)) + col;
    if (count == lanes) hn::StoreU(sum, d, to);
    else hn::StoreN(sum, d, to, count);
  }
}

template <class T>
constexpr WindowKernel window_of = {hn::MaxLanes(hn::ScalableTag<T>()),
                                    window_vectors* hn::MaxLanes(hn::ScalableTag<T>()),
                                    multiply_windows<T>};

template <class T, bool paired = false>
constexpr TileKernel tile_of = {tile_rows, tile_vectors* hn::MaxLanes(hn::ScalableTag<T>()),
                                multiply_tile<T, paired>};

constexpr ProductKernels all = [] {
  ProductKernels kernels = {};
  const auto set = [&](DType first, DType second, TileKernel tile) {
    kernels.tiles[index_of(first)] = kernels.tiles[index_of(second)] = tile;
  };
  set(int32, uint32, tile_of<std::uint32_t>);
  set(int64, uint64, tile_of<std::uint64_t>);
  set(float32, complex64, tile_of<float>);
  set(float64, complex128, tile_of<double>);
  kernels.paired = tile_of<std::uint32_t, true>;
  kernels.windows = {window_of<float>, window_of<double>};
  return kernels;
}();

}  // namespace

void install_products(Kernels& kernels) { kernels.products = &all; }

}  // namespace ndfuse::devices::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
NDFUSE_DISPATCH(install_products)
#endif
