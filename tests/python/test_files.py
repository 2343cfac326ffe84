"""NumPy's formats and safetensors, and what holds for all formats."""

import gzip
import json
import os
import resource
import struct
import zipfile

import blosc2
import numpy as np
import pytest
import safetensors.numpy
import scipy.sparse

import ndfuse as nd
from support import DTYPES, assert_same, data_file, sample, to_numpy


@pytest.mark.parametrize("dtype", DTYPES)
def test_npy_both_ways(tmp_path, dtype):
    path = tmp_path / "x.npy"
    cube = sample((3, 4, 5), dtype)
    for x in (cube, cube.T, cube[::-1, :, ::2], cube[:0], cube[0, 0, 0, ...]):
        nd.save(path, nd.asarray(x, copy=False))
        np.testing.assert_array_equal(np.load(path), x, strict=True)
        for version, byte_order in [((1, 0), "<"), ((2, 0), ">"), ((3, 0), "<")]:
            with path.open("wb") as file:
                np.lib.format.write_array(file, x.astype(x.dtype.newbyteorder(byte_order)), version)
            assert_same(nd.load(path), x)


@pytest.mark.filterwarnings("ignore:Reading `.npy`")
def test_npy_files_that_other_libraries_wrote():
    paths = sorted(data_file("npy").glob("*.npy"))
    assert paths
    for path in paths:
        expected = np.load(path, max_header_size=10**6) if "objarr" not in path.name else None
        if expected is None or expected.dtype.kind in "SU":
            with pytest.raises(nd.FormatError, match=r"pickled|strings"):
                nd.load(path)
        elif expected.dtype.names:
            loaded = nd.load(path)
            assert loaded.keys() | loaded.refused.keys() == set(expected.dtype.names)
            for name in expected.dtype.names:
                if expected[name].dtype.kind in "biufc":
                    assert_same(loaded[name], expected[name])
        else:
            assert_same(nd.load(path), expected.astype(expected.dtype.newbyteorder("=")))


def test_a_header_that_claims_too_much_allocates_nothing(tmp_path):
    with (tmp_path / "x.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(nd.FormatError, match=r"cut short.*8000000000000 bytes"):
        nd.load(tmp_path / "x.npy")


def test_mapping(tmp_path):
    path, x = tmp_path / "x.npy", sample((300, 20))
    np.save(path, x.T)
    with nd.Context(max_primary_memory=1000):
        mapped = nd.load(path, mmap_mode="r")
    with pytest.raises(ValueError, match="read-only"):
        mapped[0] = 1
    nd.save(path, mapped + 1)
    assert_same(mapped, x.T)
    nd.load(path, mmap_mode="c")[0] = 7
    nd.load(path, mmap_mode="r+")[1] = 9
    np.testing.assert_array_equal(np.load(path)[:2], [x.T[0] + 1, np.full(300, 9)])


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_a_result_does_not_follow_its_mapped_file(tmp_path, mode):
    path = tmp_path / "x.npy"
    np.save(path, np.ones(200_000))
    mapped = nd.load(path, mmap_mode=mode)
    doubled, total = mapped * 2, nd.sum(mapped)
    np.save(path, np.full(200_000, 7.0))
    assert (doubled[-1], total, mapped[-1]) == (2, 200_000, 7)


USES = [
    lambda x: x[-1, -1].item(),
    lambda x: nd.eval(x + 1),
    lambda x: x[-1] + 1,
    lambda x: nd.eval(nd.sum(x)),
    lambda x: nd.eval(x @ x.T),
    lambda x: nd.eval(nd.sort(x)),
    lambda x: nd.eval(x[nd.asarray([-1])]),
    lambda x: x.__setitem__(-1, 0),
    lambda x: x.__setitem__(-1, nd.ones(500)),
    lambda x: x.tolist(),
    np.from_dlpack,
    str,
]


@pytest.mark.parametrize(
    "change",
    [
        lambda path: np.save(path, np.ones(3)),
        lambda path: np.save(path, np.ones((400, 500), "int64")),
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, path.stat().st_size - 8),
        lambda path: os.truncate(path.rename(path.with_name("moved")), 5000),
    ],
    ids=range(5),
)
def test_a_mapped_file_that_has_changed_is_an_error(tmp_path, change):
    np.save(tmp_path / "x.npy", np.ones((400, 500)))
    mapped = nd.load(tmp_path / "x.npy", mmap_mode="r+")
    change(tmp_path / "x.npy")
    for use in USES:
        with pytest.raises(nd.FormatError, match="while it was mapped"):
            use(mapped)


