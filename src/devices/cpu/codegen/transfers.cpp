// Elements that are not adjacent are moved as whole vectors, and rearranged in registers. No load
// goes beyond the first and the last element that belong to the port.
#include "devices/cpu/codegen/transfers.hpp"

#include <algorithm>

namespace ndfuse::devices::cpu {
namespace {

/// A move of real numbers to or from a port, `offset` of them from its current element.
Instruction access(Opcode opcode, const Chain& chain, Place place, int offset) {
  const DType dtype = real_part(chain.ports[place.port].dtype);
  return {.opcode = opcode,
          .width = static_cast<std::uint8_t>(width_of(dtype)),
          .dtype = dtype == bfloat16 ? uint16 : (dtype == bool_ ? uint8 : dtype),
          .place = place,
          .number = offset * static_cast<int>(itemsize(dtype))};
}

/// Where a vector's real numbers are: lane `i` is at `first + i * step`. Any from `low` to `high`
/// may be read.
struct Spacing {
  int first;
  int step;
  int low;
  int high;
};

/// Loads pieces in which the wanted numbers fall on different lanes, blends those, and sorts the
/// blend with one permutation. If no piece fits the blend so far, another blend is begun.
Id load_spaced(VectorCode& code, const Chain& chain, Place place, Spacing spacing) {
  const int lanes = code.lanes;
  std::array<int, 16> from = {};
  Id sorted = -1;
  for (int lane = 0; lane < lanes;) {
    const int first_lane = lane;
    unsigned taken = 0;
    // The positions of the lanes that a piece at `start` would add.
    const auto gain = [&](int start) {
      unsigned positions = 0;
      if (start < spacing.low || start + lanes - 1 > spacing.high) return positions;
      for (int next = lane; next < lanes; ++next) {
        const int at = spacing.first + (next * spacing.step) - start;
        if (at < 0 || at >= lanes || (taken >> at & 1U) != 0) break;
        positions |= 1U << at;
      }
      return positions;
    };
    Id blend = -1;
    while (lane < lanes) {
      const int wanted = spacing.first + (lane * spacing.step);
      // The rows and parts of a port can share the pieces that start at multiples of a vector.
      int start = wanted & -lanes;
      if (gain(start) == 0) {
        for (int other = wanted; other > wanted - lanes; --other) {
          if (std::popcount(gain(other)) > std::popcount(gain(start))) start = other;
        }
      }
      const unsigned positions = gain(start);
      if (positions == 0) break;
      const Id piece = code.add(access(Opcode::load, chain, place, start));
      blend = blend < 0 ? piece : code.blended(blend, piece, positions);
      taken |= positions;
      for (int count = std::popcount(positions); count > 0; --count, ++lane) {
        from[lane] = spacing.first + (lane * spacing.step) - start;
      }
    }
    blend = code.permuted(blend, from);
    sorted = sorted < 0 ? blend : code.blended(sorted, blend, ~0U << first_lane);
  }
  return sorted;
}

/// The vector `piece` of the run in which `parts` alternate.
Id interleaved(VectorCode& code, std::span<const Id> parts, int piece) {
  const int lanes = code.lanes;
  const auto count = static_cast<int>(parts.size());
  Id blend = -1;
  for (int part = 0; part < count; ++part) {
    std::array<int, 16> from = {};
    unsigned positions = 0;
    for (int lane = 0; lane < lanes; ++lane) {
      const int at = (lane * count) + part;
      // With an odd count, a part's lanes all go to different positions, so one permutation of it
      // serves every piece.
      if (at / lanes == piece || count % 2 == 1) from[at % lanes] = lane;
      if (at / lanes == piece) positions |= 1U << (at % lanes);
    }
    if (positions == 0) continue;
    const Id moved = code.permuted(parts[part], from);
    blend = blend < 0 ? moved : code.blended(blend, moved, positions);
  }
  return blend;
}

/// A value of `dtype` as the low bytes of each lane, with zeros above them.
Id in_memory_form(VectorCode& code, DType dtype, Id x) {
  if (dtype == bool_) return code.make(Opcode::shift_right, {code.resized(x, 4)}, 31);
  if (dtype == bfloat16) return code.make(Opcode::shift_right, {x}, 16);
  if (dtype == int8 || dtype == int16)
    return code.make(Opcode::bit_and, {x, code.pattern(dtype == int8 ? 0xff : 0xffff, 4)});
  // The store rounds by itself.
  return dtype == float16 && code.instructions[x].opcode == Opcode::round_to_float16
             ? code.instructions[x].args[0]
             : x;
}

}  // namespace

Elements load_port(VectorCode& code, const Chain& chain, int index, int row) {
  const Port& port = chain.ports[index];
  const int parts = is_complex(port.dtype) ? 2 : 1;
  const Place place = {static_cast<std::int16_t>(index),
                       static_cast<std::int16_t>(port.is_interleaved ? 0 : row)};
  const auto load_part = [&](int part) {
    if (port.step == 0)
      return code.add(
          access(port.is_scalar ? Opcode::frame_scalar : Opcode::broadcast, chain, place, part));
    const int step = port.step * parts;
    const int last = (code.lanes - 1) * step;
    const int column = port.is_interleaved ? step : parts;
    return load_spaced(code, chain, place,
                       {.first = (port.is_interleaved ? row * parts : 0) + part,
                        .step = step,
                        .low = std::min(last, 0),
                        .high = std::max(last, 0) + column - 1});
  };
  const Id x = load_part(0);
  if (port.dtype == bool_) return {code.make(Opcode::greater_int, {x, code.pattern(0, 4)})};
  if (port.dtype == bfloat16) return {code.make(Opcode::shift_left, {x}, 16)};
  return {x, parts == 2 ? load_part(1) : -1};
}

void store_port(VectorCode& code, const Chain& chain, int index, std::span<const Elements> rows,
                bool is_aligned) {
  const Port& port = chain.ports[index];
  std::vector<Id> parts;
  for (std::size_t row = 0; row < rows.size(); ++row) {
    parts.push_back(in_memory_form(code, port.dtype, rows[row].re));
    if (is_complex(port.dtype)) parts.push_back(rows[row].im);
    if (port.is_interleaved && row + 1 < rows.size()) continue;
    const Place place = {static_cast<std::int16_t>(index),
                         static_cast<std::int16_t>(port.is_interleaved ? 0 : row)};
    for (int piece = 0; piece < std::ssize(parts); ++piece) {
      Instruction store = access(Opcode::store, chain, place, piece * code.lanes);
      store.args[0] = interleaved(code, parts, piece);
      store.bypasses_cache = port.bypasses_cache && is_aligned;
      code.add(store);
    }
    parts.clear();
  }
}

}  // namespace ndfuse::devices::cpu
