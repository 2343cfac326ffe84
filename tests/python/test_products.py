import itertools
import string

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dense
import ndfuse as nd
from support import DTYPES, INTEGERS, assert_close, assert_same, sample, to_nd

SHAPES = [
    ((3, 4), (4, 2)),
    ((37, 3, 3), (37, 3, 3)),
    ((19, 8, 8), (8, 1)),
    ((41,), (41,)),
    ((5000,), (5000,)),
    ((41,), (3, 41, 29)),
    ((3, 29, 41), (41,)),
    ((33, 1), (1, 50)),
    ((4, 1, 18, 17), (5, 17, 19)),
    ((3, 18, 17), (17, 19)),
    ((18, 17), (3, 17, 1)),
    ((101, 530), (530, 211)),
    ((0, 3), (3, 2)),
    ((2, 0), (4, 0, 20)),
]


def passes(compute):
    with nd.Context(profiling=True) as context:
        compute()
    return [record.ops for record in context.profile().passes]


@pytest.mark.parametrize("helpers", [True, False])
@pytest.mark.parametrize("dtype", ["float16", *dense.KERNEL_DTYPES])
def test_matmul_in_any_layout(dtype, helpers):
    with nd.Context(helpers=helpers):
        for shapes, layouts in itertools.product(
            SHAPES, itertools.product(dense.LAYOUTS, repeat=2)
        ):
            dense.check_matmul(shapes, dtype, layouts)


@pytest.mark.parametrize("dtype", ["bool", *INTEGERS])
def test_integer_matmul_wraps(dtype):
    for shapes in SHAPES:
        dense.check_integer_matmul(shapes, dtype)


@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_integer_matmul_on_both_sides_of_what_16_bits_hold(dtype):
    signs = np.random.default_rng(0).choice([1, -1 if dtype[0] == "i" else 1], (2, 70, 65))
    for value in (3, 5747, 5748, 32767, 32768):  # 65 * 5748**2 is just past int32
        a = (signs * value).astype(dtype)
        assert_same(nd.matmul(a, a[0].T), a @ a[0].T)


@pytest.mark.parametrize("helpers", [True, False])
def test_a_product_of_many_blocks(helpers):
    with nd.Context(helpers=helpers):
        dense.check_matmul([(2100, 20), (20, 4200)], "float32", ["rows", "columns"])


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("rows", [1, 20])
def test_halves_accumulate_in_float32(dtype, rows):
    # Summed in their own precision, ones stop counting at 2048 or 256.
    a = to_nd(np.ones((rows, 8192), dtype))
    expected = np.full((rows, rows), 8192, dtype)
    assert_same(a @ a.T, expected)
    assert_same(nd.einsum("ik,jk", a, a), expected)
    assert_same(nd.vecdot(a, a), expected[0])


def test_promotion():
    for first, second in itertools.product(DTYPES, repeat=2):
        a, b = sample((2, 3), first), sample((3, 2), second)
        assert_close(nd.matmul(a, b), a @ b, rtol=0.02, atol=0.1)


def test_blas_takes_transposed_and_sliced_operands_as_they_are():
    x = nd.asarray(sample((3, 90, 80)))
    for a, b in [(x[0], x[1].T), (x[0, 5:70, :50].T, x[1, 3:68, 9:]), (x[::-2], x.mT[1:, :, ::2])]:
        assert passes(lambda a=a, b=b: a @ b) == ["gemm"]
    assert passes(lambda: x[0, ::-1, ::2] @ x[1, :40]) == ["own_product"]
    with nd.Context(helpers=False):
        assert not nd.current_context().helpers
        with nd.current_context().child(profiling=True) as context:
            x[0] @ x[1].T
    assert [record.ops for record in context.profile().passes] == ["own_product"]


def test_own_kernels_give_the_same_bits_on_any_threads():
    a, b = nd.asarray(sample((300, 700))), nd.asarray(sample((700, 333), seed=1))
    with nd.Context(helpers=False, max_threads=1):
        alone = np.asarray(a @ b)
    with nd.Context(helpers=False):
        assert_same(a @ b, alone)


@pytest.mark.parametrize("n", [3, 40])
def test_nan_is_not_lost_to_a_zero(n):
    a = np.ones((n, n))
    a[1, 2] = np.nan
    for b in (np.zeros((n, n)), np.zeros(n)):
        assert_same(nd.asarray(a) @ b, np.sum(a[:, :, None] * b.reshape(n, -1), 1).squeeze())


