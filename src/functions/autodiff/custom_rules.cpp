// `custom_vjp` and `checkpoint`. Each hides the application's function from the innermost tape,
// which gets one entry for the whole call. Enclosing tapes see the function's own ops.
#include "functions/array/common.hpp"
#include "functions/autodiff/transforms.hpp"
#include "functions/random/replay.hpp"
#include "ndfuse/comparison.hpp"
#include "ndfuse/type_info.hpp"

namespace ndfuse {

using namespace autodiff;

namespace {

Arrays hidden_from(const Arrays& arrays, const std::function<bool(const Tape&)>& is_dropped) {
  Arrays hidden;
  for (const Array& x : arrays) hidden.push_back(traced_mirror(x, is_dropped));
  return hidden;
}

Arrays values_of(const std::vector<Saved>& saved) {
  Arrays values;
  for (const Saved& x : saved) {
    const Array value = *x;
    values.push_back(view_of(value, layout_of(value), true));
  }
  return values;
}

bool is_on(const Array& x, const std::shared_ptr<Tape>& tape) {
  return std::ranges::count(links_of(x), tape, &Link::tape) != 0;
}

/// Whether the two differ by no more than another order of a vendor's sums could explain.
bool agree(const Array& first, const Array& second) {
  constexpr double most_error = 32;
  if (first.shape() != second.shape() || first.dtype() != second.dtype()) return false;
  if (first.size() == 0 || !is_inexact(first.dtype())) return true;
  const Untraced scope;
  const auto size = max(where(isfinite(first), abs(first), 0)).item<double>();
  return allclose(
      first, second,
      {.rtol = 0, .atol = most_error * finfo(first.dtype()).eps * size, .equal_nan = true});
}

/// `backward` has `found` its results for the cotangents `given`. Tries it on a multiple of those.
void require_linear(const CustomBackward& backward, const Arrays& residuals, Arrays given,
                    const Arrays& found) {
  static constexpr double factor = -4;
  const Untraced scope;
  for (Array& x : given) x = is_inexact(x.dtype()) ? x * factor : x;
  const auto is_multiple = [](const Array& first, const Array& second) {
    return agree(first * factor, second * 1.0);
  };
  if (!std::ranges::equal(found, backward(residuals, given), is_multiple))
    fail<GradientError>(
        "jvp: the backward function of a custom_vjp is not linear in its cotangent");
}

Rule custom_rule(const CustomBackward& backward, const CustomForward& made, std::size_t count) {
  Arrays stand_ins;
  for (const Array& x : made.values)
    stand_ins.push_back(broadcast_to(zeros({}, {x.dtype(), x.device()}), x.shape()));
  return [backward, count, stand_ins,
          residuals =
              std::vector<Saved>(made.residuals.begin(), made.residuals.end())](Backward& step) {
    Arrays given = stand_ins;
    for (std::size_t i = 0; i < given.size(); ++i) {
      if (step.has(i)) given[i] = view_of(step.cotangent(i), layout_of(step.cotangent(i)), true);
    }
    const Arrays found = backward(values_of(residuals), given);
    if (found.size() != count) {
      fail<ArgumentError>("custom_vjp: the backward function returned ", found.size(),
                          " cotangents for ", count, " arguments");
    }
    if (Transposing::is_on()) require_linear(backward, values_of(residuals), given, found);
    for (std::size_t i = 0; i < count; ++i) {
      if (!step.wants(i)) continue;
      require_like("custom_vjp", "cotangent", found[i], step.layout(i).shape, complex128);
      require_on("custom_vjp", found[i], step.of_storage(i).variable().device);
      step.give(i, copy(found[i]));
    }
  };
}

Arrays checkpointed(const ArraysFunction& function, const Arrays& arguments,
                    const std::shared_ptr<Tape>& tape) {
  const std::vector<Saved> saved(arguments.begin(), arguments.end());
  const auto inside = std::make_shared<Tape>(tape);
  tape->hold(inside);
  const Arrays own =
      hidden_from(arguments, [&](const Tape& other) { return &other == tape.get(); });
  for (std::size_t i = 0; i < own.size(); ++i) {
    if (is_on(arguments[i], tape)) add_link(own[i], {inside, 0});
  }
  random::Replay::Positions draws;
  const Arrays values = [&] {
    const random::Replay noting(draws);
    return function(own);
  }();
  // The values are operands too: the function may have used traced arrays that it was not passed.
  Arrays operands = arguments;
  operands.insert(operands.end(), values.begin(), values.end());
  Recording recording(operands);
  recording.drop([&](const Tape& other) { return &other != tape.get(); });
  const Arrays results = hidden_from(
      values, [&](const Tape& other) { return &other == tape.get() || &other == inside.get(); });
  inside->close();
  const ArraysFunction again = [function, draws,
                                first = std::vector<Saved>(results.begin(), results.end())](
                                   const Arrays& same) {
    const random::Replay repeating(std::span<const std::uint64_t>{draws});
    Arrays second = function(hidden_from(same, {}));
    if (!std::ranges::equal(values_of(first), second, agree)) {
      fail<GradientError>("checkpoint: its function gave other results when it was called again; ",
                          "pass it, as arguments, whatever changes between the calls");
    }
    return second;
  };
  recording.finish(results, [again, saved, count = results.size()](Backward& step) {
    pull_back_through(again, saved, step);
    for (std::size_t i = 0; i < count; ++i) {
      if (step.has(i)) step.give(saved.size() + i, step.cotangent(i));
    }
  });
  return results;
}

}  // namespace

ArraysFunction custom_vjp(ArraysFunction function,
                          std::function<CustomForward(const Arrays&)> forward,
                          CustomBackward backward) {
  return [plain = std::move(function), first = std::move(forward),
          second = std::move(backward)](const Arrays& arguments) {
    Recording recording(arguments);
    const std::shared_ptr<Tape> tape = recording.newest();
    if (!tape) return plain(arguments);
    const auto is_innermost = [&](const Tape& other) { return &other == tape.get(); };
    recording.drop(std::not_fn(is_innermost));
    const CustomForward made = first(hidden_from(arguments, is_innermost));
    if (std::ranges::any_of(made.values, [&](const Array& x) { return is_on(x, tape); })) {
      fail<GradientError>("custom_vjp: its function uses an array through which the gradient is ",
                          "being taken, and that is no argument of it; pass that array in");
    }
    const Arrays results = hidden_from(made.values, {});
    recording.finish(results, custom_rule(second, made, arguments.size()));
    return results;
  };
}

ArraysFunction checkpoint(ArraysFunction function) {
  return [own = std::move(function)](const Arrays& arguments) {
    const std::shared_ptr<Tape> tape = Recording(arguments).newest();
    return tape ? checkpointed(own, arguments, tape) : own(arguments);
  };
}

}  // namespace ndfuse
