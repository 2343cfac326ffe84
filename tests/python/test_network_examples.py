"""The examples of gradients and networks, against published and exact results."""

import re
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from sklearn.datasets import load_sample_images

from support import BUILD, ROOT


def output_of(script, *args):
    return subprocess.check_output([sys.executable, ROOT / script, *args], text=True, timeout=300)


def require(model, *names):
    try:
        for name in ("model.safetensors", *names):
            hf_hub_download(model, name)
    except OSError as error:
        pytest.skip(f"{model} cannot be downloaded: {error}")


def test_the_cnn_learns_the_digits(tmp_path):
    digits = output_of("tools/digits.py", tmp_path / "digits.npz").strip()
    output = subprocess.check_output(
        [BUILD / "examples/digits_cnn", digits], text=True, timeout=300
    )
    assert float(re.search(r"accuracy: (\S+)", output)[1]) >= 0.98


def test_the_diffusivity_is_found():
    last = output_of("examples/fit_diffusion.py").splitlines()[-1]
    assert float(re.search(r"diffusivity (\S+),", last)[1]) == pytest.approx(0.7, abs=1e-3)


def test_minilm_gives_the_similarities_that_its_authors_publish():
    require("sentence-transformers/all-MiniLM-L6-v2", "tokenizer.json")
    sentences = [
        "The weather is lovely today.",
        "It's so sunny outside!",
        "He drove to the stadium.",
    ]
    rows = [line.split()[:3] for line in output_of("examples/minilm.py", *sentences).splitlines()]
    published = [[1, 0.6660, 0.1046], [0.6660, 1, 0.1411], [0.1046, 0.1411, 1]]
    np.testing.assert_allclose(np.array(rows, float), published, atol=1.5e-4)


def test_resnet_gives_the_chances_that_timm_does():
    require("timm/resnet18.a1_in1k")
    temple = next(name for name in load_sample_images().filenames if "china" in name)
    rows = re.findall(r"class (\d+): (\S+)", output_of("examples/resnet.py", temple))
    from_timm = [[442, 0.6708], [483, 0.0716], [663, 0.0611]]  # version 1.0.32, on the same pixels
    np.testing.assert_allclose(np.array(rows, float), from_timm, rtol=0, atol=0.01)
