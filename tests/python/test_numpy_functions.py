"""The functions that ndfuse runs itself for `ndfuse.numpy`, against NumPy on each kind of dtype."""

import numpy as np
import pytest

import ndfuse as nd
import ndfuse.numpy as xp
from numpy_oracle import check
from support import DTYPES, sample

LIKE_NUMPY = True
KINDS = ["bool", "uint8", "int32", "int64", "float32", "float64", "complex128"]
UFUNCS = sorted({x.__name__ for x in vars(np).values() if isinstance(x, np.ufunc)})

# Each line is one call, which ndfuse must run by itself on float64. x and y are 4 by 6, v has 6
# elements, and s is a positive definite 4 by 4.
NATIVE = """
    np.array(x), np.array([v, v]), np.array(v, ndmin=3), np.asarray([1, 2.5]), np.copy(x.T)
    np.array([x[0, 0], x[1, 1]]), np.array(x[0, 0]), np.array(range(3)), np.array([])
    np.zeros((2, 3), x.dtype), np.ones(2, int), np.full((2, 2), x[0, 0]), np.full(2, 7)
    np.zeros_like(x), np.ones_like(x, shape=2), np.full_like(x, 1), np.zeros_like([1, 2])
    np.arange(5), np.arange(1, 2, 0.1), np.arange(5, 0, -2, dtype="float32"), np.arange(3.0)
    np.linspace(0, 1, 7), np.linspace(2, 3, 4, endpoint=False), np.eye(3, k=1), np.identity(2)
    np.meshgrid(v, x[:, 0]), np.meshgrid(v, v, indexing="ij"), np.diag(v, -1), np.diag(x, 1)
    np.ascontiguousarray(x.T).flags.c_contiguous, np.asfortranarray(x).flags.f_contiguous
    np.copyto(x, y, where=x > y)
    np.fill_diagonal(x, 1)
    np.reshape(x, (3, -1)), np.reshape(x, 24, order="F"), np.ravel(x.T), np.transpose(x)
    np.expand_dims(x, 1), np.squeeze(x[:1]), np.swapaxes(x, 0, 1), np.moveaxis(x, 0, -1)
    np.flip(x), np.fliplr(x), np.flipud(x), np.roll(x, 2), np.roll(x, (1, -1), (0, 1))
    np.atleast_1d(v), np.atleast_2d(v), np.atleast_3d(v), np.broadcast_to(v, (2, 6))
    np.concatenate([x, y]), np.concatenate((x, y), axis=None), np.stack([x, y], -1)
    np.vstack([v, x]), np.hstack([v, 1]), np.dstack([x, y]), np.column_stack([x.T, v])
    np.append(v, [1, 2]), np.append(x, y, axis=1), np.tile(v, (2, 2)), np.repeat(x, 2, axis=0)
    np.split(x, 2), np.split(x, [1, 4], axis=1), np.unstack(x), np.tril(x), np.triu(x, 1)
    np.pad(x, 1), np.pad(x, ((1, 0), (0, 2)), "edge"), np.pad(v, 2, mode="reflect")
    np.where(x > y, x, 0), np.where(x > y), np.select([x > y, x == y], [x, y])
    np.nonzero(x), np.flatnonzero(x), np.argwhere(x), np.take(x, [1, 7]), np.isin(x, v)
    np.sort(x), np.sort(x, axis=None), np.argsort(x, kind="stable")
    np.searchsorted(np.sort(v), x, side="right"), np.take_along_axis(x, x.argsort(stable=True), 1)
    np.sum(x), np.sum(x, 0), np.prod(x, axis=1, keepdims=True), np.sum([1, 2]), np.sum(x[:0])
    np.mean(x), np.mean(x, (0, 1)), np.std(x, axis=0, ddof=1), np.var(x), np.median(x, axis=1)
    np.max(x), np.amin(x, 0), np.argmax(x), np.argmin(x, axis=1), np.any(x), np.all(x, 0)
    np.ptp(x, axis=0)
    np.average(x, 0), np.average(x, axis=1, weights=abs(y) + 1), np.count_nonzero(x, axis=0)
    np.nansum(x), np.nanmean(x, 0), np.nanstd(x), np.nanvar(x, 1, ddof=1), np.nanmax(x)
    np.nanmin(x, 1), np.nanargmax(x), np.nanmedian(x), np.nanprod(x, 0)
    np.cumsum(x), np.cumsum(x, 1), np.cumprod(x, axis=0), np.cumulative_sum(v)
    np.diff(x), np.diff(x, 2, axis=0), np.diff(v, prepend=0)
    np.gradient(x), np.gradient(v, 0.5), np.trapezoid(x, dx=0.1)
    np.clip(x, 0, 2), np.clip(x, None, y), np.clip(x, 0.5, 1.5), np.clip(v, min=1)
    np.round(x), np.round(x, 1), np.around(x, -1)
    np.nan_to_num(x / 0), np.sinc(x), np.angle(x), np.real(x), np.imag(x), np.polyval(v, x)
    np.isclose(x, y), np.allclose(x, x), np.array_equal(x, y), np.array_equal(x, v)
    np.interp(x, np.arange(6.0), v)
    np.dot(x, y.T), np.dot(v, v), np.dot(x, v), np.dot(x, 2), np.inner(x, y), np.vdot(x, y)
    np.outer(v, x), np.kron(x, v), np.tensordot(x, y), np.trace(x), np.matmul(x, v), x @ v
    np.cross(x[:, :3], y[:, 3:])
    np.einsum("ij,kj->ik", x, y), np.einsum("ii", s), np.einsum("ij->", x), np.einsum("ji", x)
    np.linalg.norm(x), np.linalg.norm(v, 1), np.linalg.norm(x, axis=1, keepdims=True)
    np.linalg.norm(x, 2), np.linalg.norm(v, np.inf), np.linalg.norm(x, "fro")
    np.linalg.solve(s, x), np.linalg.inv(s), np.linalg.det(s), np.linalg.slogdet(s)
    np.linalg.cholesky(s), np.linalg.eigvalsh(s), np.linalg.matrix_power(s, 2)
    np.linalg.eigh(s)
    np.linalg.svd(s), np.linalg.svd(x, full_matrices=False).S
    np.linalg.qr(s)
    np.fft.fft(x), np.fft.ifft(v, 8), np.fft.fft2(x), np.fft.ifft2(x, norm="ortho")
    np.fft.rfft(x), np.fft.irfft(x), np.fft.rfft2(x), np.fft.irfft2(x), np.fft.fftn(x)
    np.fft.fftshift(x)
    np.add(x, y, out=x)
    np.multiply(x, 2, x)
    np.add(x, y, out=x, where=x > y)
    np.add(x, y, dtype="complex128"), np.maximum.outer(v, x)
    np.sum(x, axis=0, out=v)
    np.add.reduce(x), np.maximum.reduce(x, axis=None), np.logical_xor.reduce(x, 1, keepdims=True)
    np.add.accumulate(x), np.maximum.accumulate(x, axis=1), np.logaddexp.accumulate(v)
    np.add.at(v, [0, 0, 3], x[0, :3])
    x.dot(v), x.trace(1), x.diagonal(-1), x.round(1), x.reshape(6, 4, order="F"), x.flatten("F")
    x.sort(axis=0)
    x.tobytes(), x.T.tobytes("F"), x.conjugate(), x.view(), x.item() if x.size == 1 else x.ndim
""".strip().split("\n    ")

