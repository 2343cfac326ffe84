#pragma once

#include "ndfuse/access.hpp"

namespace ndfuse {

/// `borrow`, without waiting for the work that is queued on the array's GPU.
std::shared_ptr<void> lend(const Array& x, Access access);

}  // namespace ndfuse
