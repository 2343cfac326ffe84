// Chooses the packs, tiles and teams for a loop, and lists the kernel's arguments. Their order must
// match the parameters that source.cpp writes.
#include "devices/cuda/codegen/schedule.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "core/text.hpp"
#include "core/tuning.hpp"
#include "devices/cuda/kernels/sizes.hpp"

namespace ndfuse::devices::cuda {
namespace {

using kernels::block_threads;
using Style = ReducedAxes::Style;

template <class T>
Cell cell_of(T value) {
  Cell cell;
  std::memcpy(cell.bytes, static_cast<const void*>(&value), sizeof(T));
  return cell;
}

/// The base-2 logarithm of the size of a team that gives each thread about `each` of `count` items.
/// A team is at most one block.
int lane_bits_for(std::int64_t count, std::int64_t each) {
  const std::int64_t lanes = std::min<std::int64_t>(ceil_div(count, each), block_threads);
  return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(lanes - 1)));
}

/// The distance, in elements, between an operand's lowest and highest addresses.
std::int64_t reach(const Dims& extents, const Strides& strides) {
  std::int64_t total = 0;
  for (std::size_t axis = 0; axis < extents.size(); ++axis)
    total += (extents[axis] - 1) * std::abs(strides[axis]);
  return total;
}

}  // namespace

Schedule::Schedule(Program given) : program_(std::move(given)) {
  program_.collapse_kept_axes();
  if (program_.reduced.style == Style::none) arrange_elementwise();
  else arrange_reduction();
  make_key();
}

void Schedule::arrange_elementwise() {
  if (program_.extents.empty()) {
    program_.extents = {1};
    for (Strides* strides : program_.all_strides()) *strides = {1};
  }
  // With a transposed operand, a block takes a tile of 32 rows by 8 packs, which is a square for
  // float32. It then uses whole cache lines of the operands that lie either way.
  const std::size_t rank = program_.extents.size();
  if (const auto axis = program_.crosswise_axis();
      axis && program_.extents[*axis] >= 16 && program_.extents.back() >= 16) {
    std::swap(program_.extents[*axis], program_.extents[rank - 2]);
    for (Strides* strides : program_.all_strides())
      std::swap((*strides)[*axis], (*strides)[rank - 2]);
    row_bits_ = 5;
    pack_bits_ = 3;
  }
  // A pack is 16 bytes of the widest operand. The loop over a pack is unrolled, so a program that
  // costs more than this many additions takes one element at a time, to keep its code short.
  constexpr int dearest_packed = 256;
  std::int64_t widest = 2;
  for (const ListedVector<Binding>* operands : {&program_.inputs, &program_.stores}) {
    for (const Binding& operand : *operands) {
      if (operand.data != nullptr) widest = std::max(widest, itemsize(operand.dtype));
    }
  }
  key_.pack = program_.cost() > dearest_packed ? 1 : static_cast<int>(16 / widest);
}

// These choices fix the order of the arithmetic, so they depend on the reduced axes and the number
// of results alone, and not on what else is fused into the pass.
void Schedule::arrange_reduction() {
  constexpr std::int64_t elements_per_thread = 16;
  constexpr std::int64_t threads_that_fill_a_gpu = std::int64_t{1} << 18U;
  const ReducedAxes& reduced = program_.reduced;
  length_ = product(reduced.extents);
  results_ = product(program_.extents) / length_;
  key_.pack = kernels::reduction_pack;

  // Neighbouring threads should read neighbouring elements. If those belong to one result, a team
  // shares it. If they lie across the results, each thread is a team by itself.
  const bool across = reduced.style == Style::columns ||
                      (reduced.inner_rank > 0 && results_ >= kernels::warp_threads);
  if (!across) lane_bits_ = lane_bits_for(length_, elements_per_thread);
  if (reduced.is_resident()) return;
  // Cut each result into enough chunks to fill the GPU, but leave each thread at least 32 elements.
  const std::int64_t most_chunks =
      std::max<std::int64_t>((length_ / elements_per_thread / 2) >> lane_bits_, 1);
  chunks_ =
      std::clamp<std::int64_t>((threads_that_fill_a_gpu >> lane_bits_) / results_, 1, most_chunks);
}

