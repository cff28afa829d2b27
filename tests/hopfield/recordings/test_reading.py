"""Recordings as people save them give the same sessions, or a message that names the cause."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import hopfield
from hopfield import InputError
from hopfield.recordings.reading.options import Reading
from hopfield.recordings.reading.sessions import read_recording

UNITS = ["a", "b", "c"]
LABELS = [7, 12, 3]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def signals(length=20):
    """Three subjects, each about a level of its own, so that a wrong session gives wrong thresholds."""
    values = np.random.default_rng(0).normal(size=(3, length, 3)) + 3 * np.arange(3)[:, None, None]
    table = pd.DataFrame(values.reshape(-1, 3).round(4), columns=UNITS)
    return table.assign(subject=np.repeat(LABELS, length), time=np.tile(np.arange(length), 3))


def read(source, **options):
    return read_recording(source, Reading(**{"threshold": "mean"} | options))


def courses(recording):
    return sorted(part.tolist() for part in np.split(recording.spins, recording.starts[1:]))


def expected_courses(table):
    parts = (part[UNITS] for _, part in table.groupby("subject"))
    return sorted(np.where(part > part.mean(), 1, -1).tolist() for part in parts)


LAYOUTS = {
    "plain": lambda t: t,
    "no time": lambda t: t.drop(columns="time"),
    "only a time that restarts": lambda t: t.drop(columns="subject"),
    "seconds that restart": lambda t: t[UNITS].assign(**{"Time (s)": 2.5 + 0.72 * t.time}),
    "frames that restart": lambda t: t[UNITS].assign(frame=t.time + 1),
    "sorted by time": lambda t: t.sort_values(["time", "subject"]),
    "dealt out without a time": lambda t: t.sort_values(["time", "subject"]).drop(columns="time"),
    "shuffled": lambda t: t.sample(frac=1, random_state=1),
    "newest first": lambda t: t[::-1],
    "named subjects": lambda t: t.assign(subject="sub-0" + t.subject.astype(str)),
    "patient IDs": lambda t: t.rename(columns={"subject": "Patient_ID"}),
    "an id": lambda t: t.rename(columns={"subject": "id"}),
    "mice": lambda t: t.rename(columns={"subject": "mouse"}),
    "trials as sessions": lambda t: t.rename(columns={"subject": "trial"}),
    "trials as steps": lambda t: t.rename(columns={"time": "trial"}),
    "an unnamed counter": lambda t: t.rename(columns={"time": "tick"}),
    "clock times": lambda t: t.assign(time=[f"00:00:{second:02}" for second in t.time])[::-1],
    "dates": lambda t: t.assign(time=pd.Timestamp("2020-01-25") + pd.to_timedelta(t.time, "D"))[::-1],
    "groups and covariates": lambda t: t.assign(group=np.where(t.subject > 5, "sick", "well"), iq=90.5 + t.subject),
    "a group as 0 and 1": lambda t: t.assign(Group=(t.subject > 5) * 1),
}


@pytest.mark.parametrize("length", [20, 90])  # the longer files are read by pandas
@pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)
def test_labels_and_clocks_become_sessions_and_never_units(layout, length):
    table = signals(length)
    if "00:00:" in str(layout(table).iloc[0].tolist()) and length > 60:
        table = signals(60)
    layout(table).to_csv("data.csv", index=False)
    layout(table).to_csv("indexed.csv", sep=";", decimal=",")
    for source in "data.csv", "indexed.csv", layout(table).reset_index(drop=True):
        found = read(source)
        assert (found.names, courses(found)) == (tuple(UNITS), expected_courses(table))


def test_other_ways_to_save_sessions():
    table = signals()
    table.to_excel("book.xlsx", index=False, startrow=2, startcol=1)
    pd.concat([part[UNITS].reset_index(drop=True) for _, part in table.groupby("subject")]).to_csv("joined.csv")
    table.T.to_csv("wide.csv", header=False)
    table.assign(subject="s" + table.subject.astype(str)).to_csv("r.txt", sep=" ", index_label=False, quoting=2)
    for source, options in (
        ("book.xlsx", {}),
        ("joined.csv", {}),
        ("r.txt", {}),
        ("wide.csv", {"transpose": True}),
        (table.set_index(["subject", "time"]), {}),
        (table.rename(columns={"subject": "who"}), {"subjects": "who"}),
        (table.assign(note="x y", motion=np.nan), {"units": UNITS}),
    ):
        found = read(source, **options)
        assert (found.names, courses(found)) == (tuple(UNITS), expected_courses(table))


def test_the_sequence_keeps_the_order_of_the_rows():
    table = signals()
    shuffled = table.sample(frac=1, random_state=0)
    plain, mixed = (hopfield.data_landscape(t, threshold="mean", ridge=1, resamples=0) for t in (table, shuffled))
    assert mixed.sequence.tolist() == plain.sequence[shuffled.index].tolist()
    assert mixed.transitions == plain.transitions


def test_nothing_follows_across_a_gap_in_the_time():
    found = read(signals().drop(index=[5, 6]))
    assert (len(found.sessions), np.flatnonzero(~found.follows).tolist()) == (3, [0, 5, 18, 38])


@pytest.mark.parametrize(
    ("header", "binary"),
    [
        ("101,205,317", False),
        ("317,101,205", False),
        ("0,1,2", False),
        ("1,2,3", False),
        ("0,1,2", True),
        ("4,9,17", True),
    ],
)
def test_a_header_of_numbers_is_no_observation(header, binary):
    values = np.random.default_rng(0).normal(size=(40, 3)).round(3)
    values = (values > 0) * 1 if binary else values
    np.savetxt("data.csv", values, fmt="%g", delimiter=",", header=header, comments="")
    timed = np.column_stack([np.arange(40), values])
    np.savetxt("timed.csv", timed, fmt="%g", delimiter=",", header=f"time,{header}", comments="")
    np.savetxt("wide.csv", np.loadtxt("data.csv", delimiter=",").T, fmt="%g", delimiter=",")
    for found in read("data.csv"), read("timed.csv"), read("wide.csv", transpose=True):
        assert (",".join(found.names), found.spins.tolist()) == (header, read(values).spins.tolist())
    assert len(read("data.csv", header=False).spins) == 41


def test_a_first_row_that_could_be_either_is_refused_until_the_user_says():
    counts = np.random.default_rng(0).poisson(2, (40, 3))
    for header, values in ("1,2,3", counts), ("450.5,500.2,610.7", np.random.default_rng(0).random((40, 3))):
        np.savetxt("data.csv", values, fmt="%g", delimiter=",", header=header, comments="")
        with pytest.raises(InputError, match=f"{header[:3].replace(',', ', ')}.*--header or --no-header"):
            read("data.csv")
        assert [len(read("data.csv", header=choice).spins) for choice in (True, False)] == [40, 41]


def test_ordinary_activity_is_never_taken_for_labels():
    stream = np.random.default_rng(0)
    for _ in range(30):
        shape = stream.integers(30, 200), stream.integers(2, 9)
        walk = stream.normal(size=shape).cumsum(axis=0)
        for values in stream.normal(size=shape), stream.random(shape) < 0.3, stream.poisson(0.3, shape), walk:
            np.savetxt("data.csv", values, fmt="%g", delimiter=",")
            assert read("data.csv").spins.shape == shape


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda t: t.rename(columns={"subject": "who"}).drop(columns="time"), "'who' may be no unit"),
        (lambda t: t[UNITS].assign(tick=t.time), "'tick' may be no unit, as it counts"),
        (lambda t: t[UNITS].assign(who=np.tile([4, 9, 2], 20)), "'who' may be no unit"),
        (lambda t: t[UNITS].assign(sick=(t.subject > 5) * 1), "'sick' may be no unit"),
        (lambda t: t[UNITS].assign(who="s" + t.subject.astype(str)), "'who' holds text"),
        (lambda t: (t[UNITS] > 3).assign(rat=t.time % 3 == 0) * 1, "'rat' could be a unit or a label"),
        (lambda t: t.drop(columns="subject").sample(frac=1, random_state=0), "out of order and repeats"),
        (lambda t: t.assign(b=t.b.mask(t.index == 4)), "line 6: value 'b' is missing"),
        (lambda t: t.assign(b=t.b.mask(t.index == 4, -999)), "observation 5 of unit b is -999"),
        (lambda t: t.assign(b=t.b.astype(str) + " mV"), "'b' holds text"),
        (lambda t: t.assign(subject=t.subject.mask(t.time > 0)), "has no 'subject'"),
        (lambda t: pd.concat([t, t[UNITS].mean().to_frame().T.assign(subject="Mean", time=0)]), "summary"),
        (lambda t: t.melt(["subject", "time"], var_name="region"), "'region' holds text"),
        (lambda t: t.set_axis(["a", "b", "a", "subject", "time"], axis=1), "2 columns named 'a'"),
        (lambda t: t[:41], "a session of just 1"),
    ],
)
def test_what_could_be_misread_is_refused(change, words):
    change(signals()).to_csv("data.csv", index=False)
    with pytest.raises(InputError, match=words):
        read("data.csv")


def test_units_may_have_the_names_of_labels():
    table = signals()[UNITS].set_axis(["t", "sub", "run"], axis=1)
    assert read(table).names == ("t", "sub", "run")
    assert read(table.set_axis(["time", "group", "c"], axis=1), units=["time", "group"]).names == ("time", "group")


def test_a_silent_unit_is_never_active():
    assert (read(np.column_stack([np.full(30, 0.7), np.sin(np.arange(30))])).spins[:, 0] == -1).all()


@pytest.mark.parametrize(
    "text",
    [
        "left V1\nleft V2\nright V1\n",
        "name\nleft V1\nleft V2\nright V1\n",
        "left V1,left V2,right V1\n",
        "1 left V1\n2 left V2\n3 right V1\n",
        "index\tlabel\tnetwork\n1\tleft V1\tvisual\n2\tleft V2\tvisual\n3\tright V1\tvisual\n",
    ],
)
def test_names_come_from_a_file(text):
    Path("names.txt").write_text(text)
    values = signals()[UNITS].to_numpy()
    assert read(values, names="names.txt").names == ("left V1", "left V2", "right V1")
    assert read(values, names="names.txt", units=["right V1"]).spins.tolist() == read(values[:, 2:]).spins.tolist()
    with pytest.raises(InputError, match=r"2 units|3 names"):
        read(values[:, :2], names="names.txt")
    with pytest.raises(InputError, match="names its units already"):
        read(signals(), names="names.txt")


def test_files_find_their_subjects_in_a_table():
    files = ["sub-1_run-1.csv", "sub-1_run-2.csv", "sub-10/rest.csv"]
    Path("sub-10").mkdir()
    for name, (_, part) in zip(files, signals().groupby("subject"), strict=True):
        part[UNITS].to_csv(name, index=False)
    Path("participants.tsv").write_text("participant_id\tage\tdx\nsub-1\t30\tsick\nsub-10\t41\twell\nsub-2\t9\twell\n")
    Path("files.csv").write_text(
        "file,subject,dx\nsub-1_run-1,sub-1,sick\nsub-1_run-2,sub-1,sick\nrest.csv,sub-10,well"
    )
    Path("bare.txt").write_text("sub-1 sick\nsub-10 well\n")
    for options in {"groups": "participants.tsv", "by": "dx"}, {"groups": "files.csv"}, {"groups": "bare.txt"}:
        sessions = read(files, **options).sessions
        assert [(each.subject, each.group) for each in sessions] == [("sub-1", "sick")] * 2 + [("sub-10", "well")]
    for options, words in (
        ({"groups": "participants.tsv"}, "Choose one of age and dx"),
        ({"groups": "participants.tsv", "by": "DX"}, "no column 'DX'"),
        ({"groups": {"sub-1": "sick"}}, "no row for"),
        ({"groups": {"sub-1": "sick", "sub-10": "n/a"}}, "sub-10 has no one 'group'"),
    ):
        with pytest.raises(InputError, match=words):
            read(files, **options)
    with pytest.raises(InputError, match="given twice"):
        read([files[0], "./" + files[0]])
