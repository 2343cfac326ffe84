import itertools
import pickle

import blosc2
import numpy as np
import pytest

import ndfuse as nd
from support import DTYPES, assert_same, sample, to_nd

MEGABYTE = 2**20
# Given a dense matrix, these multiply it by vectors, and stop at a tolerance.
ITERATIVE = ("cg", "bicgstab", "gmres")


@pytest.mark.parametrize("codec", ["zstd", "lz4"])
@pytest.mark.parametrize("dtype", [*DTYPES, "bfloat16"])
def test_nothing_is_lost(tmp_path, dtype, codec):
    for shape in [(), (0, 3), (5,), (301, 1001), (2, 150_001)]:
        x = sample(shape, dtype)
        packed = nd.compress(to_nd(x), codec=codec)
        nd.save(tmp_path / "x.b2nd", packed)
        for found in (packed, nd.load(tmp_path / "x.b2nd")):
            assert found.kind == ("compressed" if x.size else "empty")
            assert_same(found, x)


def test_it_is_a_read_only_array():
    x = sample((400, 300))
    packed = nd.compress(x)
    for key in [np.s_[3], np.s_[::-3, 5::7], np.s_[x > 8], np.s_[[399, 0], 1:4], np.s_[7, 9, ...]]:
        assert_same(packed[key], x[key])
    assert (packed.T.kind, packed.copy().kind) == ("compressed", "dense")
    assert float(packed[399, 299]) == x[399, 299]
    assert packed[:2, :2].tolist() == x[:2, :2].tolist()
    assert str(packed) == str(nd.asarray(x))
    assert_same(pickle.loads(pickle.dumps(packed, 5)), x)
    np.testing.assert_array_equal(np.from_dlpack(packed), x)
    with pytest.raises(ValueError, match="read-only"):
        packed[0] = 1


@pytest.mark.parametrize("limit", [None, 8 * MEGABYTE])
def test_it_is_read_against_its_order(limit):
    x = sample((1703, 1703)).round()
    packed, cube = nd.compress(x), nd.compress(x[:1700].reshape(17, 100, 1703))
    with nd.Context(max_primary_memory=limit):
        assert_same((packed * packed.T).sum(axis=1), (x * x.T).sum(axis=1))
        found = (packed[::-1, 3::2].T - packed[3::2]).max(axis=1)
        assert_same(found, (x[::-1, 3::2].T - x[3::2]).max(axis=1))
    assert_same(nd.asarray(cube.T, order="C"), x[:1700].reshape(17, 100, 1703).T)


def test_it_is_never_expanded_whole(tmp_path):
    rows, width = 8192, 1024
    with nd.Context(max_primary_memory=12 * MEGABYTE, max_threads=2):
        builder = nd.Compressor(codec="lz4")
        for first in range(0, rows, 128):
            builder.append(nd.arange(first, first + 128.0)[:, None] + nd.zeros(width))
        nd.save(tmp_path / "x.b2nd", builder.finish())
        x = nd.load(tmp_path / "x.b2nd")
        column = rows * (rows - 1) / 2
        assert x.nbytes == 64 * MEGABYTE
        assert float(nd.sum(x * 2)) == 2 * column * width
        assert nd.sum(x, axis=0).tolist() == [column] * width
        assert nd.max(x - nd.mean(x, axis=0), axis=1).tolist()[-1] == (rows - 1) / 2
        assert float((x @ nd.ones(width))[5]) == 5 * width
        assert float(nd.var(x.T)) == pytest.approx((rows**2 - 1) / 12)
        nd.save(tmp_path / "x.npy", x)
    assert np.load(tmp_path / "x.npy", mmap_mode="r")[-1, -1] == rows - 1


@pytest.mark.parametrize("setting", ["DELTA=1", "TYPESIZE=4", "BLOCKSIZE=4096"])
def test_blosc_settings_that_would_spoil_the_values_are_refused(setting, monkeypatch):
    monkeypatch.setenv(*f"BLOSC_{setting}".split("="))
    with pytest.raises(nd.ArgumentError, match="unset BLOSC_DELTA"):
        nd.compress(nd.arange(1e6))


