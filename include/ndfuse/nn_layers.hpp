// Dense layers, normalisation, dropout, attention and the LSTM. They take real floats, and throw
// `ShapeError` for lengths that do not fit together.

#pragma once

#include <optional>
#include <vector>

#include "ndfuse/nn_activations.hpp"
#include "ndfuse/random.hpp"

namespace ndfuse::nn {

/// Options of `linear`.
struct LinearOptions {
  /// A vector that is added to each row of the result.
  std::optional<Array> bias = std::nullopt;
  /// What to apply to the result, after the bias.
  Activation activation = Activation::none;
};

/// Returns `input @ weight.T + bias`. `weight` has the shape (out features, in features).
NDFUSE_API Array linear(const Array& input, const Array& weight, const LinearOptions& options = {});

/// Options of `embedding`.
struct EmbeddingOptions {
  /// A row that gets no gradient.
  std::optional<std::int64_t> padding_idx = std::nullopt;
};

/// Returns the row of `weight` for each integer of `input`. Throws `IndexingError` for one that is
/// negative or too large.
NDFUSE_API Array embedding(const Array& input, const Array& weight,
                           const EmbeddingOptions& options = {});

/// Options of `batch_norm`. Each array is a vector with one element for each channel.
struct BatchNormOptions {
  /// The mean to use, or in training, to update in place.
  std::optional<Array> running_mean = std::nullopt;
  /// The variance to use, or in training, to update in place.
  std::optional<Array> running_var = std::nullopt;
  /// What the normalised values are multiplied by.
  std::optional<Array> weight = std::nullopt;
  /// What is added last.
  std::optional<Array> bias = std::nullopt;
  /// If true, the batch's own mean and variance are used.
  bool training = false;
  /// The share of the batch's statistics in the updated ones.
  double momentum = 0.1;
  /// What is added to the variance.
  double eps = 1e-5;
};

/// Normalises each channel of `input`, whose shape is (batch, channels, ...).
NDFUSE_API Array batch_norm(const Array& input, const BatchNormOptions& options);

/// Options of `layer_norm`. Each array has the normalised shape.
struct LayerNormOptions {
  /// What the normalised values are multiplied by.
  std::optional<Array> weight = std::nullopt;
  /// What is added last.
  std::optional<Array> bias = std::nullopt;
  /// What is added to the variance.
  double eps = 1e-5;
};

/// Gives `input` a mean of 0 and a variance of 1 over its last axes, which are `normalized_shape`.
NDFUSE_API Array layer_norm(const Array& input, const Shape& normalized_shape,
                            const LayerNormOptions& options = {});

/// Options of `rms_norm`.
struct RmsNormOptions {
  /// What the normalised values are multiplied by. It has the normalised shape.
  std::optional<Array> weight = std::nullopt;
  /// What is added to the mean square. The default is the epsilon of float32, or of float64.
  std::optional<double> eps = std::nullopt;
};

/// Divides `input` by its root mean square over its last axes, which are `normalized_shape`.
NDFUSE_API Array rms_norm(const Array& input, const Shape& normalized_shape,
                          const RmsNormOptions& options = {});

/// Seeds the generator that dropout uses if it is given none. Until then its seed is random.
NDFUSE_API void manual_seed(std::uint64_t seed);

/// Options of `dropout`.
struct DropoutOptions {
  /// The probability that an element is dropped.
  double p = 0.5;
  /// If false, nothing is dropped.
  bool training = true;
  /// The source of the random numbers, or null for the one that `manual_seed` seeds.
  random::Generator* generator = nullptr;
};

/// Sets elements to 0 at random, and scales the rest by `1 / (1 - p)`.
NDFUSE_API Array dropout(const Array& input, const DropoutOptions& options = {});

/// Options of `scaled_dot_product_attention`.
struct AttentionOptions {
  /// Bools that say which keys each query may see, or floats that are added to the scores. It
  /// broadcasts to (..., queries, keys).
  std::optional<Array> attn_mask = std::nullopt;
  /// The probability that a weight is dropped.
  double dropout_p = 0;
  /// If true, query `i` sees only the keys up to `i`.
  bool is_causal = false;
  /// What the scores are multiplied by. The default is `1 / sqrt(features)`.
  std::optional<double> scale = std::nullopt;
  /// If true, each head of the keys and values serves several adjacent heads of the queries.
  bool enable_gqa = false;
  /// The source of dropout's random numbers, or null for the one that `manual_seed` seeds.
  random::Generator* generator = nullptr;
};

/// Returns `softmax(query @ key.mT * scale) @ value`. Each has the shape (..., length, features).
/// Only a block of the scores is stored at a time, in the backward pass too. A query that may see
/// no key gives zeros.
NDFUSE_API Array scaled_dot_product_attention(const Array& query, const Array& key,
                                              const Array& value,
                                              const AttentionOptions& options = {});

/// The weights of one direction of one layer of an LSTM. Their rows are for the input, forget, cell
/// and output gates, in that order.
struct LstmWeights {
  /// Of shape (4 * hidden, input features).
  Array weight_ih;
  /// Of shape (4 * hidden, hidden).
  Array weight_hh;
  /// A vector of length 4 * hidden.
  std::optional<Array> bias_ih = std::nullopt;
  /// Another such vector.
  std::optional<Array> bias_hh = std::nullopt;
};

/// What an LSTM carries from one step to the next.
struct LstmState {
  /// The hidden state, which is also the output.
  Array h;
  /// The cell state.
  Array c;
};

/// Takes one step. `input` has the shape (batch, features), and each state (batch, hidden).
NDFUSE_API LstmState lstm_cell(const Array& input, const LstmState& hx, const LstmWeights& weights);

/// Options of `lstm`.
struct LstmOptions {
  /// The first states, each of shape (layers * directions, batch, hidden). The default is zeros.
  std::optional<LstmState> hx = std::nullopt;
  /// If true, each layer has a second set of weights, which reads the sequence backward.
  bool bidirectional = false;
  /// If true, the input and the output have the batch before the steps.
  bool batch_first = false;
};

/// The result of `lstm`.
struct LstmResult {
  /// The last layer's hidden states, of shape (steps, batch, directions * hidden).
  Array output;
  /// The last states, with the shapes of the first.
  LstmState state;
};

/// Runs layers of LSTM over `input`, of shape (steps, batch, features). `params` has the weights of
/// each layer in turn, and within it, of each direction.
NDFUSE_API LstmResult lstm(const Array& input, const std::vector<LstmWeights>& params,
                           const LstmOptions& options = {});

}  // namespace ndfuse::nn
