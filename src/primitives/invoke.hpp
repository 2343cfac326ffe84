// The one way into the engine. A public function composes *primitives*, and runs each by `invoke`.
// What applies to all ops is here alone: the trace of calls, the check for NaN and infinity, the
// choice of the path for small arrays, the gradient tapes, and the launch of jobs.
#pragma once

#include "primitives/job_operands.hpp"
#include "primitives/small.hpp"

namespace ndfuse {

/// A public function, as the log and error messages name it.
struct Function {
  template <std::convertible_to<std::string_view> Name>
  Function(const Name& own_name, bool each_by_itself = false) noexcept
      : name(own_name), is_elementwise(each_by_itself) {}

  std::string_view name;
  /// Whether each element of the result depends only on the elements that broadcast to it.
  bool is_elementwise;
};

/// Marks the extent of a public call. Unless it is inside another, the call is traced, throws if
/// its context has been cancelled, and has its error logged. `invoke` opens one for a function that
/// returns one new array. Any other public function starts with its own.
class ApiCall : Noncopyable {
 public:
  template <class... Arguments>
  explicit ApiCall(std::string_view name, const Arguments&... arguments) {
    if (is_watched()) [[unlikely]]
      enter_with(name, arguments...);
  }
  ~ApiCall() {
    if (entered_) [[unlikely]]
      leave();
  }

  /// Whether this call's results are to be checked for NaN and infinity.
  bool checks() const { return entered_ && wants_checks(); }
  /// Throws a `NonFiniteError` if `result` has a NaN or an infinity that no operand accounts for.
  static void check(const Function& function, const Array& result,
                    std::span<const Operand> operands);

 private:
  // Each gives an argument as the trace shows it.
  static std::string describe(const Operand& operand);
  static std::string describe(const Array& x) { return describe(Operand(x)); }
  static std::string describe(const Index& index);
  template <class T>
  static std::string describe(std::span<const T> items) {
    std::string list;
    for (const T& item : items) list += text(list.empty() ? "" : ", ", describe(item));
    return std::same_as<T, Index> ? text('[', list, ']') : list;
  }
  static std::string describe(const Axes& axes);
  static std::string describe(const std::string& path);
  template <class T>
    requires(std::same_as<T, Dims> || std::same_as<T, DType> || std::same_as<T, Device> ||
             std::same_as<T, Scalar> || std::same_as<T, std::string_view> || std::integral<T>)
  static std::string describe(const T& value) {
    return text(value);
  }

  template <class... Arguments>
  [[gnu::cold, gnu::noinline]] void enter_with(std::string_view name,
                                               const Arguments&... arguments) {
    std::string listed;
    if (will_trace()) ((listed += text(listed.empty() ? "" : ", ", describe(arguments))), ...);
    enter(name, listed);
  }

  static bool will_trace();
  void enter(std::string_view name, const std::string& arguments);
  static void leave() noexcept;
  static bool wants_checks();

  /// Whether the context `is_watched`. If not, this object does nothing.
  bool entered_ = false;
};

/// Whether a primitive's `run_small` may be tried on these.
template <class... Operands>
bool may_run_small(const Operands&... operands) {
  return (is_at_hand(operands) && ...) && !is_watched();
}

/// Runs a primitive on its operands.
///
/// A primitive is a struct whose fields are the op's attributes, and that has one of these:
/// - `run(operands...)`, which records the op in the graph, or does it;
/// - `result(operands...)`, which makes the array that the op writes, and `job(bind, out,
///   operands...)`, which describes the job that writes it.
///
/// It may also have `run_small(operands...)`, which calls a kernel directly, or declines. That is
/// tried first if each operand `is_at_hand`, unless a setting such as `profiling` must see every
/// pass.
///
/// If an operand `is_traced`, `run_traced(operands...)` invokes the primitive again, untraced, and
/// records its rule on the tapes. A job that lacks one throws as it binds such an operand.
template <class Primitive, class... Operands>
auto invoke(const Primitive& primitive, Operands&&... operands) {
  if constexpr (requires { &Primitive::run_traced; }) {
    if ((is_traced(operands) || ...)) [[unlikely]]
      return primitive.run_traced(std::forward<Operands>(operands)...);
  }
  if constexpr (requires { primitive.run_small(operands...); }) {
    if (may_run_small(operands...)) {
      if (auto result = primitive.run_small(operands...)) {
        if constexpr (std::same_as<decltype(result), bool>) return;
        else return std::move(*result);
      }
    }
  }
  if constexpr (requires { primitive.result(operands...); }) {
    Array out = primitive.result(operands...);
    if (layout_of(out).size() == 0) return out;
    JobOperands bind(storage_of(out).device);
    bind.launch(primitive.job(bind, bind.as_is(out), operands...));
    return out;
  } else {
    return primitive.run(std::forward<Operands>(operands)...);
  }
}

/// The result of `body`, whose ops act as one: they fuse with each other whatever the settings.
template <class Body>
Array compound(const Body& body) {
  const graph::CompoundOp scope;
  Array result = body();
  scope.finish(storage_of(result));
  return result;
}

/// Runs a public function, whose `body` composes primitives and acts as one op on `operands`. The
/// trace shows the operands and then the `attributes`.
template <class Body, class... Attributes>
Array invoke(const Function& function, std::span<const Operand> operands, const Body& body,
             const Attributes&... attributes) {
  const ApiCall call(function.name, operands, attributes...);
  const graph::Storage* first = nullptr;
  for (const Operand& operand : operands) {
    if (operand.array() == nullptr) continue;
    const graph::Storage& storage = storage_of(*operand.array());
    if (first == nullptr) first = &storage;
    else if (storage.device != first->device)
      require_on(function.name, *operand.array(), first->device);
  }
  Array result = compound(body);
  if (call.checks()) ApiCall::check(function, result, operands);
  return result;
}

template <class Body, class... Attributes>
Array invoke(const Function& function, std::initializer_list<Operand> operands, const Body& body,
             const Attributes&... attributes) {
  return invoke({function}, std::span(operands), body, attributes...);
}

}  // namespace ndfuse
