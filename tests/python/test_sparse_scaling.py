"""Sparse solves of matrices whose entries have very unlike sizes, judged in exact arithmetic."""

import mpmath
import numpy as np
import pytest
import scipy.sparse
from ndfuse.blas import Transpose

import ndfuse as nd
from ndfuse import sparse
from sparse_checks import assert_equations_hold, made, with_huge_entries
from support import LONG

SEEDS = range(2000 if LONG else 150)
SCALES = [1e30, 1e-30, 1e12, 1e30j]


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("method", ["klu", "umfpack"])
def test_each_equation_holds(method, scale):
    for seed in [*SEEDS, 1953]:
        a, b = with_huge_entries(seed, scale)
        factors = sparse.lu(made(a), method=method)
        assert_equations_hold(a, factors.solve(b), b)
        assert_equations_hold(a.T, factors.solve(b, trans=Transpose.Trans), b)


@pytest.mark.parametrize("scale", SCALES)
def test_after_refactoring_and_in_a_batch(scale):
    for seed in SEEDS[::2]:
        a, b = with_huge_entries(seed, scale)
        huge = made(a)
        plain = made(np.where(a != 0, 1 + 20 * np.eye(len(a)), 0 * a))
        factors = sparse.lu(plain)
        batch = factors.solve_batch(nd.stack([huge.data, plain.data, huge.data]), b)
        factors.refactor(huge)
        for x in (factors.solve(b), batch[0], batch[2]):
            assert_equations_hold(a, x, b)


@pytest.mark.parametrize("scale", [1, *SCALES])
def test_several_right_sides_with_zeros_in_their_solutions(scale):
    for seed in SEEDS[::2]:
        a, b = with_huge_entries(seed, scale)
        sides = np.column_stack([b, 0 * b, a[:, 0], np.eye(len(b))[1], a @ (b * (b.real > 0))])
        x = sparse.solve(made(a), sides)
        for column, side in enumerate(sides.T):
            assert_equations_hold(a, x[:, column], side)


@pytest.mark.parametrize("seed", [85, 623, 885])
def test_terms_that_overflow_though_the_solution_does_not(seed):
    a, b = with_huge_entries(seed, 1e150)
    assert_equations_hold(a, sparse.solve(made(a), b), b)


def test_a_solution_that_overflows_is_refused():
    with pytest.raises(nd.LinAlgError, match="overflow"):
        sparse.solve(made(np.array([[1, 1e300, 0], [0, 1, 1e300], [0, 0, 1]])), [1, 1, 1])


def test_qr_of_a_square_matrix_with_unlike_rows():
    for seed in SEEDS:
        a, b = with_huge_entries(seed, 1e8)
        try:
            factors = sparse.qr(made(a))
        except nd.LinAlgError:
            assert np.linalg.cond(a / abs(a).sum(0)) > 1e10
        else:
            assert_equations_hold(a, factors.solve(b), b)


def test_a_matrix_large_enough_for_umfpack():
    rng = np.random.default_rng(0)
    a = scipy.sparse.random_array((700, 700), density=0.008, rng=rng) + scipy.sparse.eye_array(700)
    a.data *= np.where(rng.random(a.nnz) < 0.3, 1e30, 1)
    factors, b = sparse.factorize(a), rng.normal(size=700)
    assert factors.method == "umfpack"
    assert_equations_hold(a.toarray(), factors.solve(b), b)


@pytest.mark.parametrize("scale", [*SCALES, 1e150])
def test_determinants(scale):
    for seed in SEEDS[::4]:
        a, _ = with_huge_entries(seed, scale)
        with mpmath.workdps(2000):
            exact = mpmath.det(mpmath.matrix(a.tolist()))
        sign, logarithm = sparse.lu(made(a), method=["klu", "umfpack"][seed // 4 % 2]).slogdet()
        assert complex(sign) == pytest.approx(complex(exact / abs(exact)), abs=1e-9)
        assert float(logarithm) == pytest.approx(float(mpmath.log(abs(exact))), abs=1e-9)


def test_a_singular_matrix_with_unlike_rows_is_refused():
    a = np.array([[3, 0, -3], [0, 5, -5], [-3, -5, 8]]) * np.array([[1], [2.0**90], [2.0**-40]])
    with pytest.raises(nd.LinAlgError, match="singular"):
        sparse.solve(made(a), [1.0, 0, 0])


def test_zeros_in_an_ordinary_solution_cost_no_second_factorisation():
    line = scipy.sparse.diags_array([-1.3, 2, -0.7], offsets=[-1, 0, 1], shape=(60, 60))
    a = scipy.sparse.kronsum(line, line).tocsr()
    rng = np.random.default_rng(0)
    known = rng.normal(size=(3600, 3)) * (rng.random((3600, 3)) < [0.001, 0.05, 0.5])
    with nd.Context(profiling=True) as context:
        np.testing.assert_allclose(sparse.solve(a, a @ known), known, 0, 1e-13)
    assert [each.ops for each in context.profile().passes].count("sparse_factor") == 1
