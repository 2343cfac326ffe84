"""Calls of `nn` that read the same for PyTorch. As a script, it pickles PyTorch's results.

Each case is an expression and the shapes of its arrays `x`, `w`, `b` and `c`.
"""

import itertools
import pickle
import sys

import numpy as np

CASES = {}


def add(expressions, *shapes):
    CASES.update({f"{expression} of {shapes}": (expression, shapes) for expression in expressions})


KINKED = "relu relu6 leaky_relu elu selu gelu silu mish sigmoid logsigmoid softplus tanh hardtanh"
add(
    [f"F.{name}(4 * x) + F.{name}(x - K(x) + A(np.arange(-3, 7.0)))" for name in KINKED.split()],
    (3, 10),
)
add(
    [
        "F.gelu(3 * x, approximate='tanh')",
        "F.hardswish(4 * x) + F.hardsigmoid(4 * x) * 0 + F.softplus(9 * x, 2, 10)",
        "F.glu(x, 1) * F.softmax(x, 0)[:, :5] + F.log_softmax(99 * x, 1)[:, 5:]",
    ],
    (3, 10),
)
for rank, lengths in enumerate([(11,), (9, 8), (5, 6, 7)], 1):
    kernel = (3, 2, 2)[:rank]
    for stride, padding, dilation, groups in [
        (1, 0, 1, 1),
        (2, 1, 1, 2),
        (3, 4, 2, 1),
        (2, 2, 2, 6),
    ]:
        shapes = (2, 6, *lengths), (12, 6 // groups, *kernel), (12,)
        add([f"F.conv{rank}d(x, w, b, {stride}, {padding}, {dilation}, {groups})"], *shapes)
        extra = stride - 1
        call = (
            f"F.conv_transpose{rank}d(x, w, b, {stride}, {padding}, {extra}, {groups}, {dilation})"
        )
        add([call], shapes[0], (6, 12 // groups, *kernel), (12,))
    add([f"F.conv{rank}d(x, w, padding='same', dilation=3)"], (4, *lengths), (5, 4, *kernel))
    for stride, padding, ceil in itertools.product((None, 2), (0, 1), (False, True)):
        pools = [f"F.max_pool{rank}d(R(x), 3, {stride}, {padding}, 1, {ceil})"]
        pools += [
            f"F.avg_pool{rank}d(x, 3, {stride}, {padding}, {ceil}, {c})" for c in (False, True)
        ]
        add(pools, (2, 3, *lengths))
    for size in (1, 4, 13):
        add(
            [f"F.adaptive_{kind}_pool{rank}d(R(x), {size})" for kind in ("avg", "max")],
            (2, 3, *lengths),
        )
add(["F.conv2d(x, w, b, (1, 2), (2, 0))"], (3, 100, 20, 21), (70, 100, 3, 3), (70,))
add(["F.conv2d(x, w, None, 2)", "F.conv_transpose2d(x, w, None, 3)"], (2, 4, 8, 8), (4, 4, 1, 1))
add(["F.conv2d(x, w, None, 1, 1, 1, 5)"], (2, 5, 30, 31), (5, 1, 3, 3))
add(
    ["F.max_pool2d(x, (2, 3), (1, 2), 0, 2)", "F.avg_pool2d(x, 2, divisor_override=3)"], (3, 40, 41)
)
for rows in ((), (5,), (4, 33)):
    add(["F.linear(x, w, b)", "F.linear(x, w)"], (*rows, 19), (70, 19), (70,))
add(["F.embedding(A([[1, 0], [1, 4]]), x)", "F.embedding(A([1, 4, 2]), x, -1)"], (5, 3))
add(
    [
        "F.batch_norm(x, None, None, w, b, True)",
        "F.batch_norm(x, K(w), K(b * b), w, b)",
        "running(F, x, K(w) * 1, K(b * b))",
    ],
    (4, 3, 5, 6),
    (3,),
    (3,),
)
add(
    ["F.layer_norm(x, (5, 6), w, b)", "F.rms_norm(x, (5, 6), w)", "F.layer_norm(x, (6,))"],
    (4, 5, 6),
    (5, 6),
    (5, 6),
)
for reduction in ("none", "mean", "sum"):
    paired = [
        "mse_loss(x, w",
        "l1_loss(x, w",
        "huber_loss(x, w, delta=0.7",
        "smooth_l1_loss(x, w, beta=0.4",
    ]
    paired += ["kl_div(x, F.softmax(w, 1)", "kl_div(x, w, log_target=True"]
    paired += ["binary_cross_entropy(F.sigmoid(x), F.sigmoid(w), K(b * b)"]
    paired += ["binary_cross_entropy_with_logits(9 * x, F.sigmoid(w), pos_weight=K(b * b)"]
    paired += ["cross_entropy(x, F.softmax(w, 1), K(b * b), label_smoothing=0.2"]
    for labels, options in [("0, 3, 1, 1", ""), ("2, -100, 0, 3", ", K(b * b)")]:
        paired += [f"{name}(x, A([{labels}]){options}" for name in ("nll_loss", "cross_entropy")]
        paired += [f"cross_entropy(x, A([{labels}]){options}, label_smoothing=0.1"]
    add([f"F.{call}, reduction='{reduction}')" for call in paired], (4, 5), (4, 5), (5,))
add(["F.cross_entropy(x, A([[0, 2], [1, 1]]))", "F.cross_entropy(x[0, :, 0], A(1))"], (2, 3, 2))
add(["F.binary_cross_entropy(x - K(x) + A(np.eye(2)[:, [0, 0]]), A(np.eye(2)))"], (2, 2))
for queries, keys in ((5, 7), (300, 700)):
    masks = [
        "",
        ", c",
        ", K(c) > 0.5",
        ", is_causal=True, scale=0.3",
        ", A(np.arange(c.shape[0])[:, None] > 1)",
    ]
    shapes = (2, 2, queries, 8), (2, 2, keys, 8), (2, 2, keys, 6), (queries, keys)
    add([f"F.scaled_dot_product_attention(x, w, b{mask})" for mask in masks], *shapes)
add(
    ["F.scaled_dot_product_attention(x, w, b, c, enable_gqa=True)"],
    (2, 6, 4, 3),
    (2, 2, 5, 3),
    (2, 2, 5, 3),
    (6, 4, 5),
)
add(["T.lstm_cell(x, (x * x, 1 - x), w, b, c, c * c)"], (2, 3), (12, 3), (12, 3), (12,))
add([f"lstm(x, w, b, c, {both})" for both in (False, True)], (5, 2, 6), (12, 6), (12, 3), (12,))

OPTIMIZERS = [
    ("SGD", {"lr": 0.1}),
    ("SGD", {"lr": 0.1, "momentum": 0.9, "weight_decay": 0.1, "nesterov": True}),
    ("Adagrad", {"weight_decay": 0.1}),
    ("RMSprop", {}),
    ("RMSprop", {"momentum": 0.5, "weight_decay": 0.1}),
    ("Adam", {"weight_decay": 0.1, "betas": (0.8, 0.9)}),
    ("AdamW", {}),
]


def arrays_for(shapes, seed=0):
    rng = np.random.default_rng(seed)
    return [rng.standard_normal(shape) for shape in shapes]


def running(functions, x, mean, var):
    return functions.batch_norm(x, mean, var, training=True), mean, var


def evaluate(expression, arrays, functions, base, asarray, constant, run_lstm):
    """The case's results as a list. `K` makes a constant, and `R` makes ties."""

    def lstm(x, w, b, c, both):
        state = x[:1, :, :3][[0] * (2 + 2 * both)]
        layers = [w, b, c, c * c] + [w * w, -b, c, -c] * both
        layers += [w if both else b * b, b, -c, c] * (1 + both)
        return run_lstm(x, (state, state * state), layers, both)

    names = dict(zip("xwbc", arrays, strict=False))
    names |= {"F": functions, "T": base, "A": asarray, "K": constant, "np": np, "lstm": lstm}
    names |= {"running": running, "R": lambda x: x - constant(x) + constant(x).round()}
    result = eval(expression, names)
    return list(result) if isinstance(result, tuple) else [result]


def from_pytorch():
    import torch

    def run_lstm(x, hx, params, both):
        return torch.lstm(x, hx, params, True, 2, 0.0, False, both, False)

    found = {}
    for name, (expression, shapes) in CASES.items():
        arrays = [torch.tensor(x, requires_grad=True) for x in arrays_for(shapes)]
        values = evaluate(
            expression, arrays, torch.nn.functional, torch, torch.tensor, torch.detach, run_lstm
        )
        weights = map(torch.tensor, arrays_for([y.shape for y in values], 1))
        total = sum((y * weight).sum() for y, weight in zip(values, weights, strict=True))
        gradients = torch.autograd.grad(total, arrays, materialize_grads=True)
        found[name] = [y.detach().numpy() for y in (*values, *gradients)]
    for number, (name, options) in enumerate(OPTIMIZERS):
        param, *gradients = map(torch.tensor, arrays_for([(7, 3)] * 6))
        optimizer = getattr(torch.optim, name)([param], **options)
        for param.grad in gradients:
            optimizer.step()
        found[number] = param.numpy()
    return found


if __name__ == "__main__":
    pickle.dump(from_pytorch(), sys.stdout.buffer)
