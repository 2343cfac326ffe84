// Makes entries from arrays, and runs functions on tapes of their own.
#include "primitives/autodiff/recording.hpp"

#include "core/taking_gradient.hpp"
#include "ndfuse/error.hpp"
#include "primitives/elementwise.hpp"

namespace ndfuse::autodiff {
namespace {

Use new_variable(const std::shared_ptr<Tape>& tape, const Array& x) {
  const int variable = tape->add_variable(x);
  add_link(x, {tape, variable});
  return {variable, layout_of(x)};
}

}  // namespace

Recording::Recording(std::span<const Array* const> operands) {
  for (std::size_t i = 0; i < operands.size(); ++i) add_operand(operands[i], i, operands.size());
}

Recording::Recording(std::span<const Array> operands) {
  for (std::size_t i = 0; i < operands.size(); ++i) add_operand(&operands[i], i, operands.size());
}

void Recording::add_operand(const Array* x, std::size_t index, std::size_t count) {
  if (x == nullptr) return;
  for (const Link& link : links_of(*x)) {
    auto found = std::ranges::find(entries_, link.tape, [](auto& entry) { return entry.first; });
    if (found == entries_.end()) {
      link.tape->make_room();
      found = entries_.insert(found, {link.tape, {std::vector<Use>(count), {}, {}}});
    }
    found->second.operands[index] = {link.variable, layout_of(*x)};
  }
}

void Recording::drop(const std::function<bool(const Tape&)>& is_dropped) {
  std::erase_if(entries_, [&](const auto& entry) { return is_dropped(*entry.first); });
}

std::shared_ptr<Tape> Recording::newest() const {
  const auto found =
      std::ranges::max_element(entries_, {}, [](auto& entry) { return entry.first->serial(); });
  return found != entries_.end() ? found->first : nullptr;
}

void Recording::finish(std::span<const Array> results, Rule rule) {
  const auto shared = std::make_shared<const Rule>(std::move(rule));
  for (auto& [tape, entry] : entries_) {
    for (const Array& x : results)
      entry.results.push_back(is_inexact(x.dtype()) ? new_variable(tape, x) : Use());
    entry.rule = shared;
    if (!results.empty()) tape->append(std::move(entry));
  }
}

void Recording::finish_write(const Array& destination, Rule rule) {
  const auto shared = std::make_shared<const Rule>(std::move(rule));
  for (auto& [tape, entry] : entries_) {
    if (entry.operands[0].variable < 0) entry.operands[0] = new_variable(tape, destination);
    entry.rule = shared;
    tape->append(std::move(entry));
  }
}

Array fresh(Array x) {
  const graph::Storage& storage = storage_of(x);
  if (detail::ArrayAccess::is_only_copy(x) && storage.handles == 1 && !storage.is_exposed() &&
      !x.is_read_only() && x.size() == storage.size && covers(x.shape(), x.strides(), storage.size))
    return x;
  return cast_copy(x, x.dtype());
}

Array traced_mirror(const Array& x, const std::function<bool(const Tape&)>& is_dropped) {
  Recording recording(std::span(&x, 1));
  if (is_dropped) recording.drop(is_dropped);
  const Array mirror = mirror_of(x);
  recording.finish({&mirror, 1}, [](Backward& step) { step.give(0, step.cotangent()); });
  return mirror;
}

Arrays with_joint_rule(std::span<const Array> operands, const std::function<Arrays()>& forward,
                       const std::function<Rule(const Arrays&)>& make_rule) {
  if (!is_traced(operands)) return forward();
  Recording recording(operands);
  Arrays results = untraced([&] {
    Arrays made = forward();
    for (Array& x : made) x = fresh(std::move(x));
    return made;
  });
  recording.finish(results, make_rule(results));
  return results;
}

Arrays with_gradient_of(const Arrays& operands, const std::function<Arrays()>& forward,
                        ArraysFunction equivalent) {
  return with_joint_rule(operands, forward, [&](const Arrays& /*results*/) {
    return [saved = std::vector<Saved>(operands.begin(), operands.end()),
            function = std::move(equivalent)](Backward& step) {
      pull_back_through(function, saved, step);
    };
  });
}

Rule missing_rule(std::string_view op) {
  return [name = std::string(op)](Backward& /*step*/) {
    fail<GradientError>(name, " has no gradient; pass its operand or its result through ",
                        "stop_gradient, or give it a rule with custom_vjp");
  };
}

Linearization::Linearization(const ArraysFunction& function, const Arrays& arguments,
                             const std::vector<bool>& wanted) {
  // The caller may be inside a rule's body, as the operator of an iterative solver is.
  const Untraced traces(false);
  const TakingGradient taking;
  const std::unique_ptr<Tape, decltype([](Tape* tape) { tape->close(); })> closer(tape_.get());
  Arrays own = arguments;
  inputs_.resize(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (!wanted.empty() && !wanted[i]) continue;
    own[i] = traced_mirror(arguments[i]);
    inputs_[i] = new_variable(tape_, own[i]);
  }
  values = function(own);
  // This throws if one of them has leaked from a checkpoint.
  const Recording check(values);
  for (const Array& x : values) {
    const std::vector<Link> links = links_of(x);
    const auto found = std::ranges::find(links, tape_, &Link::tape);
    outputs_.push_back(found != links.end() ? Use{found->variable, layout_of(x)} : Use());
  }
}

std::vector<std::optional<Array>> Linearization::pull_back(
    std::span<const std::optional<Array>> cotangents, bool is_last) const {
  const TakingGradient taking;
  Cotangents all(tape_->variables());
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const std::optional<Array>& given = cotangents[i];
    if (outputs_[i].variable >= 0 && given) all.add(outputs_[i], *given);
  }
  tape_->run_backward(all, is_last);
  std::vector<std::optional<Array>> found;
  found.reserve(inputs_.size());
  for (const Use& input : inputs_)
    found.push_back(all.has(input) ? std::optional(all.take(input)) : none);
  return found;
}

void pull_back_through(const ArraysFunction& function, const std::vector<Saved>& arguments,
                       Backward& step) {
  Arrays values;
  std::vector<bool> wanted;
  for (const Saved& x : arguments) {
    wanted.push_back(step.wants(values.size()));
    values.push_back(*x);
  }
  Linearization call(function, values, wanted);
  std::vector<std::optional<Array>> given(std::exchange(call.values, {}).size());
  for (std::size_t i = 0; i < given.size(); ++i) {
    if (step.has(i)) given[i] = step.cotangent(i);
  }
  std::size_t index = 0;
  for (std::optional<Array>& term : call.pull_back(given, true)) {
    if (term) step.give(index, std::move(*term));
    ++index;
  }
}

}  // namespace ndfuse::autodiff
