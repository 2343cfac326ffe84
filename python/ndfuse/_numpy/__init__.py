"""NumPy's functions on ndfuse's arrays. Only this package and `ndfuse.numpy` import NumPy.

A *native* function is ndfuse's own way to answer one of NumPy's, with NumPy's arguments and
results. It returns `NotImplemented`, or raises, for arguments that it does not take. Those calls,
and the functions that have no native one, go to NumPy through `bridge`.
"""