void Schedule::make_key() {
  program_.collapse_reduced_axes();
  // The styles rows and columns differ only in the launch, so they share their kernels.
  if (program_.reduced.is_resident()) program_.reduced.style = Style::rows;
  key_.program = ProgramKey(program_);
  key_.wide = product(program_.extents) > tuning.narrow_index_limit;
  for (const Strides* strides : program_.all_strides())
    key_.wide = key_.wide || reach(program_.extents, *strides) > tuning.narrow_index_limit;
}

std::int64_t Schedule::partial_bytes(const Step& reduce) const noexcept {
  return chunks_ * results_ *
         kernels::reducer_bytes(static_cast<int>(itemsize(program_.operand_dtype(reduce))));
}

std::int64_t Schedule::scratch_bytes() const noexcept {
  std::int64_t total = 0;
  for (const Step& step : program_.steps) {
    if (step.kind == Step::Kind::reduce && chunks_ > 1) total += partial_bytes(step);
  }
  return total;
}

// Every index is passed as 64 bits. A kernel with 32-bit indices reads the first four bytes, which
// on a little-endian host are the low ones.
Schedule::Launch Schedule::launch(std::int64_t threads,
                                  std::initializer_list<std::int64_t> geometry,
                                  std::byte* scratch) const {
  static_assert(std::endian::native == std::endian::little);
  Launch made = {
      static_cast<unsigned>(std::min(ceil_div(threads, block_threads), tuning.most_blocks)), {}};
  std::vector<Cell>& arguments = made.arguments;
  arguments.reserve(
      8 + ((program_.steps.size() + program_.stores.size() + 1) * (key_.program.rank + 1)));
  const auto add_all = [&](const auto& indices) {
    for (const std::int64_t index : indices) arguments.push_back(cell_of(index));
  };
  arguments.push_back(cell_of(threads));
  add_all(geometry);
  add_all(program_.extents);
  for (const Step& step : program_.steps) {
    if (step.input >= 0) {
      const Binding& input = program_.inputs[step.input];
      if (step.kind == Step::Kind::constant) arguments.push_back(input.constant);
      else
        arguments.push_back(step.kind == Step::Kind::load ? cell_of(input.data)
                                                          : cell_of(input.offset));
      if (step.has_strides()) add_all(input.strides);
    }
    if (step.kind == Step::Kind::reduce && key_.program.style == Style::streamed) {
      arguments.push_back(cell_of(scratch));
      if (scratch != nullptr) scratch += partial_bytes(step);
    }
  }
  for (const Binding& store : program_.stores) {
    arguments.push_back(cell_of(store.data));
    add_all(store.strides);
  }
  return made;
}

Schedule::Launch Schedule::first(std::byte* scratch) const {
  if (key_.program.style != Style::none) {
    return launch((results_ * chunks_) << lane_bits_, {results_, length_, chunks_, lane_bits_},
                  scratch);
  }
  const Dims& extents = program_.extents;
  const std::int64_t rows = key_.program.rank > 1 ? extents[key_.program.rank - 2] : 1;
  const std::int64_t tiles_down = ceil_div(rows, std::int64_t{1} << row_bits_);
  const std::int64_t tiles_across = ceil_div(extents.back(), key_.pack << pack_bits_);
  const std::int64_t tiles = product(extents) / rows / extents.back() * tiles_down * tiles_across;
  return launch(tiles << (row_bits_ + pack_bits_),
                {tiles_down, tiles_across, row_bits_, pack_bits_}, scratch);
}

Schedule::Launch Schedule::second(std::byte* scratch) const {
  const int lane_bits = lane_bits_for(chunks_, 4);
  return launch(results_ << lane_bits, {results_, length_, chunks_, lane_bits}, scratch);
}

std::string Schedule::describe() const {
  const std::string common =
      text("packs of ", key_.pack, ", ", key_.wide ? 64 : 32, "-bit indices");
  if (key_.program.style == Style::none) {
    return text("elementwise", row_bits_ > 0 ? " in square tiles, " : ", ", common);
  }
  return text("teams of ", 1 << lane_bits_, ", chunks ", chunks_, ", ", common);
}

}  // namespace ndfuse::devices::cuda
