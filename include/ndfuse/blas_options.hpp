// The enumerations that BLAS routines take. Their values are fixed, and are those of cuBLAS.

#pragma once

#include <cstdint>
#include <string>

#include "ndfuse/export.hpp"

namespace ndfuse::blas {

/// The side of a product on which the symmetric or triangular matrix stands.
enum class Side : std::uint8_t { Left, Right };
/// The triangle that holds a matrix, by row and column index, whatever the order in memory. The
/// other triangle is neither read nor changed.
enum class Uplo : std::uint8_t { Lower, Upper };
/// What `op(a)` means in a routine: `a` itself, its transpose, or its conjugate transpose.
enum class Transpose : std::uint8_t { NoTrans, Trans, ConjTrans };
/// Whether a triangular matrix has a unit diagonal. With `Unit`, the diagonal is taken to be ones,
/// and is neither read nor changed.
enum class Diag : std::uint8_t { NonUnit, Unit };

/// Returns "Left" or "Right". An invalid value throws `ArgumentError`.
NDFUSE_API std::string to_string(Side side);
/// Returns "Lower" or "Upper". An invalid value throws `ArgumentError`.
NDFUSE_API std::string to_string(Uplo uplo);
/// Returns "NoTrans", "Trans" or "ConjTrans". An invalid value throws `ArgumentError`.
NDFUSE_API std::string to_string(Transpose transpose);
/// Returns "NonUnit" or "Unit". An invalid value throws `ArgumentError`.
NDFUSE_API std::string to_string(Diag diag);

}  // namespace ndfuse::blas
