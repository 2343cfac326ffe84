// ARPACK's restarted Lanczos and Arnoldi iterations, which ask their caller for each product. It is
// in a module that is opened at first use, and keeps its state in statics, so calls take turns.
#pragma once

#include <complex>
#include <string_view>

#include "core/turn_lock.hpp"

namespace ndfuse::devices {

/// ARPACK's arguments, under its own names. The memory is the caller's, and is of doubles, or for
/// `Problem::complex`, of complex numbers.
struct ArpackState {
  enum class Problem : std::uint8_t { symmetric, real, complex };

  Problem problem;
  int n, nev, ncv;
  const char* which;
  /// 1 for a standard problem. With a mass matrix, 2 solves with that, and 3 with the shifted one.
  int mode;
  double tol;
  int maxiter;
  /// They have `n`, `n * ncv`, `3 * n` and `work_size` elements.
  std::byte *resid = nullptr, *v = nullptr, *workd = nullptr, *workl = nullptr;
  /// `3 * ncv` complex numbers of scratch, and `ncv` ints.
  std::byte *workev = nullptr, *select = nullptr;
  /// Room for `ncv` complex eigenvalues. A real problem's are their real parts, then the others.
  std::byte* values = nullptr;

  /// What it asks for: -1 or 1 for the operator, 2 for the mass matrix, and 99 for nothing more.
  int ido = 0;
  /// 1 at first, to start from `resid`. In the end, 0 for success.
  int info = 1;
  int iparam[11] = {};
  /// The places in `workd`, from 1, of the operand, the result, and the mass times the operand.
  int ipntr[14] = {};

  std::int64_t work_size() const noexcept { return (std::int64_t{3} * ncv * ncv) + (8 * ncv); }
  int converged() const noexcept { return iparam[4]; }
};

/// The module's one function. To `finish` is to put the eigenvectors in `v`.
using ArpackCall = void(ArpackState& state, bool finishes);
inline constexpr const char* arpack_call_name = "ndfuse_arpack_call_1";

/// One thread's use of ARPACK.
class Arpack {
 public:
  explicit Arpack(std::string_view op);

  void call(ArpackState& state, bool finishes) const;

 private:
  ArpackCall* function_;
  TurnLock::Turn turn_;
};

}  // namespace ndfuse::devices
