// Goes through a loop's calls in order, and frees each value's slot for reuse after its last read.
#include "devices/cpu/tiles/slots.hpp"

#include <algorithm>

namespace ndfuse::devices::cpu {
namespace {

using Call = TileLoop::Call;

/// Calls `read` and `write` with values in the order in which the loop touches them.
template <class Read, class Write>
void for_each_access(const TileLoop& loop, Read read, Write write) {
  for (const Call& call : loop.calls) {
    if (call.kind == Call::Kind::generated) {
      const TileLoop::Generated& generated = loop.generated[call.index];
      const auto inputs = static_cast<std::size_t>(generated.chain.input_count());
      std::ranges::for_each(std::span(generated.values).subspan(inputs), write);
      std::ranges::for_each(std::span(generated.values).first(inputs), read);
    }
    if (call.kind == Call::Kind::aim) continue;
    // Only a kernel may write over an input, so any other call takes its output's slot first.
    if (call.kind != Call::Kind::kernel && call.out >= 0) write(call.out);
    for (const int arg : call.args) {
      if (arg >= 0) read(arg);
    }
    if (call.kind == Call::Kind::kernel) write(call.out);
  }
  for (const TileLoop::Stream& stream : loop.streams) read(stream.arg);
}

}  // namespace

void assign_slots(TileLoop& loop) {
  std::vector<int> reads(loop.values.size());
  for_each_access(loop, [&](int index) { ++reads[index]; }, [](int /*index*/) {});
  std::vector<int> vacant;
  const auto vacate = [&](int index) {
    const TileLoop::Value& value = loop.values[index];
    if (--reads[index] == 0 && value.slot >= 0 && !value.keeps_slot) vacant.push_back(value.slot);
  };
  const auto occupy = [&](int index) {
    TileLoop::Value& value = loop.values[index];
    const std::int64_t item = value.is_interleaved ? value.item : std::abs(value.pitch());
    const bool is_narrow = value.always_in_place || value.uniform;
    const auto found = std::find_if(vacant.rbegin(), vacant.rend(), [&](int slot) {
      return loop.slots[slot].item == item && loop.slots[slot].space == value.space &&
             loop.slots[slot].is_narrow == is_narrow;
    });
    if (value.keeps_slot || found == vacant.rend()) {
      value.slot = static_cast<int>(loop.slots.size());
      loop.slots.push_back(
          {.item = item, .space = value.space, .touched = false, .is_narrow = is_narrow});
    } else {
      value.slot = *found;
      vacant.erase(std::next(found).base());
    }
    if (!value.in_place && !value.has_one_row) loop.slots[value.slot].touched = true;
  };
  for_each_access(loop, vacate, occupy);
}

}  // namespace ndfuse::devices::cpu
