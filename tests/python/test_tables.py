import csv
import gzip
import re

import numpy as np
import pandas as pd
import pytest

import ndfuse as nd
from support import assert_same, data_file, sample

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


def test_short_decimals_are_correctly_rounded(tmp_path):
    rng = np.random.default_rng(0)
    numbers = rng.uniform(-1, 1, 20_000) * 10.0 ** rng.integers(-3, 10, 20_000)
    words = ["-0", "-0.0", "7.", *(f"{x:.{i % 10}f}" for i, x in enumerate(numbers))]
    (tmp_path / "x.csv").write_text("\n".join(words))
    assert np.asarray(nd.load(tmp_path / "x.csv")).tobytes() == np.array(words, float).tobytes()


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
        ("co2.csv", ",", 1),
        ("unemployment.tsv", "\t", 1),
    ],
)
def test_public_tables(name, delimiter, skipped):
    path = data_file("tables") / name
    assert_same(nd.load(path), np.genfromtxt(path, delimiter=delimiter, skip_header=skipped))


def test_a_line_of_counts_above_a_public_table_could_be_a_row():
    path = data_file("tables") / "wine_data.csv"
    with pytest.raises(nd.FormatError, match="skiprows=1 "):
        nd.load(path)
    assert_same(nd.read_csv(path, skiprows=1).values, np.loadtxt(path, delimiter=",", skiprows=1))


def test_the_advice_for_a_long_preamble_is_right():
    paths = sorted(data_file("nist").glob("*.dat"))
    assert paths
    for path in paths:
        with pytest.raises(nd.FormatError, match=r"skiprows(=60 if the rows| if the table) start"):
            nd.load(path)
        values = nd.read_csv(path, skiprows=60).values
        assert_same(values, np.loadtxt(path, skiprows=60, ndmin=2))


@pytest.mark.parametrize(
    "error", ["#DIV/0!", "#REF!", "#NV", "#WERT!", "#¡VALOR!", "#ЗНАЧ!", "#YOK", "#Error", "#####"]
)
@pytest.mark.parametrize("lines", ["{},4\n5,6\n", "x y\n{} 4\n5 6\n", "1;2\n{};4\n5;6\n"])
def test_a_row_that_starts_with_a_spreadsheet_error_is_no_comment(tmp_path, error, lines):
    with pytest.raises(nd.FormatError, match=f'column 1.* has "{error}".*na_values'):
        table(tmp_path, lines.format(error))
    values, _ = table(tmp_path, lines.format(error), na_values=error)
    np.testing.assert_array_equal(values[-2:], [[np.nan, 4], [5, 6]])


@pytest.mark.parametrize(
    "line",
    [
        "<0.5,<0.1",
        "<LOD,<LOQ",
        "n.d.,n.d.",
        "ERR,ERR",
        "***,***",
        "-,-",
        "—,—",
        "#NV,#NV",
        "1.5*,2.5*",
        "ERR,NA",
        "ERR,2",
        "ERR,",
        "0,1.5,warm-up",
        "0",
        "1;2",
    ],
)
@pytest.mark.parametrize("above", ["", "Title\n", "x,y\n", "x,y\ns,mV\n"])
def test_a_first_line_that_could_be_a_row_is_not_skipped(tmp_path, above, line):
    text = f"{above}{line}\n3.5,4\n5,6\n7,8\n"
    number = above.count("\n") + 1
    with pytest.raises(nd.FormatError, match=rf"line {number}\b.*skiprows={number} if the rows"):
        table(tmp_path, text)
    assert table(tmp_path, text, skiprows=number)[0] == [[3.5, 4], [5, 6], [7, 8]]


@pytest.mark.parametrize(
    ("text", "delimiter"),
    [
        ("1 2 # warm-up\n3 4\n5 6\n", None),
        ("1 2 #warm-up\n3 4\n  # a pause\n5 6 #1, 2\n7 8\n9 0\n", None),
        ("1 2 # a\n3 4 # b c\n", None),
        ("1,2 # warm-up, slow\n3,4 # again\n#5,6\n#END\n", ","),
        ("#####\n#TIME,VALUE\n1,2\n3,4\n", ","),
    ],
)
def test_comments_as_in_numpy(tmp_path, text, delimiter):
    values, _ = table(tmp_path, text)
    assert values == np.loadtxt(tmp_path / "t.csv", delimiter=delimiter).tolist()


