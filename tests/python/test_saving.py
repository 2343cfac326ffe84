"""What a save keeps of the file that it replaces, and of the file that its arrays came from."""

import contextlib
import os
import pickle
import signal
import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
import safetensors
import safetensors.numpy
import scipy.sparse

import ndfuse as nd
from support import assert_same

each_format = pytest.mark.parametrize(
    "name", [f"x.{x}" for x in ("npy", "npz", "safetensors", "bin", "b2nd", "csv.gz", "mtx")]
)
as_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can act as other users")
STRANGER = 54321


@pytest.fixture(autouse=True)
def own_folder(monkeypatch):
    """Unlike pytest's folders, other users can reach it."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        yield


@contextlib.contextmanager
def unprivileged():
    user = os.geteuid()
    os.seteuid(user or STRANGER)
    try:
        yield
    finally:
        os.seteuid(user)


def first_value(name):
    loaded = nd.load(name)
    return float((loaded["arr_0"] if isinstance(loaded, dict) else loaded)[0, 0])


def save_value(name, value, size=2):
    nd.save(name, nd.full((size, size), float(value)))


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("target", ["a.npz", "b.npz"])
def test_members_that_were_not_loaded_are_carried_over(write, target):
    others = {"labels": np.array(["a", "b"] * 50), "when": np.array(["2020"], "M8[D]")}
    write("a.npz", x=np.ones(3), objects=np.array([{1: 2}]), **others)
    with zipfile.ZipFile("a.npz", "a") as file:
        file.writestr("README", "words", zipfile.ZIP_LZMA)
        file.comment = b"by a test"
    archive = pickle.loads(pickle.dumps(nd.load("a.npz")))
    for changed in (archive.copy(), archive | {"x": nd.zeros(2)}):
        nd.save(target, changed)
        found = np.load(target, allow_pickle=True)
        assert (found["README"], found["objects"][0]) == (b"words", {1: 2})
        assert (found.zip.comment, found.zip.testzip()) == (b"by a test", None)
        for name, x in (others | {"x": np.asarray(changed["x"])}).items():
            np.testing.assert_array_equal(found[name], x, strict=True)
    nd.save(target, archive | {"labels": nd.arange(2)})
    assert np.load(target)["labels"].tolist() == [0, 1]
    nd.save(target, dict(archive))
    assert np.load(target).files == ["x"]


def test_a_member_that_cannot_be_carried_over_stops_the_save():
    np.savez("a.npz", x=np.ones(3), labels=["a"])
    archive = nd.load("a.npz")
    with pytest.raises(nd.FormatError, match=r'lose "labels".*safetensors cannot'):
        nd.save("b.safetensors", archive)
    np.savez("a.npz", x=np.ones(3), labels=["b"])
    with pytest.raises(nd.FormatError, match=r'lose "labels".*has changed'):
        nd.save("b.npz", archive)
    os.remove("a.npz")
    with pytest.raises(nd.FormatError, match=r'lose "labels".*is gone'):
        nd.save("b.npz", archive)
    assert os.listdir() == []


def test_members_beside_a_sparse_matrix_are_kept():
    scipy.sparse.save_npz("a.npz", scipy.sparse.eye_array(3, format="csr"))
    np.savez("a.npz", **dict(np.load("a.npz")), weights=[1, 2, 3])
    nd.save("a.npz", nd.load("a.npz"))
    assert np.load("a.npz")["weights"].tolist() == [1, 2, 3]
    np.testing.assert_array_equal(scipy.sparse.load_npz("a.npz").toarray(), np.eye(3))
    assert_same(nd.sparse.load("a.npz").toarray(), np.eye(3))


def test_metadata_is_carried_over():
    metadata = {"format": "pt", 'é"\n': "PK\5\6"}
    safetensors.numpy.save_file({"w": np.ones(2)}, "a.safetensors", metadata)
    for source, target in [("a.safetensors", "b.npz"), ("b.npz", "c.safetensors")]:
        nd.save(target, nd.load(source))
    assert np.load("b.npz").files == ["w"]
    with safetensors.safe_open("c.safetensors", "numpy") as file:
        assert file.metadata() == metadata
    archive = nd.load("c.safetensors")
    archive.metadata["long"] = "x" * 70_000
    with pytest.raises(ValueError, match="metadata"):
        nd.save("d.npz", archive)


@each_format
def test_a_read_only_file_is_not_replaced(name):
    with unprivileged():
        save_value(name, 1)
        os.chmod(name, 0o444)
        with pytest.raises(PermissionError):
            save_value(name, 2)
    assert (first_value(name), os.listdir()) == (1, [name])


@each_format
def test_every_link_leads_to_the_new_content(name):
    os.mkdir("deep")
    os.symlink("second", name)
    os.symlink(f"deep/{name}", "second")
    save_value(name, 1, size=300)
    os.link(f"deep/{name}", f"hard-{name}")
    for value, size in [(2, 2), (3, 400)]:
        save_value(name, value, size)
        assert [first_value(x) for x in (name, f"deep/{name}", f"hard-{name}")] == [value] * 3
    assert Path(name).is_symlink()
    assert os.listdir("deep") == [name]


@as_root
@each_format
def test_the_owner_and_group_stay(name):
    save_value(name, 1)
    os.chown(name, 1234, 2345)
    os.chmod(name, 0o646)
    for value, user in [(2, contextlib.nullcontext()), (3, unprivileged())]:
        with user:
            save_value(name, value)
        status = os.stat(name)
        assert (status.st_uid, status.st_gid, status.st_mode & 0o777) == (1234, 2345, 0o646)
        assert (first_value(name), os.listdir()) == (value, [name])


@each_format
def test_a_file_in_a_read_only_folder_is_written(name):
    with unprivileged():
        os.mkdir("shut")
        save_value(f"shut/{name}", 1)
        os.chmod("shut", 0o555)
        save_value(f"shut/{name}", 2)
        with pytest.raises(PermissionError):
            save_value(f"shut/new-{name}", 2)
        os.chmod("shut", 0o755)
    assert first_value(f"shut/{name}") == 2


def access_list(reader):
    """Linux's form of: user::rw-, user:reader:r--, group::---, mask::r--, other::---."""
    entries = [(1, 6, -1), (2, 4, reader), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


def test_access_lists_and_attributes_stay():
    attributes = {"system.posix_acl_access": access_list(1234), "user.origin": b"a test"}
    save_value("listed.npy", 1)
    save_value("plain.npy", 1)
    try:
        for key, value in attributes.items():
            os.setxattr("listed.npy", key, value)
        os.setxattr(".", "system.posix_acl_default", access_list(2345))
    except OSError:
        pytest.skip("this file system has no access lists")
    save_value("listed.npy", 2)
    save_value("plain.npy", 2)
    assert {key: os.getxattr("listed.npy", key) for key in attributes} == attributes
    assert "system.posix_acl_access" not in os.listxattr("plain.npy")


@each_format
@pytest.mark.parametrize("replaces", [False, True])
def test_a_save_that_is_killed_leaves_nothing_behind(name, replaces):
    if replaces:
        save_value(name, 1)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    # The kernel kills it when the file reaches the limit.
    program = """if True:
        import resource, signal, sys, ndfuse as nd
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))
        nd.save(sys.argv[1], nd.random.default_rng(0).random((3000, 10)))
    """
    done = subprocess.run([sys.executable, "-c", program, name], check=False)
    assert done.returncode == -signal.SIGXFSZ
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
