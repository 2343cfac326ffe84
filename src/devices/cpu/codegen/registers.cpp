// Belady's rule, which is the best there is for straight-line code.
#include "devices/cpu/codegen/registers.hpp"

#include <algorithm>
#include <limits>

namespace ndfuse::devices::cpu {
namespace {

constexpr int never = std::numeric_limits<int>::max();

class Allocator {
 public:
  Allocator(const VectorCode& code, const LoopBodies& bodies, int registers)
      : code_(code.instructions),
        values_(code_.size()),
        later_uses_(code_.size()),
        first_(bodies.variables + static_cast<int>(bodies.pinned.size())),
        end_(registers) {
    holders_.fill(-1);
    for (Id id = static_cast<Id>(code_.size()) - 1; id >= 0; --id) {
      const Instruction& instruction = code_[id];
      for (int i = 3; i >= 0; --i) {
        if (instruction.args[i] >= 0)
          later_uses_[id][i] = std::exchange(values_[instruction.args[i]].next_use, id);
      }
      if (instruction.opcode == Opcode::variable) values_[id].in = instruction.number;
      if (!instruction.is_leaf()) continue;
      const auto pin = std::ranges::find(bodies.pinned, instruction);
      if (pin != bodies.pinned.end())
        values_[id].in = bodies.variables + static_cast<int>(pin - bodies.pinned.begin());
    }
  }

  std::vector<Allocated> run() {
    out_.reserve(2 * code_.size());
    for (Id id = 0; id < std::ssize(code_); ++id) {
      if (code_[id].is_leaf()) continue;
      Allocated made = {code_[id]};
      // Its operands are needed soonest of all, so none of them gives up its register for another.
      for (Id& arg : made.args) {
        if (arg >= 0) arg = fetched(arg);
      }
      for (int i = 0; i < 4 && made.args[i] >= 0; ++i)
        values_[code_[id].args[i]].next_use = later_uses_[id][i];
      int preferred = -1;
      for (int i = 0; i < 4 && made.args[i] >= 0; ++i) {
        if (release_if_done(code_[id].args[i]) && preferred < 0) preferred = made.args[i];
      }
      if (!made.has_effect()) made.to = occupy(id, preferred);
      out_.push_back(made);
      release_if_done(id);
    }
    return std::move(out_);
  }

 private:
  struct Value {
    /// Its register and its place among the spilled, or -1.
    int in = -1;
    int spilled = -1;
    int next_use = never;
  };

  int fetched(Id id) {
    Value& value = values_[id];
    if (value.in >= 0) return value.in;
    const Instruction reload = {
        .opcode = Opcode::reload, .width = code_[id].width, .number = value.spilled};
    const int to = occupy(id, -1);
    out_.push_back({code_[id].is_leaf() ? code_[id] : reload, to});
    return to;
  }

  /// Returns whether that freed a register.
  bool release_if_done(Id id) {
    Value& value = values_[id];
    if (value.next_use != never) return false;
    if (value.spilled >= 0) vacant_places_.push_back(std::exchange(value.spilled, -1));
    if (value.in < first_) return false;
    holders_[std::exchange(value.in, -1)] = -1;
    return true;
  }

  int occupy(Id id, int preferred) {
    const auto need = [&](Id holder) { return holder < 0 ? never : values_[holder].next_use; };
    Id* const holder = preferred >= 0
                           ? &holders_[preferred]
                           : std::ranges::max_element(&holders_[first_], &holders_[end_], {}, need);
    if (*holder >= 0) evict(*holder);
    *holder = id;
    return values_[id].in = static_cast<int>(holder - holders_.data());
  }

  void evict(Id id) {
    Value& value = values_[id];
    const int from = std::exchange(value.in, -1);
    if (code_[id].is_leaf() || value.spilled >= 0) return;
    if (vacant_places_.empty()) vacant_places_.push_back(places_++);
    value.spilled = vacant_places_.back();
    vacant_places_.pop_back();
    out_.push_back({{.opcode = Opcode::spill,
                     .width = code_[id].width,
                     .args = {from, -1, -1, -1},
                     .number = value.spilled}});
  }

  const std::vector<Instruction>& code_;
  std::vector<Value> values_;
  /// For each operand of each instruction, where that value is used next.
  std::vector<std::array<int, 4>> later_uses_;
  /// The registers that are neither variables nor pinned, and the value that each holds, or -1.
  int first_;
  int end_;
  std::array<Id, 32> holders_ = {};
  int places_ = 0;
  std::vector<int> vacant_places_;
  std::vector<Allocated> out_;
};

}  // namespace

std::vector<Allocated> allocate_registers(const VectorCode& code, const LoopBodies& bodies,
                                          int registers) {
  return Allocator(code, bodies, registers).run();
}

}  // namespace ndfuse::devices::cpu