@pytest.mark.parametrize("dtype", ["float64", "float32"])
@pytest.mark.parametrize("marks", [["***", -999, "n.d.", "0.1"], ("-999.0", "n.d.", "***", 0.1)])
def test_na_values_as_in_pandas(tmp_path, marks, dtype):
    text = 'a,b\n***,n.d.\n-999,-999.00\n"***",-9990\n0.1,NA\n' + "1,-999\n0.10,0.11\n" * 9
    values, names = table(tmp_path, text, na_values=marks, dtype=dtype)
    expected = pd.read_csv(tmp_path / "t.csv", na_values=marks).astype(dtype)
    assert names == list(expected)
    np.testing.assert_array_equal(values, expected)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("rows", [3, 200_000])
@pytest.mark.parametrize("footer", [["Total,5"], ["", "Source: a, b, c", "", "Notes"], ["1", ""]])
def test_skipfooter_as_in_pandas(tmp_path, end, rows, footer):
    text = end.join(["t,x", *(f"{i},{i / 8}" for i in range(rows)), *footer, ""])
    with pytest.raises(nd.FormatError, match="skipfooter") as raised:
        table(tmp_path, text)
    advice = int(re.search(r"skipfooter=(\d+)", str(raised.value))[1])
    for count in (advice, len(footer)):
        assert table(tmp_path, text, skipfooter=count)[0] == [[i, i / 8] for i in range(rows)]
    if rows == 3:
        expected = pd.read_csv(tmp_path / "t.csv", skipfooter=len(footer) + 1, engine="python")
        assert table(tmp_path, text, skipfooter=len(footer) + 1)[0] == expected.to_numpy().tolist()


@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("cp1252", "°C €"),
        ("latin_1", "é"),
        ("ISO-8859-15", "€"),
        ("mac_roman", "é"),
        ("shift_jis", "温度"),
        ("gbk", "温度"),
        ("utf-16", "温\U0001f321"),
        ("utf_16_be", "é"),
        ("utf-32", "é"),
    ],
)
def test_encodings(tmp_path, encoding, word):
    path = tmp_path / "t.csv"
    text = f"who,x {word}\n" + "".join(f"{word},{i}\n" for i in range(30_000))
    for contents in (text.encode(encoding), gzip.compress(text.encode(encoding))):
        path.write_bytes(contents)
        with pytest.raises(nd.FormatError, match="encoding"):
            nd.read_csv(path, columns=[1])
        values, names = nd.read_csv(path, columns=[1], encoding=encoding)
        assert (names, values.tolist()) == ([f"x {word}"], [[i] for i in range(30_000)])


def test_bytes_of_another_encoding(tmp_path):
    path = tmp_path / "t.csv"
    path.write_bytes(b"t,x\n" + b"1,2\n" * 50_000 + b"# 5 \xb0C\n")
    with pytest.raises(nd.FormatError, match=r'line 50002, the bytes "\\xb0C.*encoding'):
        nd.read_csv(path)
    path.write_bytes(b"t,\xb0C\n1,2\n")
    assert nd.load(path).tolist() == [[1, 2]]
    path.write_bytes("1,2\n# é".encode()[:-1])
    with pytest.raises(nd.FormatError, match=r"line 2.*encoding"):
        nd.read_csv(path, encoding="utf-8-sig")
    for name in ("klingon", "", "utf-8//IGNORE"):
        with pytest.raises(ValueError, match="no encoding named"):
            nd.read_csv(path, encoding=name)


def table(tmp_path, text, **options):
    (tmp_path / "t.csv").write_bytes(text.encode())
    values, names = nd.read_csv(tmp_path / "t.csv", **options)
    return values.tolist(), names


