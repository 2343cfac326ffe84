// A *tape* lists the ops on traced arrays, each with its *rule*, which turns the cotangents of the
// op's results into those of its operands. The backward pass runs the rules from last to first.
// A storage is one variable however often it is written: the rule of a write hands the cotangent of
// the written elements to the value, and leaves zeros for what they held before.
#pragma once

#include <deque>
#include <functional>
#include <mutex>

#include "core/reservation.hpp"
#include "primitives/autodiff/cotangent.hpp"
#include "primitives/autodiff/history.hpp"

namespace ndfuse::autodiff {

class Backward;
using Rule = std::function<void(Backward& step)>;

/// A view of a variable.
struct Use {
  /// Negative for an array that the tape does not trace.
  int variable = -1;
  Layout layout = {};
};

struct Entry {
  std::vector<Use> operands;
  /// Each covers a new storage. A write has none, and its first operand is its destination.
  std::vector<Use> results;
  std::shared_ptr<const Rule> rule;
};

/// The cotangents of one backward pass, by variable.
class Cotangents {
 public:
  explicit Cotangents(const std::vector<Variable>& variables)
      : variables_(variables), each_(variables.size()) {}

  bool has(const Use& use) const noexcept {
    return use.variable >= 0 && each_[use.variable] && !each_[use.variable]->is_zero();
  }
  Cotangent& operator[](const Use& use);
  /// Adds `term` for a view that was broadcast to its shape, or cast to its dtype.
  void add(const Use& use, Array term);
  /// The cotangent of a view that covers its variable, which is then forgotten.
  Array take(const Use& use);

 private:
  const std::vector<Variable>& variables_;
  std::vector<std::unique_ptr<Cotangent>> each_;
};

/// What a rule sees of its op.
class Backward {
 public:
  Backward(const Entry& entry, Cotangents& all);

  /// Whether the function depends on that result.
  bool has(std::size_t result) const { return given_[result].has_value(); }
  /// The cotangent of an inexact result, which is zeros if there is none. It must not be written.
  Array cotangent(std::size_t result = 0) const;

  bool wants(std::size_t operand) const { return entry_.operands[operand].variable >= 0; }
  const Layout& layout(std::size_t operand) const { return entry_.operands[operand].layout; }
  /// Adds `term` to the operand's cotangent, if that is wanted. Broadcasts and casts are undone.
  void give(std::size_t operand, Array term) {
    if (wants(operand)) all_.add(entry_.operands[operand], std::move(term));
  }
  /// The cotangent of the operand's whole storage.
  Cotangent& of_storage(std::size_t operand) { return all_[entry_.operands[operand]]; }

 private:
  const Entry& entry_;
  Cotangents& all_;
  std::vector<std::optional<Array>> given_;
};

/// Any thread may record on an open tape.
class Tape : Noncopyable {
 public:
  Tape() = default;
  /// A tape that records nothing. It marks the arrays inside a `checkpoint`, which may not be used
  /// after it for as long as `outer` is open.
  explicit Tape(const std::shared_ptr<Tape>& outer) : outer_(outer), discards_(true) {}

  bool is_open() const noexcept;
  void close() noexcept;
  /// A tape that was opened inside another has the greater one.
  std::int64_t serial() const noexcept { return serial_; }

  /// Charges the budget for one more entry.
  void make_room();
  int add_variable(const Array& x);
  void append(Entry entry);

  // These are for a closed tape.

  const std::vector<Variable>& variables() const noexcept { return variables_; }
  /// Runs the rules. If it `is_last`, each saved array is let go as soon as it has been used.
  void run_backward(Cotangents& cotangents, bool is_last);

  /// Keeps `inner` alive for as long as this tape.
  void hold(std::shared_ptr<Tape> inner);

 private:
  static inline constinit std::atomic<std::int64_t> tapes_made = 0;

  const std::int64_t serial_ = ++tapes_made;
  const std::weak_ptr<Tape> outer_;
  const bool discards_ = false;
  std::atomic<bool> is_closed_ = false;
  std::mutex mutex_;
  std::vector<Variable> variables_;
  std::deque<Entry> entries_;
  std::vector<std::shared_ptr<Tape>> held_;
  Reservation bookkeeping_;
};

}  // namespace ndfuse::autodiff
