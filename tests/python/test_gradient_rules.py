"""Every rule against central differences, in both directions and to the second order."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse

import ndfuse as nd
from differences import check
from ndfuse import blas, linalg, sparse

TABLE = (Path(__file__).parents[2] / "include/ndfuse/op_table.inc").read_text()
ROWS = re.findall(
    r"^NDFUSE_(UNARY|BINARY|IN)\((?:(\w+), (\d), )?(\w+), +(\w+),", TABLE, re.MULTILINE
)
OF_FLOATS = {"any", "real", "number", "counting", "real_counting", "floating", "real_floating"}
OF_FLOATS |= {"quotient", "magnitude"}
OPS = [
    (name, space, int(arity or 1 + (kind == "BINARY")), not rule.startswith("real"))
    for kind, space, arity, name, rule in ROWS
    if rule in OF_FLOATS
]


def normal(shape, kind="f", seed=0):
    rng = np.random.default_rng([seed, *shape])
    values = rng.standard_normal(shape)
    return values + 1j * rng.standard_normal(shape) if kind == "c" else values


@pytest.mark.parametrize(("name", "space", "arity", "takes_complex"), OPS)
def test_each_op(name, space, arity, takes_complex):
    function = getattr(getattr(nd, space) if space else nd, name)
    rng = np.random.default_rng(1)
    x, y = rng.uniform(0.1, 0.9, (3, 4)) + (name == "acosh"), rng.uniform(0.1, 0.9, 4)
    if name in {"abs", "cbrt", "gammaln", "copysign", "fmod", "remainder", "atan2", "hypot"}:
        x = x * rng.choice([-3, 3], x.shape)
    check(function, *[x, y][:arity])
    if takes_complex:
        check(function, *[x + 0.3j * normal(x.shape), y - 0.2j][:arity])
    if arity == 2:
        check(lambda a: function(a, 0.7), x)
        check(lambda b: function(0.7, b), y)
    if arity == 2 and takes_complex:
        check(function, x, y + 0.4j)


def written(x, y):
    z = x * 1
    z[1:, ::2] = y[:3]
    z[:, 1:] *= z[:, :-1]
    z[0] = 2
    z.T[2] += nd.sin(z[:, 0])
    return z


def scattered(x, y):
    z = x * x
    z[nd.asarray([0, 2, 0, 0])] = x * y
    z[z > 1] = y[0]
    z[x < 0] = nd.exp(x[x < 0])
    nd.add_at(z, (nd.asarray([1, 1, 3]), nd.asarray([2, 2, 0])), y[:3] ** 2)
    return z


def filled(x, y):
    out = nd.zeros((3, 5), dtype=x.dtype)
    for i in range(1, 3):
        for j in range(5):
            out[i, j] = out[i - 1, j - 1] * x[i, j] + y[j]
    return out


I = nd.asarray([3, 0, 3, -1])  # noqa: E741
# Each takes x of shape (4, 5) and y of shape (5,).
ANY_KIND = [
    "x + y, x[::-1, 1:4], x.T * 2, x[None, :, 2], nd.flip(x) * y, x.mT.reshape(2, 10)",
    "nd.broadcast_to(y, (2, 3, 5)), nd.moveaxis(x.reshape(2, 2, 5), 0, -1) ** 2",
    "nd.sliding_window_view(x * y, (2, 3)), nd.sliding_window_view(y, 2)[I]",
    "x**2, x**3, x**-1, x**4, x**1, x**0, x / 4, 2 - x, 3 / x",
    "written(x, y)",
    "filled(x, y)",
    "x[I], x[:, I], x[I, I], nd.take(x * y, I), x[nd.real(x) > 0], x[1:, ::-2][I % 3]",
    "nd.take_along_axis(x, nd.argsort(nd.real(x)), axis=1)",
    "nd.where(nd.real(x) > 0, x, y), nd.astype(x, nd.complex128), x.copy()",
    "nd.sum(x * y), nd.sum(x, axis=0), nd.mean(x, axis=1, keepdims=True), nd.prod(x, axis=0)",
    "nd.var(x), nd.std(x, axis=1, correction=1), nd.average(x, weights=y + 4, axis=1)",
    "nd.nansum(x), nd.nanmean(x, axis=0), nd.nanvar(x), nd.nanprod(x, axis=1)",
    "nd.cumulative_sum(x, axis=0), nd.cumulative_prod(x, axis=1, include_initial=True)",
    "nd.concat([x, y[None]]), nd.stack([y, y * y], axis=1), nd.roll(x, 2, axis=1)",
    "nd.tile(y, (2, 2)), nd.triu(x, k=1)",
    "nd.repeat(x, 2, axis=0), nd.repeat(y, nd.asarray([0, 1, 3, 1, 2])), nd.tril(x)",
    "nd.pad(x, 2), nd.pad(x, 3, mode='reflect'), nd.pad(y, 1, mode='edge'), *nd.meshgrid(y, x[0])",
    "*nd.unstack(x * y), *nd.split(x, 2), nd.diff(x, n=2), nd.gradient(x), nd.trapezoid(x)",
    "nd.sort(x), nd.sort(x, axis=0, descending=True), nd.polyval(y, x)",
    "x @ y, y @ x.T, y @ y, x @ x.T, x.reshape(2, 2, 5) @ x.T, x @ x.T.reshape(2, 5, 2)",
    "nd.tile(x, (9, 8)) @ nd.tile(x, (9, 8)).T",
    "nd.vecdot(x, y), nd.tensordot(x, x, axes=2), nd.kron(x, y), linalg.outer(y, y)",
    "nd.einsum('ij,j,kj->ik', x, y, x), nd.einsum('ii', x[:, :4]), linalg.cross(x[:, :3], y[:3])",
    "linalg.trace(x), linalg.diagonal(x, offset=1), nd.cov(x), nd.corrcoef(x)",
    "[linalg.vector_norm(x, axis=1, ord=p) for p in (1, 2, 3, -1.5, nd.inf)]",
    "[linalg.matrix_norm(x, ord=p) for p in ('fro', 'nuc', 1, 2, -2, nd.inf)]",
    "nd.fft.fft(x), nd.fft.ifft(x, n=7, axis=0)",
    "nd.fft.fftn(x, norm='ortho'), nd.fft.fftshift(x)",
    "nd.fft.irfft(x), nd.fft.irfft(x, n=7), nd.fft.irfftn(x), nd.fft.hfft(x)",
    "nd.angle(x), nd.real(x) * nd.imag(x), x.real * x.imag, nd.sinc(x), nd.float_power(x + 5, y)",
]
REAL_ONLY = [
    "scattered(x, y)",
    "nd.max(x), nd.min(x, axis=0), nd.ptp(x, axis=1), nd.nanmax(x), nd.clip(x, -0.5, y + 3)",
    "nd.median(x, axis=0), nd.quantile(x, 0.3), nd.quantile(x, nd.abs(y) / 9, axis=1)",
    "nd.top_k(x, 2)[0], nd.unique_values(x), nd.softmax(x, axis=1), nd.logsumexp(x, axis=0)",
    "nd.abs(x) ** 0.5, nd.abs(x) ** -0.5, nd.abs(x) ** 1.5, nd.abs(x) ** 2.3, 2**x",
    "nd.fabs(x), nd.deg2rad(x), nd.logaddexp2(x, y), nd.ldexp(x, I[0]), *nd.modf(x), *nd.frexp(x)",
    "nd.nan_to_num(x), nd.interp(x, nd.sort(y), y * y), nd.bincount(I % 4, weights=y[:4])",
    "[nd.cdist(x, x[:2] + y, metric=m) for m in ('euclidean', 'manhattan', 'cosine')]",
    "nd.fft.rfft(x), nd.fft.rfft(x, axis=0), nd.fft.rfftn(x), nd.fft.ihfft(x)",
    "nd.random.Generator(1).normal(x, nd.abs(y)), nd.random.Generator(1).uniform(x, x + 1 + y * y)",
    "nd.random.Generator(1).exponential(nd.abs(y)), nd.random.Generator(1).permutation(x)",
]


def function_of(names, expression):
    return eval(f"lambda {names}: {expression if expression[0] == '[' else f'[{expression}]'}")


@pytest.mark.parametrize(
    ("kind", "expression"), [("f", e) for e in ANY_KIND + REAL_ONLY] + [("c", e) for e in ANY_KIND]
)
def test_functions(kind, expression):
    check(function_of("x, y", expression), normal((4, 5), kind), normal((5,), kind))


def test_products_with_zeros_divide_by_nothing():
    x = normal((3, 6))
    x[0, 2] = x[1, 1] = x[1, 4] = 0
    check(lambda x: (nd.prod(x, axis=1), nd.prod(x[:1]), nd.cumulative_prod(x, axis=1)), x)


@pytest.mark.parametrize(
    "expression",
    [
        "x[1:-1, 1:-1] * x[2:, 1:-1] + x[:-2, 1:-1] ** 2 - nd.sin(x[1:-1, 2:]) + x[1:-1, :-2]",
        "x[::-1, 3:][2:] * x[::-1, :-3][:-2], x * 2, x.T[1:] * x.T[:-1]",
        "nd.maximum(x[::2, :-1:2], x[1::2, 1::2]), x[:, 0] * x[:, 1]",
        "sum(k * x.reshape(-1)[k : k - 40] for k in range(40))",
        "nd.exp(x - nd.max(x, axis=0)) / nd.sum(x * x, axis=1, keepdims=True)",
    ],
)
def test_arrays_large_enough_to_fuse(expression):
    check(function_of("x", expression), normal((300, 261)), step=1e-7, tolerance=1e-5)


def adjoint(a):
    return nd.conj(a.mT)


def projectors(vectors):
    """Vectors are unique only up to a phase, and their projectors are not."""
    return vectors[..., None, :] * nd.conj(vectors[..., None, :, :])


def in_order(values, vectors):
    order = nd.argsort(nd.real(values) + 0.01 * nd.imag(values))
    return nd.take_along_axis(values, order), projectors(
        nd.take_along_axis(vectors, order[..., None, :])
    )


def polar(a):
    u, s, vh = linalg.svd(a, full_matrices=False)
    return u @ vh, s, projectors(u)


def after(routine, *operands, **options):
    *given, out = operands
    out = out * 1
    routine(*given, out, **options)
    return out


H, RIGHT, LOWER = blas.Transpose.ConjTrans, blas.Side.Right, blas.Uplo.Lower
# a is square, p positive definite by its lower triangle, and b has two columns.
DENSE = [
    "linalg.solve(a, b), linalg.solve(a, b[0, :, 0]), linalg.solve(a[0], b), linalg.inv(a)",
    "linalg.det(a / 5), *linalg.slogdet(a)",
    "linalg.matrix_power(a / 5, 3), linalg.matrix_power(a, -2)",
    "linalg.expm(a / 4), linalg.expm(nd.tril(a) / 5)",
    "[linalg.solve_triangular(p, b, lower=w, unit_diagonal=not w) for w in (True, False)]",
    "linalg.cholesky(p), linalg.cholesky(p.mT, upper=True)",
    "*linalg.qr(a), *linalg.qr(b), *linalg.qr(b.mT)",
    "linalg.eigvalsh(a), projectors(linalg.eigh(a)[1])",
    "linalg.eigvalsh(a, p), projectors(linalg.eigh(a, p)[1])",
    "*in_order(*linalg.eig(a))",
    "*polar(a), *polar(b), *polar(b.mT), linalg.svdvals(b)",
    "linalg.pinv(b), linalg.pinv(b.mT), linalg.pinv(b @ adjoint(b), rtol=1e-9)",
    "*linalg.lstsq(b, a), *linalg.lstsq(b.mT, b[..., :2, :])",
    "[linalg.LU(a).solve(b, trans=t) for t in blas.Transpose]",
    "linalg.LU(a).L, linalg.LU(a).U, *linalg.LU(a).slogdet()",
    "linalg.Cholesky(p).solve(b), linalg.Cholesky(p).L, *linalg.Cholesky(p).slogdet()",
    "linalg.LDL(a).solve(b), linalg.LDL(a).slogdet()[1]",
    "linalg.QR(b).solve(a), linalg.QR(b).solve(b.mT, trans=H), linalg.QR(b).Q, linalg.QR(b).R",
    "after(blas.gemm, a, b, b, alpha=2, beta=3)",
    "after(blas.gemv, a, b[..., 0], b[..., 1], trans=H, beta=1)",
    "after(blas.symm, a, b, b, beta=1), after(blas.hemm, a, b.mT, b.mT, side=RIGHT, uplo=LOWER)",
    "after(blas.syrk, b, a, beta=2), after(blas.herk, b.mT, a, trans=H, uplo=LOWER, beta=2)",
    "after(blas.trmm, a, b, diag=blas.Diag.Unit)",
    "after(blas.trsm, p, b.mT, side=RIGHT, trans=H, alpha=2)",
    "after(blas.ger, b[..., 0], b[..., 1], a), after(blas.axpy, 2, a, p)",
    "blas.nrm2(a), blas.asum(a)",
]


@pytest.mark.parametrize("side", [3, 18])
@pytest.mark.parametrize("kind", "fc")
@pytest.mark.parametrize("expression", DENSE)
def test_dense_algebra(expression, kind, side):
    a = normal((2, side, side), kind) + 2 * np.diag(np.arange(1, side + 1) ** 0.5)
    p = normal((2, side, side), kind, 1) / side + 2 * np.eye(side)
    check(function_of("a, p, b", expression), a, p, normal((2, side, 2), kind), tolerance=1e-5)


def test_the_determinant_of_a_singular_matrix():
    check(linalg.det, np.array([[1.0, 2, 3], [2, 4, 6], [0, 1, 5]]), order=1)


def refactored(a, b):
    factors = sparse.lu(a)
    first = factors.solve(b)
    factors.refactor(a * a)
    return first, factors.solve(first)


def iterated(method, a, b, **options):
    result = method(a, b, rtol=1e-13, **options)
    return result.solution


# a has a strong diagonal, s is also Hermitian, and t is tall.
SPARSE = [
    "a @ b, a @ b[:, 0], b.T @ a, a.T @ b, a.tocoo() @ b, a @ a, a.tocsc(), sparse.kron(t, t)",
    "a + s, a * s, a * 2, a.diagonal(), a.sum(axis=0), sparse.tril(a), a[1:4, 2:], a * b[:, 0]",
    "sparse.coo_array((b[:4, 0], ([0, 1, 0, 2], [1, 1, 1, 0])), shape=(3, 2)), sparse.csr_array(b)",
    "sparse.solve(a, b), sparse.solve(s, b[:, 0]), sparse.cholesky(s).solve(b)",
    "sparse.cholesky(sparse.tril(a) * 0.1 + s).solve(b)",
    "[sparse.lu(a).solve(b, trans=how) for how in blas.Transpose]",
    "*sparse.lu(a).slogdet(), *sparse.cholesky(s).slogdet()",
    "*refactored(a, b)",
    "sparse.lu(a).solve_batch(nd.stack([a.data, a.data * a.data]), b[:, 0])",
    "*sparse.lstsq(t, b), *sparse.lstsq(t.T, b[:4]), sparse.qr(a).solve(b)",
    "sparse.solve_triangular(a, b, lower=True)",
    "sparse.solve_triangular(a, b[:, 0], unit_diagonal=True)",
    "iterated(sparse.cg, s, b[:, 0], M=sparse.jacobi(s))",
    "iterated(sparse.gmres, a, b[:, 0], M=sparse.ilu0(a))",
    "iterated(sparse.bicgstab, lambda v: a @ v + b[:, 1] * v / 9, b[:, 0])",
]


@pytest.mark.parametrize("kind", "fc")
@pytest.mark.parametrize("expression", SPARSE)
def test_sparse_algebra(expression, kind):
    mask = (normal((7, 7)) > 0.3) | np.eye(7, dtype=bool)
    model = scipy.sparse.csr_array((normal((7, 7), kind, 2) + 6 * np.eye(7)) * mask)
    pattern = sparse.csr_array((model.data, model.indices, model.indptr), shape=model.shape)
    function = function_of("a, s, t, b", expression)

    def of_data(data, b):
        a = pattern.with_data(data)
        return function(a, a + a.T.with_data(nd.conj(data)), a[:, :4], b)

    check(of_data, model.data, normal((7, 2), kind), tolerance=1e-5)


def random_view(rng, x):
    for _ in range(rng.integers(3)):
        starts = rng.integers(0, np.array(x.shape) // 2 + 1)
        x = (
            x[tuple(slice(int(s), None, int(rng.choice([1, 1, 2]))) for s in starts)]
            if min(x.shape) > 1
            else x
        )
        x = [x, x.T, x[::-1], x[:, ::-1]][rng.integers(4)]
    return x


def random_program(seed, *arrays):
    rng = np.random.default_rng(seed)
    arrays = [*arrays, nd.ones(arrays[0].shape)]
    for _ in range(12):
        a, b, c = (random_view(rng, arrays[i]) for i in rng.integers(len(arrays), size=3))
        rows, cols = np.min([a.shape, b.shape, c.shape], axis=0)
        a, b, c = (x[:rows, :cols] for x in (a, b, c))
        picks = nd.asarray(rng.integers(rows, size=rows))
        value = [
            nd.sin(a) * b,
            nd.tanh(a + b[:1]),
            a / (2 + b * b),
            nd.cos(a) - nd.mean(b * b, axis=1, keepdims=True),
            nd.tanh(a[picks]),
            b,
        ][rng.integers(6)]
        action = rng.integers(7)
        if action == 0:
            c[...] = value
        elif action == 1:
            c += value
        elif action == 2:
            c *= value
        elif action == 3:
            c[picks] = value
        elif action == 4:
            c[0] = 0.5
        else:
            arrays.append(value)
    return arrays


@pytest.mark.parametrize("seed", range(150))
def test_random_programs_with_views_and_writes(seed):
    shape = (150, 170) if seed % 5 == 0 else (6, 7)
    arrays = normal(shape, seed=seed) / 2, np.asfortranarray(normal(shape, seed=seed + 1)) / 2
    check(lambda *own: random_program(seed, *own), *arrays, tolerance=1e-5)
