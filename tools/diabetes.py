"""Writes the tutorial's table, the diabetes data that scikit-learn ships, to the file named."""

import sys

import numpy as np
from sklearn.datasets import load_diabetes

if __name__ == "__main__":
    data = load_diabetes(scaled=False)
    header = ",".join([*data.feature_names, "progression"])
    table = np.column_stack([data.data, data.target])
    np.savetxt(sys.argv[1], table, "%g", ",", header=header, comments="")
