// `ndfuse.nn`, with the arguments of PyTorch's functional API in their order.
#include "ndfuse/nn.hpp"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include "define.hpp"

namespace ndfuse::python {

using namespace nn;

template <>
struct Names<Activation> {
  static constexpr auto option = "activation";
  static constexpr std::array all = {"none", "relu", "gelu", "silu", "sigmoid", "tanh"};
};

template <>
struct Names<Approximate> {
  static constexpr auto option = "approximate";
  static constexpr std::array all = {"none", "tanh"};
};

template <>
struct Names<Reduction> {
  static constexpr auto option = "reduction";
  static constexpr std::array all = {"none", "mean", "sum", "batchmean"};
};

namespace {

using In = const Array&;
using Sizes = const Dims&;
using OptionalSizes = const std::optional<Dims>&;
using random::Generator;

void bind_activations(nb::module_& module) {
  using Plain = Array (*)(In);
  for (const auto& [name, function, doc] :
       std::to_array<std::tuple<const char*, Plain, const char*>>(
           {{"relu", relu, "`max(input, 0)`."},
            {"relu6", relu6, "`input`, clipped to the range from 0 to 6."},
            {"selu", selu,
             "`elu`, with the constants that make a network keep its mean and variance."},
            {"silu", silu, "`input * sigmoid(input)`."},
            {"mish", mish, "`input * tanh(softplus(input))`."},
            {"sigmoid", sigmoid, "`1 / (1 + exp(-input))`."},
            {"logsigmoid", logsigmoid, "`log(sigmoid(input))`, without underflow."},
            {"hardsigmoid", hardsigmoid, "`relu6(input + 3) / 6`."},
            {"hardswish", hardswish, "`input * hardsigmoid(input)`."}}))
    define(module, name, [own = function](In x) { return own(x); }, "input"_a, doc);
  using Along = Array (*)(In, std::int64_t);
  for (const auto& [name, function, doc] :
       std::to_array<std::tuple<const char*, Along, const char*>>(
           {{"glu", glu, "The first half of `input` along `dim`, times the sigmoid of the second."},
            {"softmax", nn::softmax, "`exp(input)`, scaled to sum to 1 along `dim`."},
            {"log_softmax", log_softmax, "The logarithm of `softmax`, without underflow."}}))
    define(
        module, name, [own = function](In x, std::int64_t dim) { return own(x, dim); }, "input"_a,
        "dim"_a = -1, doc);
  define(
      module, "leaky_relu", [](In x, double slope) { return leaky_relu(x, slope); }, "input"_a,
      "negative_slope"_a = 0.01,
      "`input` where it is positive, and `negative_slope * input` elsewhere.");
  define(
      module, "elu", [](In x, double alpha) { return elu(x, alpha); }, "input"_a, "alpha"_a = 1.0,
      "`input` where it is positive, and `alpha * expm1(input)` elsewhere.");
  define(
      module, "gelu", [](In x, Approximate how) { return gelu(x, how); }, "input"_a,
      "approximate"_a = "none",
      "`input` times its normal distribution function, exactly or by the formula in 'tanh'.");
  define(
      module, "softplus",
      [](In x, double beta, double threshold) { return softplus(x, beta, threshold); }, "input"_a,
      "beta"_a = 1.0, "threshold"_a = 20.0,
      "`log1p(exp(beta * input)) / beta`, or `input` where `beta * input` is over `threshold`.");
  define(
      module, "hardtanh", [](In x, double low, double high) { return hardtanh(x, low, high); },
      "input"_a, "min_val"_a = -1.0, "max_val"_a = 1.0,
      "`input`, clipped to the range from `min_val` to `max_val`.");
}

/// The functions for one number of spatial axes.
struct Spatial {
  const char* suffix;
  decltype(&conv1d) conv;
  decltype(&conv_transpose1d) conv_transpose;
  decltype(&max_pool1d) max_pool;
  decltype(&avg_pool1d) avg_pool;
  decltype(&adaptive_avg_pool1d) adaptive_avg_pool, adaptive_max_pool;
};

void bind_windows(nb::module_& module, const Spatial& of) {
  const auto name = [&](const char* stem) { return std::string(stem) + of.suffix; };
  define(
      module, name("conv").c_str(),
      [conv = of.conv](In x, In weight, OptionalArray bias, Sizes stride,
                       const std::variant<std::string, Dims>& padding, Sizes dilation,
                       std::int64_t groups, Activation activation) {
        const auto* const word = std::get_if<std::string>(&padding);
        if (word != nullptr && *word != "same" && *word != "valid")
          throw ArgumentError("padding must be 'same', 'valid' or integers, not '" + *word + "'");
        return conv(x, weight,
                    {bias, stride, word != nullptr ? Dims{0} : std::get<Dims>(padding),
                     word != nullptr && *word == "same", dilation, groups, activation});
      },
      "input"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0,
      "dilation"_a = 1, "groups"_a = 1, nb::kw_only(), "activation"_a = "none",
      "Slides `weight`, of shape (out channels, in channels / groups, ...), over `input`, of shape "
      "(batch, channels, ...). `padding` may be 'same'. `activation` is applied after the bias.");
  define(
      module, name("conv_transpose").c_str(),
      [conv = of.conv_transpose](In x, In weight, OptionalArray bias, Sizes stride, Sizes padding,
                                 Sizes extra, std::int64_t groups, Sizes dilation) {
        return conv(x, weight, {bias, stride, padding, extra, groups, dilation});
      },
      "input"_a, "weight"_a, "bias"_a = nb::none(), "stride"_a = 1, "padding"_a = 0,
      "output_padding"_a = 0, "groups"_a = 1, "dilation"_a = 1,
      "The transpose of a convolution. `weight` has the shape (in channels, out channels / groups, "
      "...).");
  define(
      module, name("max_pool").c_str(),
      [pool = of.max_pool](In x, Sizes size, OptionalSizes stride, Sizes padding, Sizes dilation,
                           bool ceil_mode) {
        return pool(x, size, {stride, padding, dilation, ceil_mode});
      },
      "input"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, "dilation"_a = 1,
      "ceil_mode"_a = false,
      "The greatest element of each window. The stride is by default the window's size.");
  define(
      module, name("avg_pool").c_str(),
      [pool = of.avg_pool](In x, Sizes size, OptionalSizes stride, Sizes padding, bool ceil_mode,
                           bool counts_padding, std::optional<std::int64_t> divisor) {
        return pool(x, size, {stride, padding, ceil_mode, counts_padding, divisor});
      },
      "input"_a, "kernel_size"_a, "stride"_a = nb::none(), "padding"_a = 0, "ceil_mode"_a = false,
      "count_include_pad"_a = true, "divisor_override"_a = nb::none(),
      "The mean of each window. The stride is by default the window's size.");
  for (const bool takes_max : {false, true}) {
    define(
        module, name(takes_max ? "adaptive_max_pool" : "adaptive_avg_pool").c_str(),
        [pool = takes_max ? of.adaptive_max_pool : of.adaptive_avg_pool](In x, Sizes size) {
          return pool(x, size);
        },
        "input"_a, "output_size"_a,
        "Pools over windows that give the result the spatial lengths `output_size`.");
  }
}

void bind_layers(nb::module_& module) {
  define(
      module, "linear",
      [](In x, In weight, OptionalArray bias, Activation activation) {
        return linear(x, weight, {bias, activation});
      },
      "input"_a, "weight"_a, "bias"_a = nb::none(), nb::kw_only(), "activation"_a = "none",
      "`input @ weight.T + bias`, and then the `activation`.");
  define(
      module, "embedding",
      [](In x, In weight, std::optional<std::int64_t> fixed) {
        return embedding(x, weight, {fixed});
      },
      "input"_a, "weight"_a, "padding_idx"_a = nb::none(),
      "The row of `weight` for each integer of `input`. The row `padding_idx` gets no gradient.");
  module.def(
      "batch_norm",
      [](ArrayLike x, std::optional<ArrayLike> mean, std::optional<ArrayLike> var,
         std::optional<ArrayLike> weight, std::optional<ArrayLike> bias, bool training,
         double momentum, double eps) {
        const auto given = [](const std::optional<ArrayLike>& own, bool is_written) {
          if (own && is_written && !is_array(own->object))
            throw ArgumentError(
                "batch_norm: in training, the running statistics must be ndfuse's own arrays, as "
                "they are written");
          return own ? std::optional(own->array()) : none;
        };
        const Array input = x.values();
        const BatchNormOptions options = {given(mean, training),
                                          given(var, training),
                                          given(weight, false),
                                          given(bias, false),
                                          training,
                                          momentum,
                                          eps};
        const MaybeWithoutGil unlocked;
        return batch_norm(input, options);
      },
      "input"_a, "running_mean"_a.none(), "running_var"_a.none(), "weight"_a = nb::none(),
      "bias"_a = nb::none(), "training"_a = false, "momentum"_a = 0.1, "eps"_a = 1e-5,
      "Normalises each channel. In training it uses the batch's statistics, and updates the "
      "running ones in place.");
  define(
      module, "layer_norm",
      [](In x, Sizes shape, OptionalArray weight, OptionalArray bias, double eps) {
        return layer_norm(x, shape, {weight, bias, eps});
      },
      "input"_a, "normalized_shape"_a, "weight"_a = nb::none(), "bias"_a = nb::none(),
      "eps"_a = 1e-5,
      "Gives the last axes, which are `normalized_shape`, a mean of 0 and a variance of 1.");
  define(
      module, "rms_norm",
      [](In x, Sizes shape, OptionalArray weight, std::optional<double> eps) {
        return rms_norm(x, shape, {weight, eps});
      },
      "input"_a, "normalized_shape"_a, "weight"_a = nb::none(), "eps"_a = nb::none(),
      "Divides by the root mean square of the last axes, which are `normalized_shape`.");
  module.def("manual_seed", manual_seed, "seed"_a,
             "Seeds the generator that dropout uses if it is given none.");
  define(
      module, "dropout",
      [](In x, double p, bool training, Generator* generator) {
        return dropout(x, {p, training, generator});
      },
      "input"_a, "p"_a = 0.5, "training"_a = true, nb::kw_only(), "generator"_a = nb::none(),
      "Sets elements to 0 with probability `p`, and scales the rest by `1 / (1 - p)`.");
  define(
      module, "scaled_dot_product_attention",
      [](In query, In key, In value, OptionalArray mask, double p, bool is_causal,
         std::optional<double> scale, bool is_grouped, Generator* generator) {
        return scaled_dot_product_attention(query, key, value,
                                            {mask, p, is_causal, scale, is_grouped, generator});
      },
      "query"_a, "key"_a, "value"_a, "attn_mask"_a = nb::none(), "dropout_p"_a = 0.0,
      "is_causal"_a = false, "scale"_a = nb::none(), "enable_gqa"_a = false, nb::kw_only(),
      "generator"_a = nb::none(),
      "`softmax(query @ key.mT * scale) @ value`, a block at a time. A mask of bools says which "
      "keys "
      "a query may see, and one of floats is added to the scores.");
}

LstmState state_from(const std::vector<Array>& hx) {
  if (hx.size() != 2) throw ArgumentError("hx must be the pair of the hidden and the cell state");
  return {hx[0], hx[1]};
}

void bind_lstm(nb::module_& module) {
  using List = const std::vector<Array>&;
  define(
      module, "lstm_cell",
      [](In x, List hx, In w_ih, In w_hh, OptionalArray b_ih, OptionalArray b_hh) {
        const auto [h, c] = lstm_cell(x, state_from(hx), {w_ih, w_hh, b_ih, b_hh});
        return Arrays{{h, c}};
      },
      "input"_a, "hx"_a, "w_ih"_a, "w_hh"_a, "b_ih"_a = nb::none(), "b_hh"_a = nb::none(),
      "One step of an LSTM. `hx` and the result are pairs of a hidden and a cell state.");
  define(
      module, "lstm",
      [](In x, const std::optional<std::vector<Array>>& hx, List params, bool has_biases,
         bool bidirectional, bool batch_first) {
        const std::size_t each = has_biases ? 4 : 2;
        if (params.size() % each != 0)
          throw ArgumentError("lstm: params must have " + std::to_string(each) +
                              " arrays for each layer and direction");
        std::vector<LstmWeights> weights;
        for (std::size_t i = 0; i < params.size(); i += each) {
          weights.push_back(
              has_biases ? LstmWeights{params[i], params[i + 1], params[i + 2], params[i + 3]}
                         : LstmWeights{params[i], params[i + 1]});
        }
        const auto [output, last] = lstm(
            x, weights, {hx ? std::optional(state_from(*hx)) : none, bidirectional, batch_first});
        return Arrays{{output, last.h, last.c}};
      },
      "input"_a, "hx"_a.none(), "params"_a, "has_biases"_a = true, nb::kw_only(),
      "bidirectional"_a = false, "batch_first"_a = false,
      "Runs layers of LSTM over (steps, batch, features), and returns the output and the last "
      "hidden "
      "and cell states. `params` has `w_ih, w_hh, b_ih, b_hh` for each layer and direction in "
      "turn.");
}

void bind_losses(nb::module_& module) {
  const auto reduction = "reduction"_a = "mean";
  define(
      module, "mse_loss", [](In x, In y, Reduction how) { return mse_loss(x, y, how); }, "input"_a,
      "target"_a, nb::kw_only(), reduction, "The squared differences.");
  define(
      module, "l1_loss", [](In x, In y, Reduction how) { return l1_loss(x, y, how); }, "input"_a,
      "target"_a, nb::kw_only(), reduction, "The absolute differences.");
  define(
      module, "huber_loss",
      [](In x, In y, Reduction how, double delta) { return huber_loss(x, y, how, delta); },
      "input"_a, "target"_a, reduction, "delta"_a = 1.0,
      "Half the squared differences where they are under `delta`, and beyond that a line.");
  define(
      module, "smooth_l1_loss",
      [](In x, In y, Reduction how, double beta) { return smooth_l1_loss(x, y, how, beta); },
      "input"_a, "target"_a, nb::kw_only(), reduction, "beta"_a = 1.0,
      "`huber_loss` with a `delta` of `beta`, divided by `beta`.");
  define(
      module, "kl_div",
      [](In x, In y, Reduction how, bool is_log) { return kl_div(x, y, how, is_log); }, "input"_a,
      "target"_a, nb::kw_only(), reduction, "log_target"_a = false,
      "The Kullback-Leibler divergence of `target` from the log-probabilities `input`.");
  define(
      module, "binary_cross_entropy",
      [](In x, In y, OptionalArray weight, Reduction how) {
        return binary_cross_entropy(x, y, {weight, how});
      },
      "input"_a, "target"_a, "weight"_a = nb::none(), nb::kw_only(), reduction,
      "The cross entropy of the probabilities `input`.");
  define(
      module, "binary_cross_entropy_with_logits",
      [](In x, In y, OptionalArray weight, Reduction how, OptionalArray positive) {
        return binary_cross_entropy_with_logits(x, y, {weight, how, positive});
      },
      "input"_a, "target"_a, "weight"_a = nb::none(), nb::kw_only(), reduction,
      "pos_weight"_a = nb::none(), "The cross entropy of `sigmoid(input)`, without overflow.");
  define(
      module, "nll_loss",
      [](In x, In y, OptionalArray weight, std::int64_t ignored, Reduction how) {
        return nll_loss(x, y, {weight, ignored, how});
      },
      "input"_a, "target"_a, "weight"_a = nb::none(), nb::kw_only(), "ignore_index"_a = -100,
      reduction, "Minus the log-probability of each label. The classes are along axis 1.");
  define(
      module, "cross_entropy",
      [](In x, In y, OptionalArray weight, std::int64_t ignored, Reduction how, double smoothing) {
        return cross_entropy(x, y, {weight, ignored, how, smoothing});
      },
      "input"_a, "target"_a, "weight"_a = nb::none(), nb::kw_only(), "ignore_index"_a = -100,
      reduction, "label_smoothing"_a = 0.0,
      "`nll_loss` of `log_softmax(input, 1)`. `target` is labels, or each class's probability.");
}

}  // namespace

void bind_nn(nb::module_& module) {
  bind_activations(module);
  bind_windows(module, {"1d", conv1d, conv_transpose1d, max_pool1d, avg_pool1d, adaptive_avg_pool1d,
                        adaptive_max_pool1d});
  bind_windows(module, {"2d", conv2d, conv_transpose2d, max_pool2d, avg_pool2d, adaptive_avg_pool2d,
                        adaptive_max_pool2d});
  bind_windows(module, {"3d", conv3d, conv_transpose3d, max_pool3d, avg_pool3d, adaptive_avg_pool3d,
                        adaptive_max_pool3d});
  bind_layers(module);
  bind_lstm(module);
  bind_losses(module);
}

}  // namespace ndfuse::python
