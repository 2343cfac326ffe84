// The operations of neural networks, with the names and arguments of PyTorch's functional API.

#pragma once

// IWYU pragma: begin_exports
#include "ndfuse/nn_activations.hpp"
#include "ndfuse/nn_convolution.hpp"
#include "ndfuse/nn_layers.hpp"
#include "ndfuse/nn_losses.hpp"
#include "ndfuse/nn_optimizers.hpp"
// IWYU pragma: end_exports
