// The module that links ARPACK, so that a program that needs no eigenvalues does not load it.
#include "devices/arpack.hpp"

#include <arpack.h>

namespace {

using ndfuse::devices::ArpackState;

template <class T>
T* as(std::byte* memory) {
  return reinterpret_cast<T*>(memory);
}

void iterate(ArpackState& s, const char* mass, int work) {
  if (s.problem == ArpackState::Problem::complex) {
    return znaupd_c(&s.ido, mass, s.n, s.which, s.nev, s.tol, as<a_dcomplex>(s.resid), s.ncv,
                    as<a_dcomplex>(s.v), s.n, s.iparam, s.ipntr, as<a_dcomplex>(s.workd),
                    as<a_dcomplex>(s.workl), work, as<double>(s.workev) + (4 * s.ncv), &s.info);
  }
  (s.problem == ArpackState::Problem::symmetric ? dsaupd_c : dnaupd_c)(
      &s.ido, mass, s.n, s.which, s.nev, s.tol, as<double>(s.resid), s.ncv, as<double>(s.v), s.n,
      s.iparam, s.ipntr, as<double>(s.workd), as<double>(s.workl), work, &s.info);
}

void finish(ArpackState& s, const char* mass, int work) {
  auto* const v = as<double>(s.v);
  auto* const values = as<double>(s.values);
  switch (s.problem) {
    case ArpackState::Problem::symmetric:
      return dseupd_c(1, "A", as<int>(s.select), values, v, s.n, 0, mass, s.n, s.which, s.nev,
                      s.tol, as<double>(s.resid), s.ncv, v, s.n, s.iparam, s.ipntr,
                      as<double>(s.workd), as<double>(s.workl), work, &s.info);
    case ArpackState::Problem::real:
      return dneupd_c(1, "A", as<int>(s.select), values, values + s.ncv, v, s.n, 0, 0,
                      as<double>(s.workev), mass, s.n, s.which, s.nev, s.tol, as<double>(s.resid),
                      s.ncv, v, s.n, s.iparam, s.ipntr, as<double>(s.workd), as<double>(s.workl),
                      work, &s.info);
    case ArpackState::Problem::complex:
      return zneupd_c(1, "A", as<int>(s.select), as<a_dcomplex>(s.values), as<a_dcomplex>(s.v), s.n,
                      0, as<a_dcomplex>(s.workev), mass, s.n, s.which, s.nev, s.tol,
                      as<a_dcomplex>(s.resid), s.ncv, as<a_dcomplex>(s.v), s.n, s.iparam, s.ipntr,
                      as<a_dcomplex>(s.workd), as<a_dcomplex>(s.workl), work,
                      as<double>(s.workev) + (4 * s.ncv), &s.info);
  }
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void ndfuse_arpack_call_1(ArpackState& state,
                                                                    bool finishes) {
  if (state.ido == 0) {
    state.iparam[0] = state.iparam[3] = 1;
    state.iparam[2] = state.maxiter;
    state.iparam[6] = state.mode;
  }
  (finishes ? finish : iterate)(state, state.mode == 1 ? "I" : "G",
                                static_cast<int>(state.work_size()));
}
