// The gather, scatter and masked-select jobs, which move elements by offsets or by a mask.
#include <bit>
#include <cstring>
#include <numeric>

#include "devices/cpu/jobs/jobs.hpp"
#include "elementwise/scalar/ordering.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// Calls `visit(size)`, with the item size of `dtype` as a constant that the compiler knows.
template <class Visit>
void with_item_size(DType dtype, const Visit& visit) {
  for_each_value<int, 5>([&](auto tag) {
    constexpr std::int64_t item = std::int64_t{1} << decltype(tag)::value;
    if (item == itemsize(dtype)) visit(std::integral_constant<std::int64_t, item>());
  });
}

/// Copies the runs from `begin` up to `end`. The offsets apply to `in` if it `gathers`, and
/// otherwise to `out`.
template <bool gathers, class Typed>
void move_runs(const Typed& job, const std::byte* in, std::int64_t begin, std::int64_t end) {
  const auto* offsets = job.offsets.template as<const std::int64_t>();
  std::byte* const out = job.out.data;
  with_item_size(job.dtype, [&](auto item) {
    const auto move = [=](auto bytes) {
      for (std::int64_t i = begin; i < end; ++i) {
        std::memcpy(out + (gathers ? i * bytes : offsets[i] * item),
                    in + (gathers ? offsets[i] * item : i * bytes), bytes);
      }
    };
    if (job.run == 1) move(item);
    else move(job.run * item);
  });
}

/// Copies runs of compressed elements in the order of their offsets, so as to decode no block
/// twice.
void gather_decoding(const GatherJob& job, const Team& team) {
  const std::int64_t item = itemsize(job.dtype);
  const auto decoder = job.blocks->decoder();
  const Buffer block(team.execution.payer, job.blocks->block_bytes());
  CompressedBlocks::Extent held;
  for (const std::int64_t i : std::span(job.order.as<std::int64_t>(), job.count)) {
    std::byte* to = job.out.data + (i * job.run * item);
    const std::int64_t begin =
        (job.source.data - CompressedBlocks::origin()) + (job.offsets.as<std::int64_t>()[i] * item);
    for (std::int64_t at = begin, end = begin + (job.run * item); at < end; at = held.end) {
      if (at < held.begin || at >= held.end) {
        team.throw_if_interrupted();
        held = job.blocks->holding(at);
        if (!decoder->decode(held.index, block.data())) throw std::bad_alloc();
      }
      to = std::copy_n(block.data() + (at - held.begin), std::min(end, held.end) - at, to);
    }
  }
}

/// A bit for each of the 64 bools at `mask`.
std::uint64_t bits_of(const std::uint8_t* mask) {
  std::uint64_t bits = 0;
  for (std::size_t word = 0; word < 8; ++word) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, mask + (8 * word), 8);
    bits |= (eight * 0x0102'0408'1020'4080) >> 56U << (8 * word);
  }
  return bits;
}

std::int64_t count_true(const std::uint8_t* mask, std::int64_t length) {
  // Sums that fit a byte fill the vectors.
  constexpr std::int64_t run = 240;
  std::int64_t count = 0;
  for (std::int64_t first = 0; first < length; first += run) {
    std::uint8_t part = 0;
    for (std::int64_t i = first; i < std::min(first + run, length); ++i) part += mask[i];
    count += part;
  }
  return count;
}

/// Fills the places from `taken` up to `last` with what the mask chooses from `i` up to `end`.
template <std::int64_t item>
void select_block(const MaskedSelectJob& job, std::int64_t i, std::int64_t end, std::int64_t taken,
                  std::int64_t last) {
  const auto* const mask = job.mask.as<const std::uint8_t>();
  const std::byte* const in = job.values.data;
  std::byte* const out = job.out.data;
  const auto put = [=](std::int64_t place, std::int64_t position) {
    if (item == sizeof position && in == nullptr)
      std::memcpy(out + (place * item), &position, sizeof position);
    else std::memcpy(out + (place * item), in + (position * item), item);
  };
  // Going by set bits costs nothing for what is not chosen.
  for (; i + 64 <= end && taken < last; i += 64) {
    std::uint64_t bits = bits_of(mask + i);
    if (bits == ~std::uint64_t{0} && taken + 64 <= last) {
      for (std::int64_t j = 0; j < 64; ++j) put(taken + j, i + j);
      taken += 64;
      continue;
    }
    for (; bits != 0 && taken < last; bits &= bits - 1) put(taken++, i + std::countr_zero(bits));
  }
  for (; i < end && taken < last; taken += mask[i++]) put(taken, i);
}

/// The chosen elements in each block of the mask are first counted. The
/// counts say where each block's elements go, so both sweeps run in parallel.
template <std::int64_t item>
void select(const MaskedSelectJob& job, const Team& team) {
  constexpr std::int64_t block = 32768;
  if (job.length <= block) return select_block<item>(job, 0, job.length, 0, job.out.bytes / item);
  const std::int64_t blocks = ceil_div(job.length, block);
  const Buffer scratch(team.execution.payer, (blocks + 1) * itemsize(int64));
  auto* const starts = reinterpret_cast<std::int64_t*>(scratch.data());
  starts[0] = 0;
  team.share(job.length, block, [&](std::int64_t begin, std::int64_t end) {
    starts[(begin / block) + 1] =
        count_true(job.mask.as<const std::uint8_t>() + begin, end - begin);
  });
  std::partial_sum(starts, starts + blocks + 1, starts);
  team.share(job.length, block, [&](std::int64_t begin, std::int64_t end) {
    select_block<item>(job, begin, end, starts[begin / block], starts[(begin / block) + 1]);
  });
}

template <class T>
void scatter_add(const ScatterJob& job) {
  const T* in = job.values.as<const T>();
  for (std::int64_t i = 0; i < job.count; ++i) {
    T* const out = job.out.as<T>() + job.offsets.as<const std::int64_t>()[i];
    for (std::int64_t j = 0; j < job.run; ++j) out[j] = ops::scalar::add_rounded(out[j], *in++);
  }
}

}  // namespace

void run_job(const GatherJob& job, const Execution& execution) {
  const Team team(execution, Workload{job.count * job.run, cheap_work});
  if (job.blocks != nullptr) return gather_decoding(job, team);
  team.share(job.count, Team::turn_for(job.run), [&](std::int64_t begin, std::int64_t end) {
    move_runs<true>(job, job.source.data, begin, end);
  });
}

// The order of the writes matters, so one thread makes them all.
void run_job(const ScatterJob& job, const Execution& execution) {
  const Team alone(execution, 1);
  if (!job.adds) return move_runs<false>(job, job.values.data, 0, job.count);
  for_each_dtype([&](auto tag) {
    if (job.dtype == tag) scatter_add<Native<decltype(tag)::value>>(job);
  });
}

void run_job(const MaskedSelectJob& job, const Execution& execution) {
  const Team team(execution, Workload{job.length, cheap_work});
  with_item_size(job.dtype, [&](auto item) { select<item>(job, team); });
}

}  // namespace ndfuse::devices::cpu
