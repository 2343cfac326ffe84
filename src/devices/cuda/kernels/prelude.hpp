// The header that the kernel of every program includes. This folder and the scalar bodies are
// embedded in the library as text, so NVRTC needs no header on the user's machine.
#pragma once

#include "devices/cuda/kernels/grid.hpp"
#include "devices/cuda/kernels/packs.hpp"
#include "devices/cuda/kernels/reducers.hpp"
#include "elementwise/scalar/bits.hpp"
#include "elementwise/scalar/cast.hpp"
#include "elementwise/scalar/random.hpp"
#include "elementwise/scalar/special.hpp"
