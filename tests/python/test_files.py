import gzip

import numpy as np
import pytest

import ndfuse as nd
from support import DTYPES, assert_same, data_file, sample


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
        if any(word in path.name for word in ("objarr", "structured", "unicode", "large", "scipy")):
            with pytest.raises(nd.FormatError, match=r"record array|pickled|strings"):
                nd.load(path)
        else:
            expected = np.load(path)
            assert_same(nd.load(path), expected.astype(expected.dtype.newbyteorder("=")))


def test_a_header_that_claims_too_much_allocates_nothing(tmp_path):
    with (tmp_path / "x.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(nd.FormatError, match=r"cut short.*8000000000000 bytes"):
        nd.load(tmp_path / "x.npy")


TABLES = {
    "plain": "1.5,2\n-3,40\n",
    "no last line end": "1.5,2\n-3,4e1",
    "windows": "\ufeffa,b\r\n1.5,2\r\n-3,40\r\n",
    "old mac": "1.5,2\r-3,40\r",
    "title and empty rows": "Survey of 2020\n\n,\nx,y\n1.5,2\n\n,\n-3,40\n\n",
    "semicolons and decimal commas": "x;y\n1,5;2\n-3;40,0\n",
    "tabs": "x\ty\n1.5\t2\n-3\t40\n",
    "blanks": "# made by savetxt\n 1.5   2\n-3  +40\n",
    "quotes and padding": '"x, cm","y"\n"1.5", 2\n -3 ,"40"\n',
    "trailing delimiters": "x,y,\n1.5,2,\n-3,40,\n",
}


@pytest.mark.parametrize("name", ["t.csv", "T.CSV.GZ"])
@pytest.mark.parametrize("form", TABLES)
def test_tables_as_people_save_them(tmp_path, form, name):
    contents = TABLES[form].encode()
    (tmp_path / name).write_bytes(gzip.compress(contents) if name.endswith("GZ") else contents)
    assert_same(nd.load(tmp_path / name), np.array([[1.5, 2], [-3, 40]]))


def test_floats_in_tables_read_back_exactly(tmp_path):
    x = np.frombuffer(np.random.default_rng(0).bytes(8 * 30_000), "float64").reshape(-1, 3)
    np.savetxt(tmp_path / "x.txt", x)
    assert_same(nd.load(tmp_path / "x.txt"), x)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "no rows"),
        (b"1,2\n3,4\n5\n", "line 3 has 1 cells"),
        (b"1,2\n3,x\n", 'line 2, column 2 has "x"'),
        (b"1;2,000\n3;4,500\n", "decimals or thousands"),
        ("1,2\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(b"1,2\n" * 1000)[:-12], "cut short"),
    ],
    ids=range(6),
)
def test_bad_tables_name_the_cause(tmp_path, contents, message):
    (tmp_path / "t.csv").write_bytes(contents)
    with pytest.raises(nd.FormatError, match=message):
        nd.load(tmp_path / "t.csv")


@pytest.mark.parametrize(
    ("name", "delimiter", "skipped"),
    [
        ("digits.csv.gz", ",", 0),
        ("wine_data.csv", ",", 1),
        ("co2.csv", ",", 1),
        ("unemployment.tsv", "\t", 1),
    ],
)
def test_public_tables(name, delimiter, skipped):
    path = data_file("tables") / name
    assert_same(nd.load(path), np.genfromtxt(path, delimiter=delimiter, skip_header=skipped))


@pytest.mark.parametrize("error", ["#DIV/0!", "#REF!", "#VALUE!"])
def test_a_row_that_starts_with_a_spreadsheet_error_is_no_comment(tmp_path, error):
    (tmp_path / "x.csv").write_text(f"1,2\n{error},4\n5,6\n")
    with pytest.raises(nd.FormatError, match="line 2, column 1"):
        nd.load(tmp_path / "x.csv")