def test_operators():
    a = sample((3, 3))
    x = nd.asarray(a)
    view = x[:2]
    assert_close(a.tolist() @ x, a @ a, 1e-14)
    before = x + 0
    view @= x
    assert_close(x, np.vstack([a[:2] @ a, a[2:]]), 1e-14)
    assert_same(before, a)
    with pytest.raises(nd.ShapeError, match="in place"):
        x @= nd.ones(3)
    with pytest.raises(nd.DTypeError, match="in place"):
        x @= x * 1j
    with pytest.raises(nd.ShapeError, match=r"\(3, 3\) and \(2, 3\)"):
        x @ view
    with pytest.raises(nd.ShapeError):
        x @ 2


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
def test_contractions(dtype):
    a, b = sample((2, 3, 4), dtype), sample((4, 3, 5), dtype, 1)
    for name, arguments, options in [
        ("tensordot", (a, b), {"axes": 0}),
        ("tensordot", (a, b), {"axes": 1}),
        ("tensordot", (a, b), {"axes": ([1, -1], [1, 0])}),
        ("tensordot", (a, a[0]), {}),
        ("vecdot", (a, a[0]), {}),
        ("vecdot", (a[..., :1], b[0]), {"axis": -2}),
        ("kron", (a, b), {}),
        ("kron", (a[0, 0], b.T), {}),
        ("kron", (a[:0], b[0, 0, 0]), {}),
    ]:
        expected = getattr(np, name)(*arguments, **options)
        assert_close(getattr(nd, name)(*arguments, **options), expected, 1e-5, 1e-4)


@st.composite
def einsum_cases(draw):
    lengths = {letter: draw(st.sampled_from([1, 2, 2, 3, 3, 5])) for letter in "abcdZ"}
    terms, operands = [], []
    for seed in range(draw(st.integers(1, 4))):
        term = draw(st.text("abcdZ", max_size=4))
        broadcast = draw(st.sampled_from("abcdZ    "))
        shape = [1 if letter == broadcast else lengths[letter] for letter in term]
        if draw(st.booleans()):
            at = draw(st.integers(0, len(term)))
            term = f"{term[:at]}...{term[at:]}"
            shape[at:at] = draw(st.sampled_from([[], [2], [3, 1], [3, 2]]))
        terms.append(term)
        operands.append(sample(shape, draw(st.sampled_from(["int32", "int64"])), seed))
    subscripts = ",".join(terms)
    if draw(st.booleans()):
        used = draw(st.permutations(sorted(set(subscripts) & set(lengths))))
        subscripts += " -> ..." + "".join(used[: draw(st.integers(0, 4))])
    return subscripts, operands


@given(einsum_cases())
def test_einsum_like_numpy(case):
    subscripts, operands = case
    assert_same(nd.einsum(subscripts, *operands), np.einsum(subscripts, *operands))


def test_einsum_chooses_the_cheapest_order():
    # The textbook chain whose best order is (A (B C)) ((D E) F), for 15,125 multiplications.
    sides = [30, 35, 15, 5, 10, 20, 25]
    chain = [sample(shape) for shape in itertools.pairwise(sides)]
    subscripts = "ab,bc,cd,de,ef,fg"
    terms, cost = [set(term) for term in subscripts.split(",")], 0
    for first, second in nd.einsum_path(subscripts, *chain):
        b, a = terms.pop(second), terms.pop(first)
        cost += np.prod([sides[ord(letter) - ord("a")] for letter in a | b])
        terms.append(a ^ b)
    assert cost == 15_125
    assert_close(nd.einsum(subscripts, *chain), np.linalg.multi_dot(chain), 1e-9)


def test_einsum_of_many_operands_builds_no_outer_product():
    links = ["".join(pair) for pair in itertools.pairwise(string.ascii_lowercase)]
    order = np.random.default_rng(0).permutation(len(links))
    chain = [sample((30, 30), seed=seed) / 30 for seed in range(len(links))]
    with nd.Context(max_primary_memory="1M"):
        product = nd.einsum(",".join(links[i] for i in order), *(chain[i] for i in order))
        assert_close(product, np.linalg.multi_dot(chain), 1e-9)


def test_einsum_gives_a_new_array_unless_it_only_rearranges():
    x = nd.ones((2, 2))
    nd.einsum("ij,->ji", x, 1)[...] = 5
    nd.einsum("ii->i", x)[...] = 2
    assert_same(x, np.eye(2) + 1)
    assert_same(nd.einsum("ij,jk", nd.ones((2, 0)), nd.ones((0, 3))), np.zeros((2, 3)))


@pytest.mark.parametrize(
    ("subscripts", "words"),
    [
        ("ij", "has 1 operands, not 2"),
        ("ij,j1", "not letters"),
        ("ij,..k", "not letters"),
        ("ij,jk->i->k", "not letters"),
        ("ij,jk->ii", "'i' is repeated"),
        ("ij,jk->x", "'x' is repeated, or in no operand"),
        ("...j,jk->k", "needs a '...'"),
        ("i,jk", r"does not fit shape \(2, 3\)"),
        ("ij,kj", "'j' has lengths 3 and 4"),
        ("ii,jk", "'i' has lengths 2 and 3"),
    ],
)
def test_einsum_says_what_is_wrong(subscripts, words):
    with pytest.raises(ValueError, match=words):
        nd.einsum(subscripts, nd.ones((2, 3)), nd.ones((3, 4)))
