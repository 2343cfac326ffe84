// The LSTM. The input's share of the gates is one product for all steps.
#include "functions/nn/common.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/parts.hpp"

namespace ndfuse::nn {
namespace {

/// Checks `weights`, and gives the length of a hidden state.
std::int64_t hidden_size(std::string_view op, const LstmWeights& weights, const Array& input) {
  require_floats(op, input);
  const std::int64_t hidden = weights.weight_hh.ndim() == 2 ? weights.weight_hh.shape(1) : 0;
  require_parameter(op, "weight_hh", weights.weight_hh, {4 * hidden, hidden}, input);
  require_parameter(op, "weight_ih", weights.weight_ih, {4 * hidden, input.shape(-1)}, input);
  require_parameter(op, "bias_ih", weights.bias_ih, {4 * hidden}, input);
  require_parameter(op, "bias_hh", weights.bias_hh, {4 * hidden}, input);
  return hidden;
}

void require_state(std::string_view op, const LstmState& state, const Shape& shape,
                   const Array& input) {
  require_parameter(op, "the hidden state", state.h, shape, input);
  require_parameter(op, "the cell state", state.c, shape, input);
}

Array widened(const Array& x) { return as_dtype(x, working_dtype(x.dtype())); }

Array input_share(const Array& given, const LstmWeights& weights) {
  const Array input = widened(given);
  if (!weights.bias_ih || !weights.bias_hh)
    return linear(input, weights.weight_ih, {weights.bias_ih ? weights.bias_ih : weights.bias_hh});
  return linear(input, weights.weight_ih, {*weights.bias_ih + *weights.bias_hh});
}

LstmState next_state(const Array& share, const LstmState& state, const Array& weight_hh) {
  const Views gates = split(share + linear(state.h, weight_hh), 4, {-1});
  const Array c = (sigmoid(gates[1]) * state.c) + (sigmoid(gates[0]) * tanh(gates[2]));
  return {sigmoid(gates[3]) * tanh(c), c};
}

}  // namespace

LstmState lstm_cell(const Array& input, const LstmState& hx, const LstmWeights& weights) {
  const ApiCall call("lstm_cell", input);
  if (input.ndim() == 0) fail<ShapeError>("lstm_cell: an input of rank 0 has no features");
  Shape shape = input.shape();
  shape.back() = hidden_size("lstm_cell", weights, input);
  require_state("lstm_cell", hx, shape, input);
  const LstmState next = next_state(input_share(input, weights), hx, widened(weights.weight_hh));
  const DType dtype = result_type(input.dtype(), weights.weight_ih.dtype());
  return {as_dtype(next.h, dtype), as_dtype(next.c, dtype)};
}

LstmResult lstm(const Array& input, const std::vector<LstmWeights>& params,
                const LstmOptions& options) {
  const ApiCall call("lstm", input);
  const std::size_t directions = options.bidirectional ? 2 : 1;
  if (params.empty() || params.size() % directions != 0)
    fail<ArgumentError>("lstm: ", params.size(), " sets of weights do not make layers of ",
                        directions, " directions");
  if (input.ndim() != 3 || input.shape(options.batch_first ? 1 : 0) == 0)
    fail<ShapeError>("lstm: shape ", input.shape(), " is not one of steps, a batch and features");
  Array x = options.batch_first ? swapaxes(input, 0, 1) : input;
  const std::int64_t steps = x.shape(0);
  const Shape shape = {std::ssize(params), x.shape(1), hidden_size("lstm", params[0], x)};
  const Array zero = zeros(shape, {x.dtype(), x.device()});
  const LstmState first = options.hx.value_or(LstmState{zero, zero});
  require_state("lstm", first, shape, x);
  Arrays last_h;
  Arrays last_c;
  Arrays sides;
  for (std::size_t i = 0; i < params.size(); ++i) {
    if (hidden_size("lstm", params[i], x) != shape.back())
      fail<ShapeError>("lstm: its layers have hidden states of different lengths");
    const Array shares = input_share(x, params[i]);
    const Array recurrent = widened(params[i].weight_hh);
    LstmState state = {first.h(i), first.c(i)};
    Arrays outputs(steps);
    for (std::int64_t done = 0; done < steps; ++done) {
      const std::int64_t step = i % directions == 0 ? done : steps - 1 - done;
      state = next_state(shares(step), state, recurrent);
      outputs[step] = state.h;
    }
    last_h.push_back(state.h);
    last_c.push_back(state.c);
    sides.push_back(stack(outputs));
    if (sides.size() < directions) continue;
    x = directions == 1 ? sides[0] : concat(sides, {-1});
    sides.clear();
  }
  const DType dtype = result_type(input.dtype(), params[0].weight_ih.dtype());
  x = as_dtype(x, dtype);
  return {options.batch_first ? swapaxes(x, 0, 1) : x,
          {as_dtype(stack(last_h), dtype), as_dtype(stack(last_c), dtype)}};
}

}  // namespace ndfuse::nn
