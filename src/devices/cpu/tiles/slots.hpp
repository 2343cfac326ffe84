// The last stage of compiling a `TileLoop`: it allots scratch as a compiler allots registers.
#pragma once

#include "devices/cpu/tiles/tile_loop.hpp"

namespace ndfuse::devices::cpu {

/// Gives each value a slot in the scratch. Values that are never live together may share one.
void assign_slots(TileLoop& loop);

}  // namespace ndfuse::devices::cpu
