// Keeps exceptions from crossing the C interface. A C function passes its body to `run`, `make` or
// a relative, which turns an exception into a status and this thread's last error.
#pragma once

#include <array>
#include <memory>
#include <source_location>
#include <string>
#include <vector>

#include "capi/arguments.hpp"

namespace ndfuse::capi {

/// The C function that was called, for the message about a null argument.
using Place = std::source_location;

/// Keeps the exception that is being handled as this thread's last error.
void note_failure(const Place& place) noexcept;
/// Runs the application's error callback, if there is one, and gives the last error's status.
ndf_status report_failure() noexcept;

/// Throws this thread's last error if it has the `status` that a callback returned, and otherwise
/// an error that becomes that status.
[[noreturn]] void fail_as_callback_did(ndf_status status);

/// Runs `body`, and gives its status. `results` must not be null, and on failure each is set to
/// point to nothing. The error callback may `longjmp` out, so nothing that has a destructor is
/// alive when it runs.
template <class Body, class... Handles>
ndf_status guarded(const Place& place, const Body& body, Handles**... results) noexcept {
  try {
    if (((results == nullptr) || ...)) throw NullArgument();
    body();
    return NDF_OK;
  } catch (...) {
    note_failure(place);
  }
  ((results != nullptr && (*results = nullptr)), ...);
  return report_failure();
}

/// For a call that gives no handle.
template <class Body>
ndf_status run(const Body& body, const Place& place = Place::current()) noexcept {
  return guarded(place, body);
}

/// Sets `*out` to a new handle to what `body` returns.
template <class Handle, class Body>
ndf_status make(Handle** out, const Body& body, const Place& place = Place::current()) noexcept {
  // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): guarded catches it
  return guarded(place, [&] { *out = new Handle{body()}; }, out);
}

/// Sets each of `outs` to a new handle to one of the arrays that `body` returns. On failure, all
/// are null.
template <std::size_t count, class Body>
ndf_status make_each(ndf_array** const (&outs)[count], const Body& body,
                     const Place& place = Place::current()) noexcept {
  const auto give = [&] {
    const std::array<Array, count> arrays = body();
    std::array<std::unique_ptr<ndf_array>, count> handles;
    for (std::size_t i = 0; i < count; ++i)
      handles[i] = std::make_unique<ndf_array>(ndf_array{arrays[i]});
    for (std::size_t i = 0; i < count; ++i) *outs[i] = handles[i].release();
  };
  return std::apply([&](auto... out) { return guarded(place, give, out...); }, std::to_array(outs));
}

/// Returns `texts` as a list of C strings that ends in null. The list and the strings last until
/// this thread next calls `keep`.
const char* const* keep(std::vector<std::string> texts);

/// Sets `*out` to the text that `body` returns, which lasts as `keep` says.
template <class Body>
ndf_status make_text(const char** out, const Body& body,
                     const Place& place = Place::current()) noexcept {
  return guarded(place, [&] { *out = *keep({body()}); }, out);
}

}  // namespace ndfuse::capi
