import pytest

import mads
from mads.common.documents.document import Figure, Paragraph, Section, figures_in
from mads.common.errors import ComputationError, InputError
from mads.present.reports import assembly
from mads.present.reports.chapter import Chapter
from mads.present.reports.chapters import checks, model
from mads.present.reports.study import Study, if_possible, once


def raising(error):
    def fail(*_, **_named):
        raise error

    return fail


@pytest.fixture
def short_report(monkeypatch):
    """Makes a report of two chapters, of which the first is written by the given function."""

    def make(write):
        monkeypatch.setattr(assembly, "CONTENTS", ("model", "equations"))
        monkeypatch.setattr(assembly, "answer", lambda study: ["An answer."])
        monkeypatch.setattr(model, "write", write)
        return mads.report("stag-hunt")

    return make


def titles(report):
    return [block.title for block in report.document.blocks if isinstance(block, Section)]


@pytest.mark.parametrize("kind", [InputError, ComputationError])
def test_a_chapter_that_cannot_be_written_leaves_its_reason(short_report, kind):
    report = short_report(raising(kind("It is too large.")))
    assert report.left_out == {"The model": "It is too large."}
    assert titles(report)[1:3] == ["Equations", "Left out"]
    assert "The model. It is too large." in str(report)
    assert ("The model: not finished" in " ".join(report.to_json()["findings"])) == (kind is ComputationError)


def test_a_fault_in_a_chapter_is_called_one(short_report):
    with pytest.warns(RuntimeWarning, match="ZeroDivisionError"):
        report = short_report(lambda study: 1 / 0)
    assert report.left_out["The model"].startswith("A fault in the program")


def test_a_chapter_with_nothing_to_say_leaves_no_trace(short_report):
    assert titles(short_report(lambda study: None)) == ["Findings", "Equations", "How to reproduce this"]


def test_a_figure_that_fails_says_why(short_report):
    report = short_report(lambda study: Chapter([Figure("plot", raising(ComputationError("It overflows.")), "")]))
    assert "It overflows." in figures_in(report.document.blocks)[0].draw().texts[0].get_text()


def test_the_key_figure_moves_to_the_opening(short_report):
    figure = Figure("plot", raising(ComputationError()), "")
    opening, chapter, *_ = short_report(lambda study: Chapter([Paragraph("Text"), figure], (), figure)).document.blocks
    assert [own.name for own in figures_in([opening])] == ["plot"]
    assert chapter.blocks == [Paragraph("Text")]


def test_checks_that_cannot_finish_fail_the_command_but_not_the_report(command, monkeypatch, tmp_path):
    monkeypatch.setattr(assembly, "CONTENTS", ("model", "checks"))
    monkeypatch.setattr(assembly, "answer", raising(ComputationError("It is stiff.")))
    monkeypatch.setattr(checks, "collect", raising(ComputationError("It overflows.")))
    assert command("mads", "report", "stag-hunt", "-o", "out.md").status == 1
    page = (tmp_path / "out.md").read_text()
    assert "It overflows." in page
    assert "**It is undecided where play ends.**\n\n- It is stiff." in page


def test_a_shared_analysis_runs_once_even_if_it_fails():
    calls = []
    analysis = once(lambda study: raising(ComputationError())(calls.append(study)))
    study = Study(mads.load("stag-hunt"))
    assert [if_possible(analysis, study), if_possible(analysis, study)] == [None, None]
    assert calls == [study]
