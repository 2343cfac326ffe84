import contextlib
import json
import os
import pty
import signal
import subprocess

import numpy as np
import pytest
import safetensors.numpy
import scipy.io
import scipy.sparse

import ndfuse as nd
from support import BUILD, sample

COMMAND = BUILD / "cli/ndfuse"


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words, code=0):
    done = subprocess.run([COMMAND, *words], capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stderr
    assert (done.stderr == "") == (code <= 1)
    return done.stdout or done.stderr


def report(*words, code=0):
    return json.loads(run(*words, "--json", code=code))


def test_info(monkeypatch):
    monkeypatch.setenv("NDFUSE_MAX_PRIMARY_MEMORY", "1000000")
    info = report("info")
    assert (info["devices"][0], info["simd_target"]) == ("cpu", nd.env.simd_target)
    assert (info["max_primary_memory"], info["blas"][:8]) == (1_000_000, "OpenBLAS")
    assert "simd target: " in run("info")


def test_show():
    x = np.array([[1, np.nan, 4], [-2, 8, 0.5]], "float32")
    np.save("x.npy", x)
    shown = report("show", "x.npy")
    expected = {"shape": [2, 3], "dtype": "float32", "min": -2, "max": 8, "nans": 1}
    assert shown.items() >= expected.items()
    assert [shown["mean"], shown["std"]] == pytest.approx([np.nanmean(x), np.nanstd(x)])
    assert shown["preview"] == str(nd.asarray(x)).splitlines()


def test_show_draws_a_pattern():
    scipy.io.mmwrite("a.mtx", scipy.sparse.coo_array(np.array([[1.0, 0, 2], [0, 3, 0]])))
    assert "  +---+\n  |# #|\n  | # |\n  +---+\n" in run("show", "a.mtx")


def test_names_stay_text():
    name = '\x1b[2J"\n\x9bé'
    np.savez("x.npz", **{name: sample(2), "words": ["a"]})
    shown = report("show", "x.npz")
    assert (shown["arrays"][0]["name"], shown["refused"][0]["name"]) == (name, "words")
    assert r'\u001b[2J"\n\u009bé' in run("show", "x.npz")
    assert "\x1b" not in run("show", "\x1b.npy", code=3)


def test_convert_through_every_format():
    np.save("x.npy", sample((40, 3)))
    names = ["x.npy", "x.csv", "x.b2nd", "x.bin", "x.npz", "x.safetensors", "x.mtx", "x.tsv.gz"]
    for source, target in zip(names, [*names[1:], "y.npy"], strict=True):
        run("convert", source, target)
    np.testing.assert_array_equal(np.load("y.npy"), sample((40, 3)), strict=True)
    error = report("convert", "x.npy", "y.b2nd", "--lossy", "int8")["max_error"]
    run("diff", "x.npy", "y.b2nd", "--atol", str(error))
    run("diff", "x.npy", "y.b2nd", "--atol", str(error * 0.99), code=1)


def test_convert_chooses_columns(tmp_path):
    (tmp_path / "t.csv").write_text("who;a;b\nx;1,5;2\ny;3;4\n")
    assert "columns" in run("convert", "t.csv", "u.csv", code=3)
    run("convert", "t.csv", "u.csv", "--columns", "b,1")
    assert (tmp_path / "u.csv").read_text() == '"b","a"\n2,1.5\n4,3\n'


def test_convert_keeps_what_it_cannot_load():
    np.savez("a.npz", x=[1.5], labels=["a"])
    run("convert", "a.npz", "a.npz", "--dtype", "float32")
    assert (np.load("a.npz")["x"].dtype, np.load("a.npz")["labels"]) == ("float32", ["a"])
    assert "labels" in run("convert", "a.npz", "b.safetensors", code=3)
    assert "--name" in run("convert", "a.npz", "b.npy", code=2)
    run("convert", "a.npz", "b.npy", "--name", "x")
    safetensors.numpy.save_file({"w": np.ones(2)}, "m.safetensors", {"format": "pt"})
    run("convert", "m.safetensors", "m.safetensors", "--dtype", "float16", "--name", "w")
    with safetensors.safe_open("m.safetensors", "numpy") as file:
        assert (file.metadata(), file.get_tensor("w").dtype) == ({"format": "pt"}, "float16")


def test_a_field_of_records_is_chosen_by_name():
    np.save("x.npy", np.array([(1, 2.5)], [("a", "i4"), ("b", "f8")]))
    run("convert", "x.npy", "y.npy", "--name", "b")
    assert np.load("y.npy").tolist() == [2.5]


def test_the_options_of_tables(tmp_path):
    (tmp_path / "t.dat").write_text("t;°C\n0;***\n1;-999\n2;5\nEnd\n", "cp1252")
    options = ["--na-values", "***", "--na-values=-999", "--skipfooter", "1"]
    assert "encoding" in run("show", "t.dat", *options, code=3)
    shown = report("show", "t.dat", *options, "--encoding", "cp1252")
    assert (shown["columns"], shown["shape"], shown["nans"]) == (["t", "°C"], [3, 2], 2)
    (tmp_path / "t.dat").write_text("t;°C\n2;5\n", "cp1252")
    run("convert", "t.dat", "t.npy")
    assert np.load("t.npy").tolist() == [[2, 5]]


def test_a_mapped_file_needs_no_memory_of_its_size(monkeypatch):
    np.save("x.npy", np.ones(10**7, "float32"))
    monkeypatch.setenv("NDFUSE_MAX_PRIMARY_MEMORY", "9000000")
    assert report("show", "x.npy")["mean"] == 1
    run("convert", "x.npy", "y.npy")
    run("diff", "x.npy", "y.npy")


def test_diff():
    np.save("a.npy", [[1, np.nan], [100, np.inf]])
    np.save("b.npy", [[1, np.nan], [101, np.inf]])
    found = report("diff", "a.npy", "b.npy", code=1)
    expected = {"different": 1, "first_index": [1, 0], "max_absolute_difference": 1}
    assert found.items() >= expected.items()
    run("diff", "a.npy", "b.npy", "--rtol", "0.01")
    np.savez("a.npz", n=[2**62], a=1, shaped=[1])
    np.savez("b.npz", n=[2**62 + 1], a=1, shaped=[[1]], b=2)
    found = report("diff", "a.npz", "b.npz", code=1)["arrays"]
    assert [each["name"] for each in found if not each["equal"]] == ["n", "shaped", "b"]
    scipy.sparse.save_npz("a.npz", scipy.sparse.eye_array(5, format="csr"))
    scipy.io.mmwrite("b.mtx", scipy.sparse.eye_array(5) + scipy.sparse.eye_array(5, k=4))
    assert report("diff", "a.npz", "b.mtx", code=1)["first_index"] == [0, 4]


def test_what_was_not_compared_is_not_equal():
    np.savez("a.npz", x=1, words=["a"])
    np.savez("b.npz", x=1, words=["b"])
    assert "words" in run("diff", "a.npz", "b.npz", code=1)
    run("diff", "a.npz", "b.npz", "--name", "x")


def test_an_option_that_applies_to_no_file_is_refused():
    np.save("x.npy", [[1, 2]])
    assert "for tables" in run("convert", "x.npy", "y.npy", "--columns", "0", code=2)
    assert "for archives" in run("show", "x.npy", "--name", "x", code=2)


def test_a_solution_is_a_column_in_matrix_market():
    np.save("a.npy", [[2.0, 1], [0, 4]])
    run("solve", "a.npy", "-o", "x.mtx")
    np.testing.assert_allclose(scipy.io.mmread("x.mtx"), [[1], [1]])


@pytest.mark.parametrize("shape", [(30, 30), (40, 30)])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.coo_array])
def test_solve(shape, form):
    a, b = sample(shape), sample((shape[0], 1), seed=1)
    scipy.io.mmwrite("a.mtx", form(a))
    scipy.io.mmwrite("b.mtx", b)
    assert report("solve", "a.mtx")["residual"] < 1e-13
    solved = report("solve", "a.mtx", "b.mtx", "-o", "x.npy")
    x = np.linalg.lstsq(a, b)[0]
    np.testing.assert_allclose(np.load("x.npy"), x, 1e-8)
    residual = np.linalg.norm(b - a @ x) / np.linalg.norm(b)
    assert solved["residual"] == pytest.approx(residual, abs=1e-12)
    assert solved.keys() >= {"method", "seconds"}


