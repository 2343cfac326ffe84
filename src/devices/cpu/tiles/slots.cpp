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
    for (std::size_t at = call.code_begin; at < call.code_end; ++at) {
      const auto [opcode, operand] = loop.code[at];
      if (writes_operand(opcode)) write(operand);
      if (reads_operand(opcode)) read(operand);
    }
    if (call.kind == Call::Kind::machine || call.kind == Call::Kind::aim) continue;
    // Only a kernel may write over an input, so any other call takes its output's slot first.
    if (call.kind != Call::Kind::kernel && call.out >= 0) write(call.out);
    for (const int arg : call.args) {
      if (arg >= 0) read(arg);
    }
    if (call.kind == Call::Kind::kernel) write(call.out);
  }
  for (const TileLoop::Stream& stream : loop.streams) read(stream.arg);
}

/// Marks the values that a chain of the register machine stores, and that only that chain reads.
/// `reads` has each value's count of reads in the whole loop.
void find_locals(TileLoop& loop, const std::vector<int>& reads) {
  for (const Call& call : loop.calls) {
    const auto chain =
        std::span(loop.code).subspan(call.code_begin, call.code_end - call.code_begin);
    for (const TileLoop::Operation& spill : chain) {
      const auto reads_it = [&](const TileLoop::Operation& operation) {
        return reads_operand(operation.opcode) && operation.value == spill.value;
      };
      if (spill.opcode != Opcode::store ||
          std::ranges::count_if(chain, reads_it) != reads[spill.value])
        continue;
      TileLoop::Value& value = loop.values[spill.value];
      value.local = value.in_place = true;
    }
  }
}

}  // namespace

void assign_slots(TileLoop& loop) {
  std::vector<int> reads(loop.values.size());
  for_each_access(loop, [&](int index) { ++reads[index]; }, [](int /*index*/) {});
  find_locals(loop, reads);
  std::vector<int> vacant;
  const auto vacate = [&](int index) {
    const TileLoop::Value& value = loop.values[index];
    if (--reads[index] == 0 && value.slot >= 0 && !value.keeps_slot) vacant.push_back(value.slot);
  };
  const auto occupy = [&](int index) {
    TileLoop::Value& value = loop.values[index];
    const auto found = std::find_if(vacant.rbegin(), vacant.rend(), [&](int slot) {
      return loop.slots[slot].item == value.item && loop.slots[slot].space == value.space &&
             loop.slots[slot].local == value.local;
    });
    if (value.keeps_slot || found == vacant.rend()) {
      value.slot = static_cast<int>(loop.slots.size());
      loop.slots.push_back(
          {.item = value.item, .space = value.space, .touched = false, .local = value.local});
    } else {
      value.slot = *found;
      vacant.erase(std::next(found).base());
    }
    if (!value.in_place) loop.slots[value.slot].touched = true;
  };
  for_each_access(loop, vacate, occupy);
}

}  // namespace ndfuse::devices::cpu