@pytest.mark.parametrize("deflate", [False, True])
def test_npz_both_ways(tmp_path, deflate):
    arrays = {f"é/{dtype}": sample((3, 4), dtype).T for dtype in DTYPES}
    arrays |= {"long": sample(700_000), "none": sample((0, 2)), "scalar": sample(())}
    nd.save(tmp_path / "ours.npz", arrays, deflate=deflate)
    (np.savez_compressed if deflate else np.savez)(tmp_path / "theirs.npz", **arrays)
    ours, theirs = np.load(tmp_path / "ours.npz"), nd.load(tmp_path / "theirs.npz")
    assert list(ours) == list(theirs) == list(arrays)
    for name, x in arrays.items():
        np.testing.assert_array_equal(ours[name], x, strict=True)
        assert_same(theirs[name], x)
    assert list(nd.load(tmp_path / "ours.npz", names=["none"])) == ["none"]


def test_zip64(tmp_path, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    np.savez(tmp_path / "x.npz", a=sample(5), b=sample(7))
    assert b"PK\6\6" in (tmp_path / "x.npz").read_bytes()
    assert_same(nd.load(tmp_path / "x.npz")["b"], sample(7))


def test_the_other_members_can_still_be_read(tmp_path):
    np.savez(tmp_path / "x.npz", words=["a"], x=sample(3), objects=np.array([{}]))
    archive = nd.load(tmp_path / "x.npz")
    assert (list(archive), sorted(archive.refused)) == (["x"], ["objects", "words"])
    with pytest.raises(nd.FormatError, match=r"objects.*pickled"):
        archive["objects"]
    with pytest.raises(nd.FormatError, match="strings"):
        nd.load(tmp_path / "x.npz", names=["words"])
    with pytest.raises(IndexError, match="absent"):
        nd.load(tmp_path / "x.npz", names=["absent"])


def test_a_damaged_member_is_noticed(tmp_path):
    np.savez(tmp_path / "x.npz", x=np.full(9, 7, "uint8"))
    contents = (tmp_path / "x.npz").read_bytes()
    (tmp_path / "x.npz").write_bytes(contents.replace(b"\7" * 9, b"\6" * 9))
    with pytest.raises(nd.FormatError, match="CRC"):
        nd.load(tmp_path / "x.npz")


def test_inflating_stays_within_the_budget(tmp_path):
    np.savez_compressed(tmp_path / "x.npz", x=np.zeros(2**22))
    with nd.Context(max_primary_memory=2**20), pytest.raises(nd.MemoryLimitError):
        nd.load(tmp_path / "x.npz")


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "dia", "bsr"])
def test_sparse_npz_both_ways(tmp_path, form):
    matrix = scipy.sparse.random_array((6, 8), density=0.4, format=form, rng=1)
    scipy.sparse.save_npz(tmp_path / "x.npz", matrix)
    loaded = nd.load(tmp_path / "x.npz")
    assert_same(loaded.toarray(), matrix.toarray())
    nd.save(tmp_path / "x.npz", loaded)
    assert (scipy.sparse.load_npz(tmp_path / "x.npz") != matrix).nnz == 0


def test_npz_files_that_other_libraries_wrote():
    paths = sorted(data_file("npy").glob("*.npz"))
    assert paths
    for path in paths:
        loaded, expected = nd.load(path), np.load(path)
        if "format" in expected:
            matrix = scipy.sparse.load_npz(path)
            assert (loaded.shape, loaded.dtype) == (matrix.shape, matrix.dtype)
            if "long" in path.name:
                assert sorted(loaded.row.tolist()) == sorted(matrix.row.tolist())
            else:
                assert_same(loaded.toarray(), matrix.toarray())
            continue
        assert set(loaded.refused) == {name for name, x in expected.items() if x.dtype.kind == "S"}
        for name in expected.keys() - loaded.refused:
            assert_same(loaded[name], expected[name])


