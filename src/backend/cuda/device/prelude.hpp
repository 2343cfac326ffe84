#pragma once

// What every generated kernel starts with. This folder and the scalar bodies are embedded in the
// library as text, so NVRTC needs no header on the user's machine.
#include "backend/cuda/device/grid.hpp"
#include "backend/cuda/device/packs.hpp"
#include "backend/cuda/device/reducers.hpp"
#include "ops/scalar/bits.hpp"
#include "ops/scalar/cast.hpp"
#include "ops/scalar/random.hpp"
#include "ops/scalar/special.hpp"
