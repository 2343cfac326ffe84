// Loss functions. A `target` has the shape of the `input` unless the function says otherwise, and
// any other shape throws `ShapeError`.

#pragma once

#include <optional>

#include "ndfuse/array.hpp"

namespace ndfuse::nn {

/// What a loss returns: the loss of each element, their mean or their sum. `batchmean` divides the
/// sum by the length of the first axis.
enum class Reduction : std::uint8_t { none, mean, sum, batchmean };

/// Returns the squared differences.
NDFUSE_API Array mse_loss(const Array& input, const Array& target,
                          Reduction reduction = Reduction::mean);
/// Returns the absolute differences.
NDFUSE_API Array l1_loss(const Array& input, const Array& target,
                         Reduction reduction = Reduction::mean);
/// Returns half the squared differences where they are under `delta`, and beyond that a line.
NDFUSE_API Array huber_loss(const Array& input, const Array& target,
                            Reduction reduction = Reduction::mean, double delta = 1);
/// Returns `huber_loss` with a `delta` of `beta`, divided by `beta`.
NDFUSE_API Array smooth_l1_loss(const Array& input, const Array& target,
                                Reduction reduction = Reduction::mean, double beta = 1);
/// Returns the Kullback-Leibler divergence of `target` from the log-probabilities `input`. With
/// `log_target`, the target holds log-probabilities too.
NDFUSE_API Array kl_div(const Array& input, const Array& target,
                        Reduction reduction = Reduction::mean, bool log_target = false);

/// Options of the two binary cross entropies.
struct BinaryLossOptions {
  /// What each element's loss is multiplied by. It broadcasts to the input.
  std::optional<Array> weight = std::nullopt;
  /// What to return.
  Reduction reduction = Reduction::mean;
  /// What the loss of a positive target is multiplied by. It broadcasts to the input.
  std::optional<Array> pos_weight = std::nullopt;
};

/// Returns the cross entropy of the probabilities `input`. Each logarithm is at least -100. Throws
/// `ArgumentError` for an input that is not from 0 to 1.
NDFUSE_API Array binary_cross_entropy(const Array& input, const Array& target,
                                      const BinaryLossOptions& options = {});
/// Returns the cross entropy of `sigmoid(input)`, without overflow.
NDFUSE_API Array binary_cross_entropy_with_logits(const Array& input, const Array& target,
                                                  const BinaryLossOptions& options = {});

/// Options of `nll_loss` and `cross_entropy`.
struct ClassLossOptions {
  /// A vector with each class's weight. A mean over labels is then a weighted one.
  std::optional<Array> weight = std::nullopt;
  /// A label that adds nothing to the loss, and does not count in its mean.
  std::int64_t ignore_index = -100;
  /// What to return.
  Reduction reduction = Reduction::mean;
  /// The share of each target that is spread evenly over all classes.
  double label_smoothing = 0;
};

/// Returns minus the log-probability of each label. `input` has the shape (batch, classes, ...) or
/// (classes,), and the integer `target` lacks the axis of classes. Throws `IndexingError` for a
/// label out of range.
NDFUSE_API Array nll_loss(const Array& input, const Array& target,
                          const ClassLossOptions& options = {});
/// Returns `nll_loss` of `log_softmax(input)`. `target` may instead be floats with the shape of
/// `input`, which give each class's probability.
NDFUSE_API Array cross_entropy(const Array& input, const Array& target,
                               const ClassLossOptions& options = {});

}  // namespace ndfuse::nn