def test_safetensors_both_ways(tmp_path):
    arrays = {f'"{dtype}"\n': sample((3, 5), dtype) for dtype in [*DTYPES[:-1], "bfloat16"]}
    arrays |= {"none": sample((0, 2)), "scalar": sample(())}
    safetensors.numpy.save_file(arrays, tmp_path / "theirs", {"by": "a test"})
    theirs = nd.load(tmp_path / "theirs")
    nd.save(tmp_path / "ours.safetensors", theirs)
    ours = safetensors.numpy.load_file(tmp_path / "ours.safetensors")
    mapped = nd.load(tmp_path / "ours.safetensors", mmap_mode="r")
    assert ours.keys() == theirs.keys() == arrays.keys()
    for name, x in arrays.items():
        np.testing.assert_array_equal(ours[name], x, strict=True)
        assert_same(mapped[name], x)


def test_safetensors_that_other_libraries_wrote():
    paths = sorted(data_file("npy").glob("*.safetensors"))
    assert paths
    for path in paths:
        loaded, expected = nd.load(path), safetensors.numpy.load_file(path)
        assert loaded.keys() == expected.keys()
        for name, x in expected.items():
            assert (to_numpy(loaded[name]).dtype, loaded[name].shape) == (x.dtype, x.shape)
            np.testing.assert_array_equal(to_numpy(loaded[name]).astype(float), x.astype(float))


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"x": {"dtype": "F32", "shape": [3], "data_offsets": [0, 8]}}, "has 8 bytes"),
        ({"x": {"dtype": "F32", "shape": [2**40], "data_offsets": [0, 2**42]}}, "cut short"),
        ({"x": {"dtype": "F32", "shape": [1], "data_offsets": [4, 8]}}, "do not go on"),
        ({"x": {"dtype": "F32", "shape": [-2], "data_offsets": [0, 8]}}, "whole numbers"),
        ({"x": json.loads("[" * 200 + "]" * 200)}, "nest"),
        ({"x": 1}, "header"),
    ],
)
def test_inconsistent_safetensors(tmp_path, header, message):
    text = json.dumps(header).encode()
    (tmp_path / "x.safetensors").write_bytes(struct.pack("<Q", len(text)) + text + bytes(8))
    with pytest.raises(nd.FormatError, match=message):
        nd.load(tmp_path / "x.safetensors")


BINARY = ["npy", "npz", "safetensors", "bin", "b2nd"]


@pytest.mark.parametrize("extension", BINARY)
def test_every_truncation_is_refused(tmp_path, extension):
    path = tmp_path / f"x.{extension}"
    nd.save(path, sample((2, 3)), deflate=extension == "npz")
    whole = path.read_bytes()
    for size in range(len(whole)):
        path.write_bytes(whole[:size])
        with pytest.raises(nd.FormatError, match=rf"x\.{extension}.*offset \d"):
            nd.load(path)


def test_every_truncation_of_a_model_is_refused(tmp_path):
    whole = (data_file("nd4j") / "050_ModelSerializer_Regression_MLP_1.zip").read_bytes()
    for size in range(len(whole)):
        (tmp_path / "x.zip").write_bytes(whole[:size])
        with pytest.raises(nd.FormatError):
            nd.load(tmp_path / "x.zip")


@pytest.mark.parametrize("name", ["npy", "npz", "safetensors", "mtx", "b2nd", "nd4j"])
def test_content_counts_before_the_name(tmp_path, name):
    nd.save(tmp_path / "x.csv", sample((2, 3)), format=name)
    assert nd.file_format(tmp_path / "x.csv") == name
    loaded = nd.load(tmp_path / "x.csv")
    assert_same(loaded["arr_0"] if isinstance(loaded, dict) else loaded, sample((2, 3)))


@pytest.mark.parametrize("name", ["x.dat", "x.out.gz", "x"])
def test_text_of_any_name_is_read(tmp_path, name):
    path = tmp_path / name
    np.savetxt(path, sample((3, 2)), header="x y")
    assert_same(nd.load(path), sample((3, 2)))
    path.write_bytes(
        gzip.compress(b"%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 5\n")
    )
    assert nd.load(path).toarray().tolist() == [[0, 5], [0, 0]]


