"""Two published networks, as functions of their weights.

`nn` is `ndfuse.nn`. PyTorch's `torch.nn.functional` works too, as the two have the same calls.
"""

from collections.abc import Mapping
from typing import Any

Weights = Mapping[str, Any]


def minilm(nn: Any, weights: Weights, tokens: Any, is_token: Any) -> Any:
    """all-MiniLM-L6-v2's unit vector for each row of `tokens`. `is_token` is false for padding."""

    def pair(name: str) -> tuple[Any, Any]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def normalised(x: Any, name: str) -> Any:
        return nn.layer_norm(x, (384,), *pair(f"{name}.LayerNorm"), eps=1e-12)

    batch, length = tokens.shape
    x = nn.embedding(tokens, weights["embeddings.word_embeddings.weight"])
    x = x + weights["embeddings.position_embeddings.weight"][:length]
    x = normalised(x + weights["embeddings.token_type_embeddings.weight"][0], "embeddings")
    for layer in (f"encoder.layer.{number}" for number in range(6)):
        query, key, value = (
            nn.linear(x, *pair(f"{layer}.attention.self.{part}"))
            .reshape(batch, length, 12, 32)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        heads = nn.scaled_dot_product_attention(query, key, value, is_token[:, None, None, :])
        mixed = nn.linear(
            heads.swapaxes(1, 2).reshape(x.shape), *pair(f"{layer}.attention.output.dense")
        )
        x = normalised(x + mixed, f"{layer}.attention.output")
        wide = nn.gelu(nn.linear(x, *pair(f"{layer}.intermediate.dense")))
        x = normalised(x + nn.linear(wide, *pair(f"{layer}.output.dense")), f"{layer}.output")
    total = (x * is_token[:, :, None]).sum(1)
    return total / (total * total).sum(1)[:, None] ** 0.5


def resnet18(nn: Any, weights: Weights, images: Any) -> Any:
    """The scores of ImageNet's 1,000 classes, for normalised images (batch, 3, 224, 224)."""

    def unit(x: Any, conv: str, norm: str, stride: int = 1) -> Any:
        kernel = weights[f"{conv}.weight"]
        statistics = (
            weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return nn.batch_norm(nn.conv2d(x, kernel, None, stride, kernel.shape[-1] // 2), *statistics)

    x = nn.max_pool2d(nn.relu(unit(images, "conv1", "bn1", 2)), 3, 2, 1)
    for block in (f"layer{stage}.{number}" for stage in range(1, 5) for number in range(2)):
        shrinks = f"{block}.downsample.0.weight" in weights
        y = nn.relu(unit(x, f"{block}.conv1", f"{block}.bn1", 2 if shrinks else 1))
        if shrinks:
            x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = nn.relu(x + unit(y, f"{block}.conv2", f"{block}.bn2"))
    features = nn.adaptive_avg_pool2d(x, 1).reshape(-1, 512)
    return nn.linear(features, weights["fc.weight"], weights["fc.bias"])