# Arguments that ndfuse leaves to NumPy, or that are wrong.
UNUSUAL = """
    np.sum(x, where=x > y, initial=1), np.mean(x, dtype="complex128"), x.max(initial=1)
    np.linspace(v, 1, 3), np.linspace(0, 1, 3, retstep=True), np.arange(0, 3, 0.5, dtype=int)
    np.subtract.reduce(x), np.add.reduceat(v, [0, 2]), np.divmod(x, 3), np.frexp(x)
    np.multiply.at(v, [0, 0], v[1])
    np.unique(x), np.unique(x, return_counts=True), np.unique(x, axis=0), np.percentile(x, 30)
    x.ravel("K"), x.T.reshape(-1, order="A"), x.item(3), x.take([30], mode="wrap"), x.view("uint8")
    np.pad(v, 1, "mean"), np.pad(v, 1, constant_values=1), np.bincount(x.ravel() > y.ravel())
    x.astype(float), x.astype("int16", casting="unsafe"), np.float32(x[0, 0].real)
    x.flat[3], list(x.flat), x.choose if 0 else x.compress([1, 0, 1], axis=0), x.byteswap()
    x.put([0, 7], 1)
    x.flat = v
    x.flat[::5] = 0
    x.shape = 3, 8
    x[0] = v * 1j
    x += y * 0.5
    np.sum(x, axis=2)
    np.add(x, v[:5])
    np.dot(x, y)
    np.concatenate([x, v])
    np.max(x[:0])
    np.linalg.inv(x)
    np.linalg.inv(s * 0)
    np.reshape(x, (5, 5))
    np.zeros(-1)
    np.array([[1], [2, 3]])
    x[4]
    x[0.5]
    bool(x)
    float(x)
    np.sum(x, nonsense=1)
""".strip().split("\n    ")