@pytest.mark.parametrize(
    ("text", "options", "values", "names"),
    [
        ('Title\n\n"a ""b""","c\nd"\n1,2\n', {}, [[1, 2]], ['a "b"', "c\nd"]),
        ("t,rain\ns,mm\n1,2\n", {}, [[1, 2]], ["t", "rain"]),
        ("Source:,NOAA\nt,rain\n1,2\n", {}, [[1, 2]], ["t", "rain"]),
        ("Rain, daily\nt,rain\n1,2\n", {"columns": ["rain"]}, [[2]], ["rain"]),
        ("# a b\n1 2\n", {}, [[1, 2]], ["a", "b"]),
        ("# t x\n# s mV\n1 2\n", {}, [[1, 2]], ["t", "x"]),
        ("# 3 4\n1 2\n", {}, [[1, 2]], []),
        ("# seed: none\n1 2\n", {}, [[1, 2]], []),
        ("sep=,\n1,2\n", {}, [[1, 2]], []),
        ("Rain, daily\nt,rain\n1,2\n", {"skiprows": 1}, [[1, 2]], ["t", "rain"]),
        ("Run 7,,\nSite,A,\nt,x,y\n1,2,3\n", {}, [[1, 2, 3]], ["t", "x", "y"]),
        ("t,x\n\n(s),[m/s]\n-----\n1,2\n", {}, [[1, 2]], ["t", "x"]),
        ("t,1,2\nsecond,Volt,Volt\n3,4,5\n", {"header": True}, [[3, 4, 5]], ["t", "1", "2"]),
        ("#1,3\nb,5\n# c\n#3,7\n", {"columns": [1]}, [[3], [5], [7]], []),
        ("who,x\n12 # 4,3\nb,5\nc,7\nd,9\n", {"columns": [1]}, [[3], [5], [7], [9]], ["x"]),
        ("x\n1\n2\n", {}, [[1], [2]], ["x"]),
        ("id,a,b\nk,1,2\nl,3,4\n", {"columns": ["b", 1]}, [[2, 1], [4, 3]], ["b", "a"]),
        ('"a","b"\n"r1",1,2\n"r2",3,4\n', {"columns": ["a", -1]}, [[1, 2], [3, 4]], ["a", "b"]),
        ("n,2001,2002,2003\nk,5,6,7\n", {"columns": ["2002"]}, [[6]], ["2002"]),
        (",0,1\n0,5,6\n1,7,8\n", {}, [[0, 5, 6], [1, 7, 8]], ["", "0", "1"]),
        (",0\n0,5\n1,7\n", {}, [[0, 5], [1, 7]], ["", "0"]),
        (",2001,2002,2003\nk,5,6,7\n", {"columns": [2]}, [[6]], ["2002"]),
        ("t,x\nJan 5 2020 10:00,3.5\n", {"columns": [1]}, [[3.5]], ["x"]),
        ("Jan 5 2020, 3.5\n", {"columns": [1]}, [[3.5]], []),
        ("Jan 5 2020\t3.5\n", {"columns": [1]}, [[3.5]], []),
        ("t,x\nRoom 5 6 20,3\n", {"columns": [1]}, [[3]], ["x"]),
        ("1,5 2,5 3,5\n", {}, [[1.5, 2.5, 3.5]], []),
        ("# exported\n10,20\n3,4\n", {"header": True}, [[3, 4]], ["10", "20"]),
        ("65519,-inf\n", {"dtype": nd.float16}, [[65504, -np.inf]], []),
        ("1,2\n3,4\n", {"header": True}, [[3, 4]], ["1", "2"]),
        ("7,8,9\n1,2\n", {"skiprows": 1}, [[1, 2]], []),
        ("1;2,000\n3;4,500\n", {"decimal": ","}, [[1, 2], [3, 4.5]], []),
        ("x\n1,5\n2,25\n", {"decimal": ","}, [[1.5], [2.25]], ["x"]),
        ('x,y\n"1,5","2,25"\n', {}, [[1.5, 2.25]], ["x", "y"]),
        ("1|2\n", {"delimiter": "|"}, [[1, 2]], []),
        ("9007199254740993,3.0\n", {"dtype": nd.int64}, [[2**53 + 1, 3]], []),
        ("1.00000005960464477539063\n", {"dtype": nd.float32}, [[1 + 2**-23]], []),
    ],
)
def test_names_and_options(tmp_path, text, options, values, names):
    assert table(tmp_path, text, **options) == (values, names)