def test_exit_codes(monkeypatch):
    scipy.io.mmwrite("singular.mtx", scipy.sparse.coo_array(np.ones((3, 3))))
    np.savez("large.npz", x=np.zeros(10**6))
    assert "convert" in run("--help")
    run("show", code=2)
    run("show", "large.npz", "--name", "y", code=2)
    assert report("show", "absent.npy", code=3)["exit_code"] == 3
    assert "singular" in run("solve", "singular.mtx", code=4)
    monkeypatch.setenv("NDFUSE_MAX_PRIMARY_MEMORY", "100000")
    run("show", "large.npz", code=5)


def test_a_terminal_shows_progress_and_an_interrupt_leaves_no_file():
    np.lib.format.open_memmap("x.npy", "w+", "float64", (10**8, 10))
    terminal, its_end = pty.openpty()
    with subprocess.Popen([COMMAND, "convert", "x.npy", "x.csv.gz"], stderr=its_end) as child:
        os.close(its_end)
        shown = b""
        with contextlib.suppress(OSError):
            while b"writing" not in shown or b"%" not in shown:
                shown += os.read(terminal, 100)
        child.send_signal(signal.SIGINT)
    os.close(terminal)
    assert b"\rwriting    [" in shown
    assert (child.returncode, os.listdir()) == (130, ["x.npy"])
