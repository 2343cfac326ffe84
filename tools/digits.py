"""Saves the pixels of scikit-learn's handwritten digits, without their labels, and prints the path.

The data are UCI's optical digits, by E. Alpaydin and C. Kaynak.
"""

import sys

import numpy as np
from sklearn.datasets import load_digits

if __name__ == "__main__":
    np.save(sys.argv[1], np.ascontiguousarray(load_digits().data))
    print(sys.argv[1])
