"""Spike times as other tools store them. Where a tool is installed, it writes its own file."""

import datetime
import warnings

import numpy as np
import pytest
from scipy import io

from graphinfo import bin_spikes, read
from graphinfo._utils.errors import InputError

from .test_read_arrays import save_v73

TRAINS = {2: np.array([0.3, 0.6, 0.7]), 5: np.array([0.05, 0.61]), 9: np.array([0.25])}
BINS = [[3, 6, 7], [0, 6], [2]]
LABELS = np.repeat(list(TRAINS), [3, 2, 1])
TIMES = np.concatenate(list(TRAINS.values()))
SAMPLES = np.rint(TIMES * 30_000).astype(np.uint64)


def binned(source, **options):
    return bin_spikes(source, 0.1, **({"start": 0, "stop": 1} | options))


def fired(data):
    return [np.flatnonzero(column).tolist() for _, column in data.to_frame().items()]


def advice(source, **options):
    with pytest.raises(InputError) as refusal:
        binned(source, **options)
    return {k: v for hint in reversed(refusal.value.hints) for k, v in hint.options.items()}


def tool(name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return pytest.importorskip(name)


def cells(*contents):
    array = np.empty(len(contents), object)
    for place, content in enumerate(contents):
        array[place] = content
    return array


def test_nwb(tmp_path):
    pynwb = tool("pynwb")
    file = pynwb.NWBFile("test", "id", datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    file.add_unit_column("quality", "from curation")
    for (unit, times), end in zip(TRAINS.items(), [1.0, 0.7, 0.9], strict=True):
        quality = "mua" if unit == 5 else "good"
        file.add_unit(id=unit, spike_times=times, obs_intervals=[[0.0, end]], quality=quality)
    file.add_trial(0.2, 0.4)
    file.add_trial(0.6, 0.8)
    with pynwb.NWBHDF5IO(path := tmp_path / "a.nwb", "w") as stream:
        stream.write(file)

    assert advice(path)["quality"] == ["good"]
    assert binned(path, quality="good").variables == (2, 9)
    assert advice(path, start=None, stop=None)["key"] == "trials"
    trials = bin_spikes(path, 0.1, key="trials", quality="all")
    assert (fired(trials), trials.groups.tolist()) == ([[1, 2, 3], [2], [0]], [0, 0, 1, 1])
    assert bin_spikes(path, 0.1, key="obs_intervals", quality="all").n == 7
    renamed = path.rename(tmp_path / "a.h5")
    assert fired(binned(renamed, quality="all")) == BINS
    with pytest.raises(InputError, match="bin_spikes"):
        read(renamed)


def test_neo():
    neo, units = tool("neo"), tool("quantities")
    trains = [neo.SpikeTrain(times * 1000, 1000, "ms") for times in TRAINS.values()]
    assert fired(bin_spikes(trains, 100 * units.ms)) == BINS


@pytest.mark.filterwarnings("ignore")
def test_neo_matlab_file(tmp_path):
    neo, block = tool("neo"), tool("neo").Block()
    block.segments.append(neo.Segment())
    block.segments[0].spiketrains = [neo.SpikeTrain(t, 1, "s") for t in TRAINS.values()]
    neo.io.NeoMatlabIO(str(tmp_path / "a.mat")).write_block(block)
    assert fired(binned(tmp_path / "a.mat", key="block.segments.spiketrains.times")) == BINS


@pytest.mark.filterwarnings("ignore")
def test_pynapple(tmp_path):
    nap = tool("pynapple")
    support = nap.IntervalSet([0, 2], [1, 2.5])
    group = nap.TsGroup({unit: nap.Ts(times) for unit, times in TRAINS.items()}, support)
    group.save(tmp_path / "a.npz")
    for source in group, tmp_path / "a.npz":
        data = bin_spikes(source, 0.1)
        assert (data.variables, fired(data), data.n) == ((2, 5, 9), BINS, 15)


def test_kilosort(tmp_path):
    np.save(tmp_path / "spike_times.npy", SAMPLES[:, None])
    np.save(tmp_path / "spike_clusters.npy", LABELS)
    (tmp_path / "params.py").write_text("raise SystemExit\nsample_rate = 30000.\n")
    assert (binned(tmp_path).variables, fired(binned(tmp_path))) == ((2, 5, 9), BINS)
    (tmp_path / "cluster_group.tsv").write_text("cluster_id\tgroup\n2\tgood\n5\tnoise\n")
    assert advice(tmp_path)["quality"] == ["good"]
    assert binned(tmp_path, quality=["good", "unsorted"]).variables == (2, 9)
    assert binned(tmp_path, units=[5]).variables == (5,)


def test_spikeinterface(tmp_path):
    arrays = {"unit_ids": [2, 5, 9, 11], "num_segment": [1], "sampling_frequency": [30_000.0]}
    arrays |= {"spike_indexes_seg0": SAMPLES, "spike_labels_seg0": LABELS}
    np.savez(tmp_path / "a.npz", **arrays)
    assert fired(binned(tmp_path / "a.npz")) == [*BINS, []]
    arrays |= {"num_segment": [2], "spike_indexes_seg1": [0], "spike_labels_seg1": [11]}
    np.savez(tmp_path / "a.npz", **arrays)
    assert fired(binned(tmp_path / "a.npz")) == [*BINS, [10]]


def test_an_array_is_a_unit_only_when_it_is_one(tmp_path):
    path, units = tmp_path / "a.mat", {f"sig00{unit}a": times for unit, times in TRAINS.items()}
    io.savemat(path, units | {"rate": 30_000})
    assert (fired(binned(path)), "'rate'" in binned(path).notes[-1]) == (BINS, True)
    io.savemat(path, units | {"stimuli": [0.1, 0.5]})
    assert fired(binned(path, key=advice(path)["key"])) == BINS
    io.savemat(path, dict(zip("abc", TRAINS.values(), strict=True)))
    assert "units" in advice(path)
    assert fired(binned(path, units=list("abc"))) == BINS
    np.savez(tmp_path / "a.npz", a=TRAINS[2], b=TRAINS[5], ids=[2, 5])
    assert "units" in advice(tmp_path / "a.npz")


def test_matlab_cells(tmp_path):
    path, (one, two, three) = tmp_path / "a.mat", TRAINS.values()
    io.savemat(path, {"spikes": {"times": cells(one, two, three), "UID": [1, 2, 3], "sr": 1}})
    assert fired(binned(path, key=advice(path)["key"])) == BINS
    io.savemat(path, {"channels": cells(cells(one, two), [], cells(three))})
    assert [bins for bins in fired(binned(path)) if bins] == BINS
    io.savemat(path, {"by_trial": cells(one, two, three, []).reshape(2, 2)})
    assert fired(binned(path, trial_axis=advice(path)["trial_axis"])) == [[3, 6, 7, 10, 16], [2]]
    io.savemat(path, {"by_trial": cells(cells(*[one] * 5), cells(*[three] * 5))})
    assert binned(path, trial_axis=advice(path)["trial_axis"]).n == 50


@pytest.mark.parametrize("layout", ["structs", "cells", "variables"])
def test_matlab_v73(tmp_path, layout):
    def fill(file):
        prefix = "unit" if layout == "variables" else "#refs#/"
        stored = [file.create_dataset(f"{prefix}{k}", data=t[None]) for k, t in TRAINS.items()]
        if layout != "variables":
            references = np.array([[item.ref] for item in stored], tool("h5py").ref_dtype)
            file["units/times" if layout == "structs" else "units"] = references
        file["who"] = np.array([[3707764736, 2, 1, 1, 1, 1]], np.uint32)
        file["who"].attrs.update(MATLAB_class=np.bytes_("string"), MATLAB_object_decode=3)

    save_v73(tmp_path / "a.mat", fill)
    assert fired(binned(tmp_path / "a.mat")) == BINS


def test_a_text_file_takes_the_options_of_read(tmp_path):
    lines = [f"e{unit};{time}".replace(".", ",") for unit, time in zip(LABELS, TIMES, strict=True)]
    path = tmp_path / "a.csv"
    path.write_text("\n".join(["Électrode;Time (s)", *lines, "Well;A1"]), "cp1252")
    options = {"encoding": "cp1252", "decimal": ","}
    assert fired(binned(path, skip=advice(path, **options)["skip"], **options)) == BINS
