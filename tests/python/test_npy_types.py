"""The element types of .npy and safetensors files, beyond those that ndfuse writes."""

import json
import struct
import zipfile

import ml_dtypes
import numpy as np
import pytest

import ndfuse as nd
from support import DTYPES, assert_same, sample


def write_npy(path, descr, shape, data):
    header = repr({"descr": descr, "fortran_order": False, "shape": shape}).encode() + b"\n"
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)


def native(x):
    return x.astype(x.dtype.newbyteorder("="))


def test_every_spelling_of_a_dtype(tmp_path):
    letters = [*np.typecodes["All"], *(np.dtype(name).str[1:] for name in DTYPES)]
    spellings = [order + x for order in ("", "<", ">", "=", "|") for x in letters]
    spellings += [name for name in np.sctypeDict if isinstance(name, str) and name != "a"]
    found = set()
    for descr in spellings:
        if np.dtype(descr).name in DTYPES:
            write_npy(tmp_path / "x.npy", descr, (3,), sample(3, np.dtype(descr)).tobytes())
            assert_same(nd.load(tmp_path / "x.npy"), native(np.load(tmp_path / "x.npy")))
            found.add(np.dtype(descr).name)
    assert found == set(DTYPES)


@pytest.mark.parametrize(
    ("dtype", "message"),
    [
        ("M8[D]", "dates"),
        ("m8[ns]", "durations"),
        ("longdouble", "long doubles"),
        ("clongdouble", "complex long doubles"),
        ("V2", "raw bytes"),
        ([("a", "f8"), ("b", "O")], "pickled"),
    ],
)
def test_what_cannot_be_loaded_is_named(tmp_path, dtype, message):
    np.save(tmp_path / "x.npy", np.zeros(2, dtype))
    with pytest.raises(nd.FormatError, match=f"it holds {message}"):
        nd.load(tmp_path / "x.npy")


def fields_of(x, prefix=""):
    for name in x.dtype.names:
        if x[name].dtype.names:
            yield from fields_of(x[name], f"{prefix}{name}/")
        else:
            yield prefix + name, native(x[name])


@pytest.mark.filterwarnings("ignore:Stored array in format")
@pytest.mark.parametrize(
    "dtype",
    [
        [("a", "i1"), ("b", ">f8"), ("c", "c8")],
        np.dtype([("a", "u1"), ("b", "f4", (2, 3)), ("c", "i2")], align=True),
        [("p", [("x", "f2"), ("y", ">i4", (2,))], (3,)), (("a title", "t"), "u8")],
        [("é", "f4"), ("it's \"\\\n", "i2")],
        [("温度", "f4")],
    ],
    ids=range(5),
)
def test_records_of_numbers_are_named_arrays(tmp_path, dtype):
    dtype = np.dtype(dtype)
    grid = np.frombuffer(np.random.default_rng(0).bytes(12 * dtype.itemsize), dtype).reshape(3, 4)
    for x in (grid, grid.T, grid[:0], grid[0, 0, ...]):
        np.save(tmp_path / "x.npy", x)
        np.savez(tmp_path / "x.npz", points=x)
        for name, prefix in [("x.npy", ""), ("x.npz", "points/")]:
            loaded, expected = nd.load(tmp_path / name), dict(fields_of(x, prefix))
            assert list(loaded) == list(expected)
            for key, field in expected.items():
                assert_same(loaded[key], field)
            assert list(nd.load(tmp_path / name, names=[key])) == [key]


def test_other_fields_are_refused_one_by_one(tmp_path):
    x = np.array([("ab", 1, 2.5)], [("who", "U3"), ("when", "M8[s]"), ("x", "f8")])
    np.savez(tmp_path / "x.npz", rows=x)
    loaded = nd.load(tmp_path / "x.npz")
    assert (loaded["rows/x"].tolist(), sorted(loaded.refused)) == ([2.5], ["rows/when", "rows/who"])
    with pytest.raises(nd.FormatError, match='lose "rows/when"'):
        nd.save(tmp_path / "x.npz", loaded)


def test_records_in_one_string(tmp_path):
    write_npy(tmp_path / "x.npy", "i2, (2,1)>f4, 3u1", (2,), bytes(range(26)))
    loaded = nd.load(tmp_path / "x.npy")
    for name, field in fields_of(np.load(tmp_path / "x.npy")):
        assert_same(loaded[name], field)


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_BZIP2])
def test_npz_files_as_zipfile_writes_them(tmp_path, method):
    with zipfile.ZipFile(tmp_path / "x.npz", "w", method) as archive:
        for x in (sample(3), np.zeros(10**6)):
            with archive.open("x.npy", "w") as member:
                np.save(member, x)
    assert_same(nd.load(tmp_path / "x.npz")["x"], np.load(tmp_path / "x.npz")["x"])


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("F8_E4M3", ml_dtypes.float8_e4m3fn),
        ("F8_E5M2", ml_dtypes.float8_e5m2),
        ("F8_E4M3FNUZ", ml_dtypes.float8_e4m3fnuz),
        ("F8_E5M2FNUZ", ml_dtypes.float8_e5m2fnuz),
        ("F8_E8M0", ml_dtypes.float8_e8m0fnu),
    ],
)
def test_8_bit_floats_are_widened(tmp_path, name, dtype):
    header = json.dumps({"w": {"dtype": name, "shape": [16, 16], "data_offsets": [0, 256]}})
    path = tmp_path / "x.safetensors"
    path.write_bytes(struct.pack("<Q", len(header)) + header.encode() + bytes(range(256)))
    expected = np.arange(256, dtype="uint8").view(dtype).astype("float32").reshape(16, 16)
    for mode in (None, "r"):
        found = nd.load(path, mmap_mode=mode)["w"]
        assert_same(found, expected)
        assert_same(nd.signbit(found[found == 0]), np.signbit(expected[expected == 0]))
