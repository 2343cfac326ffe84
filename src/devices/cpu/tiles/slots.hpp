#pragma once

#include "devices/cpu/tiles/tile_loop.hpp"

namespace ndfuse::devices::cpu {

/// Gives each value a place in the scratch. Values that are never live together share one.
void assign_slots(TileLoop& loop);

}  // namespace ndfuse::devices::cpu
