#pragma once

// IWYU pragma: begin_exports
#include "ndfuse/access.hpp"
#include "ndfuse/array.hpp"
#include "ndfuse/context.hpp"
#include "ndfuse/creation.hpp"
#include "ndfuse/device.hpp"
#include "ndfuse/dims.hpp"
#include "ndfuse/dtype.hpp"
#include "ndfuse/elementwise.hpp"
#include "ndfuse/error.hpp"
#include "ndfuse/evaluation.hpp"
#include "ndfuse/half.hpp"
#include "ndfuse/index.hpp"
#include "ndfuse/io.hpp"
#include "ndfuse/manipulation.hpp"
#include "ndfuse/op.hpp"
#include "ndfuse/print.hpp"
#include "ndfuse/reduction.hpp"
#include "ndfuse/scalar.hpp"
// IWYU pragma: end_exports
