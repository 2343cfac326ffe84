#pragma once

// The scalar bodies define what each op means, for every back end. This is the only one of their
// headers that includes anything from outside.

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

/// Where `T`'s arithmetic wraps without undefined behaviour.
template <Integer T>
using Wrapping = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;

template <Float T>
inline constexpr T infinity = std::numeric_limits<T>::infinity();
template <Float T>
inline constexpr T not_a_number = std::numeric_limits<T>::quiet_NaN();

}  // namespace ndfuse::ops::scalar