def test_pieces_of_any_length():
    x = sample((50_000, 13), "float32")
    builder = nd.Compressor()
    for piece in np.split(x, [0, 1, 9, 40_400, 40_400, 41_000]):
        builder.append(piece)
        with pytest.raises(nd.ShapeError):
            builder.append(piece[:, :2])
    with pytest.raises(nd.DTypeError):
        builder.append(x.astype("float64"))
    assert_same(builder.finish(), x)
    with pytest.raises(ValueError, match="nothing has been appended"):
        builder.finish()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("lossy", ["float16", "int8"])
def test_lossy_forms_keep_their_bounds(tmp_path, lossy, dtype):
    x = sample((700, 900), dtype)
    x[5, 5] = np.nan
    packed = nd.compress(x, lossy=lossy)
    error = np.abs(np.asarray(packed).astype("float64") - x)
    bound = np.maximum(np.abs(x) / 2048, 2**-25) if lossy == "float16" else 18 / 508 + 1e-6
    assert np.argwhere(~(error <= bound)).tolist() == [[5, 5]]
    info = nd.compression_info(packed)
    assert (info.lossy, info.max_error) == (lossy, np.nanmax(error))
    assert info.compressed_bytes < x.size * (2.01 if lossy == "float16" else 1.01)
    nd.save(tmp_path / "x.b2nd", packed)
    assert nd.compression_info(nd.load(tmp_path / "x.b2nd")).max_error == info.max_error
    assert_same(nd.load(tmp_path / "x.b2nd"), np.asarray(packed))


def test_what_a_lossy_form_cannot_hold_is_refused():
    for x, lossy in [([7e4], "float16"), ([np.inf], "int8")]:
        for call in (nd.Compressor(lossy=lossy).append, lambda x, y=lossy: nd.compress(x, lossy=y)):
            with pytest.raises(ValueError, match="cannot hold"):
                call(np.array(x))
    with pytest.raises(nd.DTypeError):
        nd.compress(nd.arange(3), lossy="int8")


@pytest.mark.parametrize("shape", [(), (0, 4), (7,), (1000, 333), (3, 100_000), (9, 50, 400)])
def test_blosc2_reads_our_files(tmp_path, shape):
    for x in (sample(shape, "float32"), np.zeros(shape, "int16")):
        nd.save(tmp_path / "x.b2nd", x)
        np.testing.assert_array_equal(blosc2.open(tmp_path / "x.b2nd", "r")[()], x, strict=True)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"chunks": (64, 64), "blocks": (10, 20)},
        {"chunks": (100, 333), "blocks": (25, 333)},
        {"cparams": {"codec": blosc2.Codec.ZLIB, "filters": [blosc2.Filter.BITSHUFFLE]}},
        {"cparams": {"codec": blosc2.Codec.BLOSCLZ}},
    ],
    ids=range(5),
)
def test_we_read_blosc2s_files(tmp_path, options):
    for x in (sample((950, 333)), np.zeros((950, 333), "int32"), sample((950, 333), ">f4")):
        blosc2.asarray(x, urlpath=tmp_path / "x.b2nd", mode="w", **options)
        assert_same(nd.load(tmp_path / "x.b2nd"), x.astype(x.dtype.newbyteorder("=")))
    blosc2.full((950, 333), 2.5, urlpath=tmp_path / "x.b2nd", mode="w", **options)
    assert_same(nd.load(tmp_path / "x.b2nd"), np.full((950, 333), 2.5))


