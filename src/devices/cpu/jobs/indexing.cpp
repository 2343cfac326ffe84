#include <cstring>
#include <numeric>

#include "devices/cpu/jobs/team.hpp"
#include "elementwise/scalar/ordering.hpp"

namespace ndfuse::devices::cpu {
namespace {

template <std::int64_t item, bool gathers>
void move_runs(const Job& job, std::int64_t begin, std::int64_t end) {
  const auto* offsets = job.second.as<const std::int64_t>();
  std::byte* const out = job.out.data;
  const std::byte* const in = job.first.data;
  const auto move = [&](auto bytes) {
    for (std::int64_t i = begin; i < end; ++i) {
      std::memcpy(out + (gathers ? i * bytes : offsets[i] * item),
                  in + (gathers ? offsets[i] * item : i * bytes), bytes);
    }
  };
  if (job.inner == 1) move(std::integral_constant<std::int64_t, item>());
  else move(job.inner * item);
}

/// Each block's count says where its elements go, so blocks are independent.
template <std::int64_t item>
void compress(const Job& job, const Team& team) {
  constexpr std::int64_t block = 65536;
  const auto* mask = job.second.as<const std::uint8_t>();
  const std::int64_t blocks = ceil_div(job.length, block);
  const Buffer scratch(team.execution.payer, (blocks + 1) * itemsize(int64));
  auto* const starts = reinterpret_cast<std::int64_t*>(scratch.data());
  starts[0] = 0;
  team.share(job.length, block, [&](std::int64_t begin, std::int64_t end) {
    starts[(begin / block) + 1] = std::accumulate(mask + begin, mask + end, 0);
  });
  std::partial_sum(starts, starts + blocks + 1, starts);
  team.share(job.length, block,
             [mask, starts, out = job.out.data, in = job.first.data](std::int64_t i,
                                                                     std::int64_t /*end*/) {
               // To write each element, and step only past the chosen, takes no branch.
               const std::int64_t last = starts[(i / block) + 1];
               for (std::int64_t taken = starts[i / block]; taken < last; taken += mask[i++]) {
                 if (item == sizeof i && in == nullptr)
                   std::memcpy(out + (taken * item), &i, sizeof i);
                 else std::memcpy(out + (taken * item), in + (i * item), item);
               }
             });
}

template <class T>
void scatter_add(const Job& job) {
  const T* in = job.first.as<const T>();
  for (std::int64_t i = 0; i < job.outer; ++i) {
    T* const out = job.out.as<T>() + job.second.as<const std::int64_t>()[i];
    for (std::int64_t j = 0; j < job.inner; ++j) out[j] = ops::scalar::add_rounded(out[j], *in++);
  }
}

}  // namespace

void run_indexing(const Job& job, const Team& team) {
  if (job.kind == Job::Kind::scatter_add) {
    return for_each_dtype([&](auto tag) {
      if (job.dtype == tag) scatter_add<Native<decltype(tag)::value>>(job);
    });
  }
  for_each_value<int, 5>([&](auto tag) {
    constexpr std::int64_t item = std::int64_t{1} << decltype(tag)::value;
    if (item != itemsize(job.dtype)) return;
    if (job.kind == Job::Kind::compress) return compress<item>(job, team);
    if (job.kind == Job::Kind::scatter) return move_runs<item, false>(job, 0, job.outer);
    team.share(job.outer, Team::turn_for(job.inner), [&](std::int64_t begin, std::int64_t end) {
      move_runs<item, true>(job, begin, end);
    });
  });
}

}  // namespace ndfuse::devices::cpu