def arrays(dtype):
    x, y = sample((4, 6), dtype), sample((4, 6), dtype, seed=1)
    square = np.array([[9, 1, 2, 0], [1, 7, 0, 1], [2, 0, 5, 1], [0, 1, 1, 3]], dtype)
    return {"x": x, "y": y, "v": sample(6, dtype, seed=2), "s": square}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", KINDS)
@pytest.mark.parametrize("code", NATIVE + UNUSUAL)
def test_results_and_errors_are_numpys(code, dtype):
    if dtype == "bool" and "round(" in code:
        pytest.skip("the guide lists this difference: rounded bools stay bools")
    check(code, **arrays(dtype))


@pytest.fixture
def fallbacks():
    messages = []
    nd.env.log_sink = lambda level, text: messages.append(text)
    with nd.Context(log_fallbacks=True):
        yield messages
    nd.env.log_sink = None


@pytest.mark.parametrize("code", NATIVE)
def test_the_usual_calls_are_not_left_to_numpy(code, fallbacks):
    assert not isinstance(check(code, **arrays("float64")), Exception)
    assert fallbacks == []


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", UFUNCS)
def test_each_ufunc(name, fallbacks):
    operands = ["x", "x, y"][getattr(np, name).nin - 1]
    for dtype in DTYPES:
        x, y = sample((6, 6), dtype), sample((6, 6), dtype, seed=1)
        # NumPy has no one answer for a negative power or shift of integers, nor for 1 over 0.
        y = abs(y).astype(dtype) if "pow" in name or "shift" in name else y
        x = np.where(x == 0, x.dtype.type(1), x) if name == "reciprocal" else x
        y = sample((6, 6), "int32") if name == "ldexp" else y
        result = check(f"np.{name}({operands})", x=x, y=y)
        assert isinstance(result, Exception) or dtype not in ("int32", "float64") or not fallbacks
        fallbacks.clear()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize(
    "name",
    [
        "cbrt",
        "exp2",
        "fabs",
        "fmax",
        "fmin",
        "fmod",
        "frexp",
        "heaviside",
        "logaddexp2",
        "modf",
        "rint",
        "spacing",
        "float_power",
    ],
)
def test_extreme_values(name, dtype):
    limits = np.finfo(dtype)
    values = [0, 0.5, 1, 2.5, 8, limits.smallest_subnormal, limits.tiny, limits.max, np.inf, np.nan]
    x = np.array([*values, *(-each for each in values)], dtype)
    operands = (x, x[:, None])[: getattr(np, name).nin]
    ours, theirs = getattr(xp, name)(*map(nd.asarray, operands)), getattr(np, name)(*operands)
    np.testing.assert_allclose(np.array(ours), np.array(theirs), rtol=8 * limits.eps, strict=True)


@pytest.mark.parametrize(
    "name", ["gcd", "lcm", "bitwise_and", "bitwise_xor", "minimum", "fmax", "hypot"]
)
@pytest.mark.parametrize("length", [0, 1, 2, 7, 3001])
def test_reductions_and_scans_by_any_associative_op(name, length):
    x = sample((length, 3), "int64" if name != "hypot" else "float64")
    check(f"np.{name}.reduce(x); np.{name}.reduce(x, 1); np.{name}.accumulate(x)", x=x)


@pytest.mark.parametrize(
    "code",
    [
        "np.round(np.exp(x), 2) + np.cbrt(x)",
        "np.linalg.norm(x - x[0], axis=1)",
        "np.clip(np.diff(x), 0, 1)",
        "np.where(x > 0, np.deg2rad(x), np.sinc(x)).mean(axis=1)",
        "np.outer(x[0], x[1]) * 2",
        "np.polyval([1, 2, 3], x)",
        "(x * 1j + 1).real * 2",
    ],
)
def test_these_fuse(code):
    assert eval(code, {"np": xp, "x": nd.asarray(sample((300, 300)))}).is_pending


def test_a_cut_at_a_frequency_falls_where_numpys_does():
    for name in ("fftfreq", "rfftfreq"):
        ours, theirs = (getattr(x.fft, name)(10) <= 0.3 for x in (xp, np))
        assert ours.tolist() == theirs.tolist()
