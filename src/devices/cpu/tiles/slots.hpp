#pragma once

#include "devices/cpu/tiles/tile_loop.hpp"

namespace ndfuse::backend::cpu {

/// Gives each value a place in the scratch. Values that are never live together share one.
void assign_slots(Routine& routine);

}  // namespace ndfuse::backend::cpu
