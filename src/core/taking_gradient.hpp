// Whether this thread is taking a gradient, which changes how work is planned and what an error
// advises.
#pragma once

#include "core/thread_flag.hpp"

namespace ndfuse {

/// One is alive during each forward and backward pass of a gradient.
using TakingGradient = ThreadFlag<struct TakingGradientTag>;

}  // namespace ndfuse