@pytest.mark.parametrize(
    ("text", "options", "error", "message"),
    [
        ("a,b\nx,1\ny,2\n", {}, nd.FormatError, r'line 2, column 1 \("a"\).*pass columns'),
        ("x\n1,5\n2,25\n", {}, nd.FormatError, "line 2.*pass decimal or delimiter"),
        ("a,5\n1,2\n3,4\n", {}, nd.FormatError, "line 1, column 1.*pass header"),
        ("1,5;2\n3.5;4\n", {}, nd.FormatError, "one decimal mark"),
        ('1,2\n3,"4\n5,6\n', {}, nd.FormatError, "line 2.*not closed"),
        ("1,2.5\n", {"dtype": nd.int32}, nd.FormatError, "column 2.*int32 cannot hold"),
        ("1,65520\n", {"dtype": nd.float16}, nd.FormatError, "float16 cannot hold"),
        ("1,-1e39\n", {"dtype": nd.float32}, nd.FormatError, "float32 cannot hold"),
        ("1,1e999\n", {}, nd.FormatError, "float64 cannot hold"),
        ("a,b\n?,?\n?,?\n1,2\n", {}, nd.FormatError, "line 2, column 1.*skiprows"),
        ("who,mark\nA,absent\nC,4\n", {"columns": [1]}, nd.FormatError, "line 2, column 2"),
        ("Rain, daily\nt,rain\n1,2\n", {}, nd.FormatError, "skiprows=1 if line 2 is the header"),
        ("Site,Oslo\nyear,count\n1,2\n", {}, nd.FormatError, "skiprows=1 if line 2 is the header"),
        ("Site,Oslo\nt,V\n1,2\n", {}, nd.FormatError, "skiprows=1 if line 2 is the header"),
        ("x\n\nabsent\n1\n2\n", {}, nd.FormatError, "line 3"),
        ("Run time Load\ns kg\n1 2\n", {}, nd.FormatError, "names or units"),
        ('1,2\n"1,234.5",4\n5,6\n', {}, nd.FormatError, "no thousands separators"),
        ("t,1,2\ns,V,V\n3,4,5\n", {}, nd.FormatError, "pass header if line 1"),
        ("x,y\nERR,BAD\n1,2\n", {"header": True}, nd.FormatError, "line 2"),
        ("t,v,note\n1,2\n3,4\n", {"header": True}, nd.FormatError, "3 names for 2 columns"),
        ("t,v,note\n0,1,a\n1,2\n2,3\n", {"columns": [1]}, nd.FormatError, "line 2 has at least 3"),
        ("A,<0.5\nB,3\nC,4\n", {"columns": [1]}, nd.FormatError, "line 1, column 2"),
        ("t,°C\n1,2\n3,≤4\x1b\n", {}, nd.FormatError, r'\("°C"\) has "≤4\\x1b"'),
        ("A,1800,1900,2000\nB,5,6,7\n", {"columns": [1]}, nd.FormatError, "pass header"),
        ("who,mark\nAnn,A\nBob,4\n", {"columns": [1], "header": True}, nd.FormatError, "line 2"),
        ("1|2\n", {}, nd.FormatError, "pass delimiter"),
        ("1,2\n", {"skipfooter": -1}, ValueError, "skipfooter"),
        ("1,2\n", {"na_values": {"a": 1}}, TypeError, "all columns"),
        ("1,300\n", {"dtype": nd.uint8}, nd.FormatError, "uint8 cannot hold"),
        ("a,b\n1,\n", {"dtype": nd.int64}, nd.FormatError, "cannot hold"),
        ("a,b\n1,2\n", {"columns": ["c"]}, IndexError, '0 columns named "c"'),
        ("a,b\n1,2\n", {"columns": [2]}, IndexError, "outside its 2 columns"),
        ("1,2\n", {"delimiter": "5"}, ValueError, "cannot be a delimiter"),
    ],
)
def test_errors_name_the_option_that_settles_them(tmp_path, text, options, error, message):
    with pytest.raises(error, match=message):
        table(tmp_path, text, **options)


