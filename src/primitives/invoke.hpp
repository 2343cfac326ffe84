#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/context.hpp"
#include "core/text.hpp"
#include "ndfuse/array.hpp"

namespace ndfuse {

/// Every public array function starts with one. That is where it is traced, cancelled and checked,
/// unless it is called by another.
class ApiCall {
 public:
  template <class... Arguments>
  explicit ApiCall(std::string_view name, const Arguments&... arguments) {
    if (is_watched()) [[unlikely]]
      enter_with(name, arguments...);
  }
  ApiCall(const ApiCall&) = delete;
  ApiCall& operator=(const ApiCall&) = delete;
  ~ApiCall() {
    if (entered_) [[unlikely]]
      leave();
  }

  /// Whether a switch is on, so that even the smallest op has to run as a pass.
  bool is_observed() const noexcept { return entered_; }

  /// With `stop_at_non_finite` on, throws if an element of `result` is NaN or infinite and those
  /// of the operands that broadcast to it are not.
  void check_each(std::string_view name, const Array& result,
                  std::span<const Operand> operands) const {
    if (entered_) [[unlikely]]
      check(name, result, operands, true);
  }
  /// The same where any element of the operands may lead to any of the result.
  void check_all(std::string_view name, const Array& result,
                 std::span<const Operand> operands) const {
    if (entered_) [[unlikely]]
      check(name, result, operands, false);
  }

 private:
  static std::string describe(const Array& x);
  static std::string describe(const Operand& operand);
  static std::string describe(std::span<const Operand> operands);
  static std::string describe(std::span<const Array> arrays);
  static std::string describe(std::span<const Index> indices);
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
  static void check(std::string_view name, const Array& result, std::span<const Operand> operands,
                    bool elementwise);

  bool entered_ = false;
};

}  // namespace ndfuse
