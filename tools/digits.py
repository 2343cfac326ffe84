"""Saves the pixels of scikit-learn's handwritten digits, and prints the path.

A .npz file gets their labels too.
The data are UCI's optical digits, by E. Alpaydin and C. Kaynak.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits

if __name__ == "__main__":
    pixels, labels = load_digits(return_X_y=True)
    if sys.argv[1].endswith(".npz"):
        np.savez(sys.argv[1], pixels=pixels, labels=labels)
    else:
        np.save(sys.argv[1], np.ascontiguousarray(pixels))
    print(sys.argv[1])