def test_a_format_can_be_given(tmp_path):
    (tmp_path / "x.dat").write_text("# \1\n1,2\n")
    with pytest.raises(nd.FormatError, match="pass format"):
        nd.load(tmp_path / "x.dat")
    assert nd.load(tmp_path / "x.dat", format="csv").tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("name", "first"),
    [("x.csv.gz", b"1\n"), ("x.mtx.gz", b"%%MatrixMarket matrix array real general\n2 1\n1\n")],
)
def test_every_gzip_member_counts(tmp_path, name, first):
    path, start, second = tmp_path / name, gzip.compress(first), gzip.compress(b"3\n")
    path.write_bytes(start + bytes(9) + gzip.compress(b"") + second + bytes(70_000))
    assert nd.load(path).tolist() == [[1], [3]]
    damaged = [b"X" + second[1:], second[:1] + b"X" + second[2:], second + b"\0more"]
    for rest in damaged + [second[:size] for size in range(1, len(second))]:
        path.write_bytes(start + rest)
        with pytest.raises(nd.FormatError, match=r"gzip data is (damaged|cut short)"):
            nd.load(path)


def test_blosc2_files_that_hold_no_values_are_refused(tmp_path):
    source = blosc2.asarray(sample((3, 4)), urlpath=str(tmp_path / "source.b2nd"))
    (source + 1).save(str(tmp_path / "sum.b2nd"))
    blosc2.Proxy(source, urlpath=str(tmp_path / "proxy.b2nd"))
    for name in ("sum.b2nd", "proxy.b2nd"):
        with pytest.raises(nd.FormatError, match="expression or a proxy"):
            nd.load(tmp_path / name)


def write_long_safetensors_header(path):
    header = b'{"__metadata__":{"a":[' + b"0," * 50_000 + b"0]}}"
    path.write_bytes(struct.pack("<Q", len(header)) + header)


def write_many_tensors(path):
    safetensors.numpy.save_file({str(i): np.zeros(0) for i in range(5000)}, path)


def write_long_zip_directory(path):
    with zipfile.ZipFile(path, "w") as archive:
        for i in range(20_000):
            archive.writestr(f"{i}/", "")


def write_many_fields(path):
    with path.open("wb") as file:
        np.save(file, np.zeros(0, ",".join(["i1"] * 3000)))


def write_many_streams(path):
    nd.save(path, nd.zeros(0), format="nd4j")
    path.write_bytes(path.read_bytes() * 5000)


def write_long_blosc2_notes(path):
    x = blosc2.zeros(4, urlpath=str(path))
    x.vlmeta["notes"] = np.random.default_rng(0).bytes(3 << 20)


@pytest.mark.parametrize(
    "write",
    [
        write_long_safetensors_header,
        write_many_tensors,
        write_long_zip_directory,
        write_many_fields,
        write_many_streams,
        write_long_blosc2_notes,
    ],
)
def test_headers_count_against_the_budget(tmp_path, write):
    write(tmp_path / "x")
    with nd.Context(max_primary_memory="1M") as context:
        with pytest.raises(nd.MemoryLimitError):
            nd.load(tmp_path / "x")
        nd.eval(nd.arange(110_000))
        context.max_primary_memory = "40M"
        nd.load(tmp_path / "x")


@pytest.mark.parametrize("extension", [*BINARY, "csv", "csv.gz", "mtx"])
def test_a_full_disk_leaves_the_old_file(tmp_path, extension):
    path, x = tmp_path / f"x.{extension}", sample((3000, 10))
    nd.save(path, x)
    size = path.stat().st_size
    nd.save(path, x[:2])
    old = path.read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (10, size // 2, size - 1):
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            with pytest.raises(nd.FileError, match=rf"x\.{extension}"):
                nd.save(path, x)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)


@pytest.mark.parametrize("extension", [*BINARY, "csv", "mtx"])
def test_progress_rises_and_can_stop_a_save(tmp_path, extension):
    path, x = tmp_path / f"x.{extension}", nd.reshape(nd.arange(1_200_000) % 7, (-1, 10))
    for call in (
        lambda tell: nd.save(path, x, progress=tell),
        lambda tell: nd.load(path, progress=tell),
    ):
        told = []
        call(told.append)
        assert told == sorted(told)
        assert 0 <= told[0] <= told[-1] <= 1
    old = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        nd.save(path, x + 1, progress=lambda done: done / 0)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], old)


@pytest.mark.parametrize("name", ["x.npy", "x.npz", "x.b2nd"])
def test_the_successor_of_a_private_file_is_private_throughout(tmp_path, name):
    nd.save(tmp_path / name, nd.ones(3))
    (tmp_path / name).chmod(0o600)
    modes = []

    def look(_part):
        modes.extend(path.stat().st_mode & 0o077 for path in tmp_path.iterdir())

    nd.save(tmp_path / name, nd.ones(10**6), progress=look)
    look(1)
    assert set(modes) == {0}
