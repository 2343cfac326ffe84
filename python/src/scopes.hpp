#pragma once

#include <utility>
#include <vector>

#include "bindings.hpp"

namespace ndfuse::python {

inline const nb::sig exit_signature("def __exit__(self, *exception: object) -> None");

/// The C++ scopes that this thread's `with` statements hold open.
template <class Scope>
class OpenScopes {
 public:
  template <class... Args>
  static void enter(Args&&... args) {
    stack().reserve(stack().size() + 1);
    stack().push_back(new Scope(std::forward<Args>(args)...));
  }

  /// A scope's destructor may throw, which rules out a smart pointer.
  static void exit() {
    if (stack().empty()) throw ArgumentError("a with block must end on the thread where it began");
    Scope* const scope = stack().back();
    stack().pop_back();
    delete scope;
  }

 private:
  static std::vector<Scope*>& stack() {
    thread_local std::vector<Scope*> scopes;
    return scopes;
  }
};

}  // namespace ndfuse::python