def test_a_wide_table_takes_little_more_than_its_result(tmp_path):
    x = sample((60, 20_000))
    np.savetxt(tmp_path / "x.csv", x, delimiter=",")
    with nd.Context() as context:
        assert_same(nd.load(tmp_path / "x.csv"), x)
        assert context.device_peak("cpu") < 2 * x.nbytes


def test_names_count_against_the_budget(tmp_path):
    nd.write_csv(tmp_path / "x.csv", nd.ones((1, 20_000)), [f"c{i}" for i in range(20_000)])
    peaks = []
    for skipped in (0, 1):
        with nd.Context() as context:
            nd.read_csv(tmp_path / "x.csv", skiprows=skipped, delimiter=",")
            peaks.append(context.device_peak("cpu"))
    assert peaks[0] - peaks[1] > 20_000 * 128


def test_commas_in_a_file_named_tsv(tmp_path):
    for text, values in [("1.5,2\n7,8\n", [[1.5, 2], [7, 8]]), ("x\n1,5\n7,8\n", [[1.5], [7.8]])]:
        (tmp_path / "t.tsv").write_text(text)
        assert nd.load(tmp_path / "t.tsv").tolist() == values


def test_a_last_column_that_is_blank_for_long_is_kept(tmp_path):
    values, _ = table(tmp_path, "1,2,\n" * 300_000 + "3,4,5\n")
    np.testing.assert_array_equal(values[-2:], [[1, 2, np.nan], [3, 4, 5]])


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_long_tables_keep_their_rows_and_line_numbers(tmp_path, end):
    text = "".join(f'"line{end}{i}",{i},{i / 8}{end}' for i in range(150_000))
    values, _ = table(tmp_path, text, columns=[1, 2])
    assert values == [[i, i / 8] for i in range(150_000)]
    with pytest.raises(nd.FormatError, match="line 300001, column 3"):
        table(tmp_path, text + "a,1,b", columns=[1, 2])


@pytest.mark.parametrize("name", ["x.csv", "x.tsv", "x.csv.gz"])
def test_saved_tables_read_back_exactly(tmp_path, name):
    delimiter = "\t" if "tsv" in name else ","
    for dtype in ("float64", "float32", "int64", "uint64"):
        x = np.frombuffer(np.random.default_rng(0).bytes(8 * 600), dtype).reshape(-1, 3)
        nd.save(tmp_path / name, x)
        assert_same(nd.read_csv(tmp_path / name, dtype=dtype).values, x)
        np.testing.assert_array_equal(np.loadtxt(tmp_path / name, dtype, delimiter=delimiter), x)


def test_names_stay_text(tmp_path):
    x = sample((2, 3))
    for names in (
        ['a,"b"', "c\nd", "é;"],
        ["1", "NA", ""],
        ["<1", "?", "#NV"],
        ["s", "s", "a:"],
        ["a:", "b", "c"],
    ):
        nd.write_csv(tmp_path / "x.csv", x, names)
        values, found = nd.read_csv(tmp_path / "x.csv")
        assert found == names
        assert_same(values, x)
    nd.write_csv(tmp_path / "x.csv", x, ["=1+1", "b", "c"])
    assert (tmp_path / "x.csv").read_text().startswith('"\'=1+1"')


@pytest.mark.parametrize(
    ("name", "titles", "columns"),
    [("penguins.csv", 0, [2, 3, 4, 5, 7]), ("worldbank_population.csv", 4, list(range(4, 61)))],
)
def test_public_tables_with_text(name, titles, columns):
    path = data_file("tables") / name
    with pytest.raises(nd.FormatError, match=r"line \d, column 1.*pass columns"):
        nd.load(path)
    header, *rows = csv.reader(path.read_text("utf-8-sig").splitlines()[titles:])
    expected = np.array(
        [[row[i].replace("NA", "") or "nan" for i in columns] for row in rows], float
    )
    for chosen in (columns, [header[i] for i in columns]):
        values, names = nd.read_csv(path, columns=chosen)
        assert names == [header[i] for i in columns]
        assert_same(values, expected)
