"""What is a view in NumPy is one here, and what is a copy is a copy."""

import gc

import numpy as np
import pytest

import ndfuse as nd
import ndfuse.numpy as xp
from numpy_oracle import check
from support import assert_same, sample

LIKE_NUMPY = True

RESULTS = """
    x.real
    x.imag
    np.real(x)
    x.real[1:].T
    x.view()
    x.view("float64")
    x[...]
    x[1, 1, ...]
    x[[0, 1]]
    x.ravel()
    x.T.ravel()
    x.T.ravel("K")
    x[::2, 0].ravel()
    x[::2, 0].reshape(-1)
    x.flatten()
    x.conj()
    x.real.conj()
    x.astype(x.dtype)
    x.astype(x.dtype, copy=False)
    x.diagonal()
    np.diag(x)
    np.einsum("ii->i", x)
    np.einsum("ij->ji", x)
    np.fliplr(x)
    np.rot90(x)
    np.split(x, 2)[1]
    np.array_split(x, 3, axis=1)[0]
    np.hsplit(x, 2)[0]
    np.atleast_3d(x)
    np.squeeze(x[None])
    np.asarray(x)
    np.array(x)
    np.array(x, copy=False)
    np.ascontiguousarray(x)
    np.ascontiguousarray(x.T)
    np.broadcast_to(x, (2, *x.shape))
    np.lib.stride_tricks.as_strided(x, (2,), x.strides[:1])
    np.concatenate([x])
    np.stack([x])
    np.roll(x, 0)
    np.tile(x, 1)
    np.repeat(x, 1, axis=0)
    np.pad(x, 0)
    np.diff(x, 0)
    np.sum(x, axis=())
    np.add.reduce(x[None])
    np.round(x)
    np.positive(x)
    np.meshgrid(x[0], x[1])[0]
    np.nan_to_num(x, copy=False)
    np.fft.fftshift(x[:1, :1])
    np.linalg.matrix_power(x, 1)
""".strip().split("\n    ")


@pytest.mark.parametrize("side", [4, 100])
@pytest.mark.parametrize("result", RESULTS)
def test_a_write_goes_where_it_goes_in_numpy(result, side):
    code = f"before = x * 1; v = {result}; v[...] = 5; x *= 2; v, before"
    check(code, x=sample((side, side), "complex128"))


@pytest.mark.parametrize("result", RESULTS)
def test_so_it_does_from_a_pending_array(result):
    check(f"x = x + 1; v = {result}; v[...] = 5; v", x=sample((100, 100), "complex128"))


@pytest.mark.parametrize(
    "result", ["np.real(x)", "np.fliplr(x)", "np.split(x, 2)[0]", "np.asarray(x)"]
)
def test_and_from_numpys_own_functions(result):
    theirs = sample((100, 100), "complex64")
    ours = nd.asarray(theirs)
    earlier = ours * 1
    for x in (ours, theirs.copy()):
        eval(result, {"np": np, "x": x})[...] = 5
    assert_same(ours, x)
    assert_same(earlier, theirs)


@pytest.mark.parametrize(
    "code",
    [
        "x.real = 3",
        "x.imag *= 2",
        "x.real[x.imag > 0] += 1",
        "np.clip(x.real, 0, 1, x.imag)",
        "np.nan_to_num(x, copy=False)",
        "np.put_along_axis(x, np.zeros((1, 100), int), 9, 0)",
        "np.place(x, x.real > 0, [1, 2])",
        "x.partition(3); x.sort()",
        "part = x.real; x += 1; part * 1",
        "x.flags.writeable = False; x[0] = 1; x.setflags(write=True); x[0] = 2",
        "v = x[1:][::2]; v.base is x, x.base, x.real.base is x, v.flags.owndata, v.copy().base",
        "z = np.arange(4); z.resize(2, 3); z.resize(5); z, z.base",
        "for row in x: row[0] = 0",
    ],
)
def test_writes_in_place(code):
    check(code, x=sample((100, 100), "complex128"))


def test_numpys_array_is_shared_by_asarray_and_copied_by_array():
    theirs = np.zeros(3)
    xp.asarray(theirs)[0] = 1
    xp.array(theirs)[1] = 2
    xp.reshape(theirs, (3, 1))[2] = 3
    assert theirs.tolist() == [1, 0, 3]


def test_a_view_outlives_the_name_of_its_array():
    views = [xp.rot90(xp.eye(300)), (xp.eye(300) * 1j).imag, np.asarray(xp.eye(300))]
    gc.collect()
    assert [float(view.sum()) for view in views] == [300] * 3
