"""NumPy's whole namespace, on ndfuse's arrays: `import ndfuse.numpy as np`.

ndfuse runs the functions that fuse or that programs spend their time in, and NumPy the rest.
"""

import sys as _sys
from typing import TYPE_CHECKING as _TYPE_CHECKING

from ndfuse import _fallback
from ndfuse._numpy import classes as _classes
from ndfuse._numpy import submodules as _submodules
from ndfuse._numpy.mirror import mirror as _mirror

_classes.derive_scalars()
_fallback.be_like_numpy(True)

if _TYPE_CHECKING:
    from numpy import *  # noqa: F403
else:
    globals().update(_classes.STAND_INS, **_classes.truths())

_mirror(_sys.modules[__name__])
_submodules.install()
