"""Whole programs: random ones, the demo, and those of the documentation."""

import re
import subprocess

import numpy as np
import pytest
from sklearn.datasets import load_digits, load_wine

import ndfuse as nd
import random_programs
from support import BUILD, LONG, ROOT


def test_random_programs_agree_with_numpy():
    assert [
        seed for seed in range(3000 if LONG else 200) if not random_programs.run(seed, nd)
    ] == []


def lloyd(table, k):
    spread = table.std(axis=0)
    x = (table - table.mean(axis=0)) / np.where(spread > 0, spread, 1)
    centres, previous = x[:: len(x) // k][:k], None
    while True:
        distances = ((x[:, None] - centres) ** 2).sum(axis=2)
        labels = distances.argmin(axis=1)
        if np.array_equal(labels, previous):
            return labels, distances.min(axis=1).sum()
        centres, previous = np.array([x[labels == j].mean(axis=0) for j in range(k)]), labels


@pytest.mark.parametrize(
    ("dataset", "k", "name"), [(load_digits, 10, "x.npy"), (load_wine, 3, "x.csv.gz")]
)
def test_the_demo_clusters_as_numpy_does(tmp_path, dataset, k, name):
    table = dataset().data
    if name.endswith(".npy"):
        np.save(tmp_path / name, table)
    else:
        np.savetxt(tmp_path / name, table, delimiter=",")
    command = [BUILD / "examples/kmeans", tmp_path / name, str(k), tmp_path / "labels.npy"]
    output = subprocess.check_output(command, text=True)
    labels, inertia = lloyd(table, k)
    np.testing.assert_array_equal(np.load(tmp_path / "labels.npy"), labels)
    assert float(re.search(r"inertia: +(\S+)", output)[1]) == pytest.approx(inertia, rel=1e-12)


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))], ids=lambda p: p.name
)
def test_documentation_links_and_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = page.read_text()
    for target in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / target).exists()
    names = {"nd": nd, "np": np}
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, names)