@pytest.mark.parametrize(
    ("shape", "chunks", "blocks"),
    [
        ((40_000, 30), (40_000, 7), (40_000, 1)),
        ((40_000, 30), (17_001, 30), (9000, 4)),
        ((3, 700_000), (2, 100_000), (2, 30_000)),
        ((5, 900, 400), (1, 700, 90), (1, 300, 9)),
        ((1_500_000,), (700_001,), (650_000,)),
    ],
)
def test_we_read_blocks_that_cut_across_our_chunks(tmp_path, shape, chunks, blocks):
    x = np.arange(np.prod(shape), dtype="float64").reshape(shape)
    blosc2.asarray(x, urlpath=tmp_path / "x.b2nd", chunks=chunks, blocks=blocks)
    assert_same(nd.load(tmp_path / "x.b2nd"), x)


def plain(result):
    """What there is to compare in a function's result."""
    if isinstance(result, tuple | list):
        return [plain(part) for part in result]
    if isinstance(result, nd.SparseArray):
        return plain(result.toarray())
    if isinstance(result, nd.Array):
        return result.dtype, result.shape, np.asarray(result).tobytes()
    return result if isinstance(result, int | float | complex) else type(result)


def callables():
    # These give no values, or too many.
    skipped = ("empty", "empty_like", "explain", "shares_memory", "meshgrid")
    # These write to a file.
    skipped += ("dump", "tofile")
    namespaces = [nd, nd.linalg, nd.fft, nd.special, nd.blas, nd.sparse, nd.Array]
    for space in namespaces:
        for name in dir(space):
            if name[0] != "_" and name not in skipped and name != "bfloat16":
                yield name, getattr(space, name)
    for name in ("choice", "permutation", "normal", "uniform"):
        yield name, lambda *given, name=name: getattr(nd.random.default_rng(0), name)(*given)
    matrix = nd.sparse.csr_array(np.eye(40) * 3 + np.eye(40, k=1) + np.eye(40, k=-1))
    for name in dir(nd.sparse):
        yield name, lambda *given, name=name: getattr(nd.sparse, name)(matrix, *given)
    for factors in (nd.sparse.factorize(matrix), nd.linalg.LU(matrix.toarray())):
        yield "solve", factors.solve


def test_every_function_takes_one():
    # Whole numbers, as products with a vector are summed in another order than BLAS's.
    square = sample((40, 40)).round()
    operands = [square @ square.T + np.eye(40), np.arange(40.0), np.arange(40) % 3]
    choices = [(nd.asarray(x), nd.compress(x)) for x in operands]
    tried = set()
    for name, function in callables():
        for count in (1, 2, 3):
            for chosen in itertools.product(choices, repeat=count):
                copies = [dense.copy() for dense, _ in chosen]
                try:
                    result = function(*copies)
                    expected = plain(result)
                except (TypeError, ValueError, IndexError, nd.DeviceError):
                    continue
                # These write to an operand.
                if result is None or name == "byteswap" or any(result is x for x in copies[1:]):
                    continue
                found = plain(function(*(packed for _, packed in chosen)))
                if name in ITERATIVE and chosen[0][0].ndim == 2:
                    assert len(found) == len(expected), name
                    a, b = (np.frombuffer(each[0][2]) for each in (found, expected))
                    np.testing.assert_allclose(a, b, atol=1e-2 * np.abs(b).max())
                else:
                    assert found == expected, name
                tried.add(name)
    assert len(tried) > 200


@pytest.mark.parametrize("index", [np.s_[::2, ::3], np.s_[:, ::-1]])
@pytest.mark.parametrize("offset", [-2, 0, 3])
def test_diagonals_of_compressed_views(index, offset):
    x = np.arange(1e4).reshape(100, 100)
    found = nd.linalg.diagonal(nd.compress(x)[index], offset=offset)
    np.testing.assert_array_equal(found, np.diagonal(x[index], offset))


def test_pending_sums_do_not_keep_compressed_arrays_alive():
    x = np.random.default_rng(0).normal(size=10**6)
    with nd.Context(max_primary_memory="64M"):
        sums = [nd.sum(nd.compress(x)) for _ in range(20)]
        np.testing.assert_allclose([float(each) for each in sums], x.sum())
