"""Prints the likeliest ImageNet classes of a picture, by the published model resnet18.a1_in1k.

Usage: resnet.py PICTURE   It needs the packages huggingface_hub and Pillow.
"""

import sys

from huggingface_hub import hf_hub_download
from networks import resnet18
from PIL import Image, ImageOps

import ndfuse as nd


def main(path: str) -> None:
    weights = nd.load(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    assert isinstance(weights, nd.Archive)
    picture = ImageOps.fit(Image.open(path).convert("RGB"), (224, 224))
    pixels = nd.asarray(memoryview(picture.tobytes())).reshape(1, 224, 224, 3)
    normalised = (pixels / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    scores = resnet18(nd.nn, weights, nd.moveaxis(nd.astype(normalised, nd.float32), -1, 1))
    for chance, label in zip(*nd.top_k(nd.nn.softmax(scores[0]), 3), strict=True):
        print(f"class {label}: {chance:.3f}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
