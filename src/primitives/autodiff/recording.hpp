// How an op gets onto the tapes. Primitives, and functions that have a rule of their own, include
// this header.
#pragma once

#include "ndfuse/autodiff.hpp"
#include "primitives/autodiff/tape.hpp"

namespace ndfuse::autodiff {

using Arrays = std::vector<Array>;

/// One op, on its way to every open tape that traces one of its operands.
class Recording {
 public:
  /// An operand may be null, as a plain number is.
  explicit Recording(std::span<const Array* const> operands);
  explicit Recording(std::span<const Array> operands);

  /// Leaves out the tapes that `is_dropped` picks.
  void drop(const std::function<bool(const Tape&)>& is_dropped);
  /// The innermost tape, or null if there is none.
  std::shared_ptr<Tape> newest() const;

  /// Records an op that made `results`, each of which must be `fresh`.
  void finish(std::span<const Array> results, Rule rule);
  /// Records an op that wrote to its first operand.
  void finish_write(const Array& destination, Rule rule);

 private:
  void add_operand(const Array* x, std::size_t index, std::size_t count);

  std::vector<std::pair<std::shared_ptr<Tape>, Entry>> entries_;
};

/// `x`, or a copy unless it is the only handle of a storage and covers that.
Array fresh(Array x);

/// A mirror of `x`, which the tapes of `x` trace too, apart from those that `is_dropped` picks.
Array traced_mirror(const Array& x, const std::function<bool(const Tape&)>& is_dropped = {});

/// The results of `forward()`, which runs untraced, with the rule `make_rule(results)`.
Arrays with_joint_rule(std::span<const Array> operands, const std::function<Arrays()>& forward,
                       const std::function<Rule(const Arrays&)>& make_rule);

/// The same for one result. If no operand is traced, it only calls `forward`.
template <class Forward, class MakeRule>
Array with_rule(std::initializer_list<Array> operands, const Forward& forward,
                const MakeRule& make_rule) {
  if (!is_traced(operands)) return forward();
  return with_joint_rule(
      operands, [&] { return Arrays{forward()}; },
      [&](const Arrays& results) -> Rule { return make_rule(results[0]); })[0];
}

/// The results of `forward()`, with the gradient of `equivalent(operands)`. That runs only in the
/// backward pass, so nothing is kept until then but the operands.
Arrays with_gradient_of(const Arrays& operands, const std::function<Arrays()>& forward,
                        ArraysFunction equivalent);

/// The rule of an op that has no gradient. It throws if one reaches the op.
Rule missing_rule(std::string_view op);

/// One call of a function on a tape of its own.
class Linearization {
 public:
  /// Traces those `arguments` that are `wanted`, or all if that is empty.
  Linearization(const ArraysFunction& function, const Arrays& arguments,
                const std::vector<bool>& wanted = {});

  /// For each argument, its cotangent, unless that is zero. `cotangents` has one for each value, or
  /// none where that is zero.
  std::vector<std::optional<Array>> pull_back(std::span<const std::optional<Array>> cotangents,
                                              bool is_last) const;

  /// What the function returned.
  Arrays values;

 private:
  std::shared_ptr<Tape> tape_ = std::make_shared<Tape>();
  std::vector<Use> inputs_;
  std::vector<Use> outputs_;
};

/// A rule's work, if it has called its function again. `step` has an operand for each argument.
void pull_back_through(const ArraysFunction& function, const std::vector<Saved>& arguments,
                       Backward& step);

}  // namespace ndfuse::autodiff
