// Builds the instructions of a body, and unrolls them.
#include "devices/cpu/codegen/vector_code.hpp"

#include <algorithm>
#include <bit>

namespace ndfuse::devices::cpu {

int Chain::lane_bytes() const noexcept {
  const auto is_wide = [](const Step& step) { return itemsize(real_part(step.dtype)) == 8; };
  return std::ranges::any_of(program.values, is_wide) ? 8 : 4;
}

Id VectorCode::make(Opcode opcode, std::initializer_list<Id> args, int number, int width) {
  Instruction made = {opcode,
                      static_cast<std::uint8_t>(width != 0 ? width : width_of(*std::rbegin(args)))};
  std::ranges::copy(args, made.args.begin());
  made.number = number;
  if (args.size() != 0) made.operand_width = width_of(*std::rbegin(args));
  return add(made);
}

Id VectorCode::add(const Instruction& instruction) {
  const auto id = static_cast<Id>(instructions.size());
  if (instruction.is_leaf() || instruction.opcode == Opcode::permute) {
    for (const Id old : shared_) {
      if (instructions[old].number == instruction.number && instructions[old] == instruction)
        return old;
    }
    shared_.push_back(id);
  }
  instructions.push_back(instruction);
  return id;
}

int VectorCode::pooled(std::span<const std::uint32_t> words) {
  // Each is aligned to its size, so that no load crosses a cache line.
  std::size_t at = 0;
  while (at + words.size() <= pool_->size() &&
         !std::equal(words.begin(), words.end(), pool_->begin() + at))
    at += words.size();
  if (at + words.size() > pool_->size()) {
    at = round_up(std::ssize(*pool_), std::ssize(words));
    pool_->resize(at);
    pool_->insert(pool_->end(), words.begin(), words.end());
  }
  return static_cast<int>(4 * at);
}

Id VectorCode::pattern(std::uint64_t bits, int width) {
  const auto words = std::bit_cast<std::array<std::uint32_t, 2>>(bits);
  return make(Opcode::literal, {}, pooled(std::span(words).first(width / 4)), width);
}

Id VectorCode::constant(double number, int width) {
  return pattern(width == 4 ? std::bit_cast<std::uint32_t>(static_cast<float>(number))
                            : std::bit_cast<std::uint64_t>(number),
                 width);
}

Id VectorCode::table(std::span<const std::uint32_t> words, int width) {
  return make(Opcode::table, {}, pooled(words.first(lanes * lane_bytes / 4)), width);
}

Id VectorCode::shifted_table(std::span<const std::uint32_t> words) {
  return make(Opcode::shifted_table, {}, pooled(words.first(lanes * lane_bytes / 2)), lane_bytes);
}

Id VectorCode::repaired(Id value, Id rare, ops::Kernel kernel, Id a, Id b) {
  const Id made = make(Opcode::repair, {value, rare, a, b});
  instructions[made].kernel = kernel;
  return made;
}

Id VectorCode::resized(Id x, int width) {
  if (width_of(x) == width) return x;
  if (width == 8) return make(Opcode::sign_extend, {x}, 0, width);
  constexpr std::array<std::uint32_t, 16> low_words = {0, 2, 4, 6, 8, 10, 12, 14};
  return make(Opcode::permute, {table(low_words, 8), x}, 0, width);
}

Id VectorCode::permuted(Id x, std::span<const int> from) {
  const int words = width_of(x) / 4;
  std::array<std::uint32_t, 16> indices = {};
  bool moves = false;
  for (int word = 0; word < lanes * words; ++word) {
    indices[word] = (from[word / words] * words) + (word % words);
    moves = moves || from[word / words] != word / words;
  }
  return moves ? make(Opcode::permute, {table(indices, lane_bytes), x}) : x;
}

Id VectorCode::blended(Id a, Id b, unsigned chosen) {
  const int words = width_of(a) / 4;
  std::array<std::uint32_t, 16> mask = {};
  int bits = 0;
  for (int word = 0; word < lanes * words; ++word) {
    if ((chosen >> (word / words) & 1U) == 0) continue;
    mask[word] = ~0U;
    bits |= 1 << word;
  }
  // AVX-512 has no blend by an immediate.
  if (lanes * lane_bytes == 64) return select(table(mask, width_of(a)), b, a);
  return make(Opcode::blend, {a, b}, bits);
}

std::vector<bool> VectorCode::needed_by(std::span<const Id> kept) const {
  std::vector<bool> needed(instructions.size());
  for (const Id value : kept) needed[value] = true;
  for (std::size_t id = instructions.size(); id-- > 0;) {
    needed[id] = needed[id] || instructions[id].has_effect();
    for (const Id arg : instructions[id].args) {
      if (needed[id] && arg >= 0) needed[arg] = true;
    }
  }
  return needed;
}

int VectorCode::pressure(std::span<const Id> kept) const {
  std::vector<bool> is_live(instructions.size());
  int live = 0;
  int most = 1;
  const auto use = [&](Id value) {
    if (value < 0 || is_live[value]) return;
    is_live[value] = true;
    live += instructions[value].is_leaf() ? 0 : 1;
  };
  for (const Id value : kept) use(value);
  for (std::size_t id = instructions.size(); id-- > 0;) {
    if (instructions[id].is_leaf() || (!is_live[id] && !instructions[id].has_effect())) continue;
    most = std::max(most, live);
    live -= is_live[id] ? 1 : 0;
    for (const Id arg : instructions[id].args) use(arg);
  }
  return most;
}

int VectorCode::depth() const {
  std::vector<int> depths(instructions.size());
  for (std::size_t id = 0; id < instructions.size(); ++id) {
    for (const Id arg : instructions[id].args) {
      if (arg >= 0) depths[id] = std::max(depths[id], depths[arg] + 1);
    }
  }
  return std::ranges::max(depths);
}

// The copies of an instruction follow each other, so that each hides the others' latency.
std::vector<Id> VectorCode::unroll(const Chain& chain, int copies, std::span<const Id> kept,
                                   int skipped) {
  const std::vector<bool> needed = needed_by(kept);
  const std::vector<Instruction> body = std::exchange(instructions, {});
  shared_.clear();
  instructions.reserve((body.size() * copies) + 32);
  // The first copy of each value, and whether there are others.
  std::vector<std::pair<Id, bool>> moved(body.size());
  const auto copy_of = [&](Id value, int copy) {
    return value < 0 ? value : moved[value].first + (moved[value].second ? copy : 0);
  };
  for (std::size_t id = 0; id < body.size(); ++id) {
    if (!needed[id]) continue;
    const Instruction& original = body[id];
    const bool walks = original.opcode == Opcode::load || original.opcode == Opcode::store;
    const bool is_carry = chain.strip_vectors != 0 && (original.opcode == Opcode::variable ||
                                                       original.opcode == Opcode::assign);
    const bool varies = walks || is_carry || std::ranges::any_of(original.args, [&](Id arg) {
                          return arg >= 0 && moved[arg].second;
                        });
    moved[id] = {static_cast<Id>(instructions.size()), varies};
    for (int copy = 0; copy < (varies ? copies : 1); ++copy) {
      Instruction& made = instructions.emplace_back(original);
      for (Id& arg : made.args) arg = copy_of(arg, copy);
      if (is_carry) made.number += copy * static_cast<int>(chain.carries.size());
      if (walks)
        made.number +=
            static_cast<int>((skipped + copy) * lanes * chain.ports[made.place.port].pitch());
    }
  }
  std::vector<Id> copied;
  for (const Id value : kept) {
    for (int copy = 0; copy < copies; ++copy) copied.push_back(copy_of(value, copy));
  }
  return copied;
}

}  // namespace ndfuse::devices::cpu
