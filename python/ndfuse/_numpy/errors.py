"""The errors that are both ndfuse's and NumPy's."""

import numpy as np

from ndfuse import _errors


class AxisError(_errors.AxisError, np.exceptions.AxisError):
    pass


class LinAlgError(_errors.LinAlgError, np.linalg.LinAlgError):
    pass
