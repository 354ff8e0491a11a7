"""NumPy, MATLAB and HDF5 files."""

from pathlib import Path

import numpy as np
import pytest
from scipy import io, sparse

from graphinfo._utils.errors import InputError, TooLargeError
from graphinfo.io.read import read

RASTER = (np.random.default_rng(1).random((30, 4)) < 0.3).astype(np.uint8)


def holds_raster(data):
    return np.array_equal(data.to_frame().to_numpy(), RASTER)


def save_v73(path, fill):
    with pytest.importorskip("h5py").File(path, "w", userblock_size=512) as file:
        fill(file)
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")


@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("a.npy", np.save),
        ("a.npz", lambda path, x: np.savez(path, x=x, rate=50, ids=np.arange(4))),
        ("a.npz", lambda path, x: sparse.save_npz(path, sparse.csr_array(x))),
        ("a.mat", lambda path, x: io.savemat(path, {"x": x, "dt": 0.02, "who": "a mouse"})),
        ("a.mat", lambda path, x: io.savemat(path, {"x": sparse.csc_array(x * 1.0)})),
        ("a.mat", lambda path, x: io.savemat(path, {"session": {"raster": x, "dt": 0.02}})),
    ],
)
def test_either_way_up(tmp_path, name, save):
    save(tmp_path / name, RASTER)
    assert holds_raster(read(tmp_path / name))
    save(tmp_path / name, RASTER.T)
    with pytest.raises(InputError, match=r"transposed.*unit_axis=0"):
        read(tmp_path / name)
    assert holds_raster(read(tmp_path / name, unit_axis=0))
    assert read(tmp_path / name, unit_axis=1, variables=["7", 2]).variables == (7, 2)


def test_matlab_v73_has_matlabs_axes(tmp_path):
    def fill(file):
        file["dense"] = RASTER.T
        matrix, group = sparse.csc_array(RASTER), file.create_group("thin")
        group.attrs["MATLAB_sparse"] = len(RASTER)
        group.update(data=matrix.data, ir=matrix.indices, jc=matrix.indptr)

    save_v73(tmp_path / "a.mat", fill)
    with pytest.raises(InputError, match=r"'dense' \(30 × 4\), 'thin' \(30 × 4\).*key="):
        read(tmp_path / "a.mat")
    assert holds_raster(read(tmp_path / "a.mat", key="dense"))
    assert holds_raster(read(tmp_path / "a.mat", key="thin"))


def test_hdf5(tmp_path):
    with pytest.importorskip("h5py").File(tmp_path / "a.h5", "w") as file:
        file["day/raster"] = RASTER
    assert holds_raster(read(tmp_path / "a.h5", key="day/raster"))


def test_trials_are_kept(tmp_path):
    trials = RASTER.reshape(3, 10, 4).transpose(0, 2, 1)
    np.save(tmp_path / "a.npy", trials)
    data = read(tmp_path / "a.npy")
    assert holds_raster(data)
    assert (data.rows, data.groups.tolist()) == ("series", np.repeat([0, 1, 2], 10).tolist())
    np.save(tmp_path / "a.npy", trials.transpose(1, 2, 0))
    with pytest.raises(InputError, match="trial_axis"):
        read(tmp_path / "a.npy")
    assert holds_raster(read(tmp_path / "a.npy", unit_axis=0, trial_axis=2))


def test_declared_missing_values(tmp_path):
    np.save(tmp_path / "a.npy", [[0, 1], [9, 1], [1, 0]])
    assert read(tmp_path / "a.npy", na_values=["9"], missing="drop").complete().n == 2


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", x=RASTER.astype(object))
    with pytest.raises(InputError, match="pickled"):
        read(tmp_path / "a.npz")


def test_an_absurd_array_is_refused_from_its_header(tmp_path):
    with (tmp_path / "a.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**9, 1000)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(TooLargeError, match="sparse"):
        read(tmp_path / "a.npy")


def test_an_option_for_another_format_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", RASTER)
    with pytest.raises(InputError, match="does not apply") as refusal:
        read(tmp_path / "a.npy", skip=1)
    assert refusal.value.option == "skip"


def test_what_is_not_an_array_does_not_spoil_a_matlab_file(tmp_path):
    path = tmp_path / "a.mat"
    io.savemat(path, {"x": RASTER, "empty": {}, "words": np.array(["a", 1], object)})
    # SciPy's own test files hold MATLAB objects, which it cannot write. Variables can be appended.
    for name in ("testfunc_7.4_GLNX86.mat", "parabola.mat", "testmatlabstring_7_WIN64.mat"):
        if (other := Path(io.matlab.__file__).parent / "tests" / "data" / name).exists():
            path.write_bytes(path.read_bytes() + other.read_bytes()[128:])
    assert holds_raster(read(path, key="x"))


def test_a_dangling_link_does_not_spoil_an_hdf5_file(tmp_path):
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update(x=RASTER, gone=h5py.SoftLink("/absent"), far=h5py.ExternalLink("no.h5", "/"))
    assert holds_raster(read(tmp_path / "a.h5"))


def test_a_logical_sparse_matrix_is_never_made_dense(tmp_path):
    raster = sparse.csc_array(([True, True], ([0, 7], [0, 999])), (5_000_000, 1000))
    io.savemat(tmp_path / "a.mat", {"x": raster})
    assert read(tmp_path / "a.mat").n == 5_000_000
