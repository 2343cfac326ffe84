// The names of the BLAS options (side, triangle, diagonal and transposition), as text.
#include "ndfuse/blas_options.hpp"

#include <initializer_list>

#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::blas {
namespace {

template <class Enum>
std::string name_of(Enum value, const char* type, std::initializer_list<const char*> names) {
  const auto index = static_cast<std::size_t>(value);
  if (index >= names.size()) fail<ArgumentError>("there is no ", type, " of value ", index);
  return names.begin()[index];
}

}  // namespace

std::string to_string(Side side) { return name_of(side, "Side", {"Left", "Right"}); }
std::string to_string(Uplo uplo) { return name_of(uplo, "Uplo", {"Lower", "Upper"}); }
std::string to_string(Diag diag) { return name_of(diag, "Diag", {"NonUnit", "Unit"}); }
std::string to_string(Transpose transpose) {
  return name_of(transpose, "Transpose", {"NoTrans", "Trans", "ConjTrans"});
}

}  // namespace ndfuse::blas
