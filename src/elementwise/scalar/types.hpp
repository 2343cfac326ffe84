// The types that the scalar bodies share. The bodies define what each op means, for every back end.
// GPU kernels are compiled from these same headers, so this is the only one of them that includes
// anything from outside the folder.
#pragma once

#include <bit>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "ndfuse/half.hpp"

namespace ndfuse::ops::scalar {

template <class T>
concept Integer = std::integral<T>;
template <class T>
concept Float = std::floating_point<T>;
template <class T>
concept Half = std::same_as<T, Float16> || std::same_as<T, BFloat16>;
template <class T>
concept Complex = std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

/// An unsigned type in which `T`'s arithmetic wraps without undefined behaviour. It has at least 32
/// bits, since C++ would promote a narrower one to the signed `int`.
template <Integer T>
using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <Float T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <Float T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

}  // namespace ndfuse::ops::scalar
