import numpy as np
import openpyxl
import pytest
import sympy as sp

import mads

CLEAN = [[sp.Rational(7, 2), 0], [-5, 1]]


def tables(model):
    return [payoff.table.tolist() for payoff in model.payoffs]


@pytest.fixture
def saved(tmp_path):
    def save(text, name="a.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8", newline="")
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "text",
    [
        "3.5,0\n-5,1\n",
        "\ufeff3.5,0\r\n\r\n-5,1\r\n\r\n",
        "3,5;0\n-5;1\n",
        "7/2\t0\n−5\t1",
        ",C,D\nC,3.5,0\nD,-5,1\n",
        "My game,,\n,,\n,C,D\nC,3.5,0\nD,-5,1\n",
        "# payoffs\n3.500000000000000000e+00 0.000000000000000000e+00\n"
        "-5.000000000000000000e+00 1.000000000000000000e+00\n",
    ],
)
def test_a_table_as_people_save_it_gives_the_clean_result(saved, text):
    assert tables(mads.load_matrices(saved(text), "self")) == [CLEAN]


@pytest.mark.parametrize("text", ["3.5, 0; -5, 1", "7/2 0; -5 1", "[[3.5, 0], [-5, 1]]"])
def test_typed_matrices(text):
    assert tables(mads.load_matrices(text, "self")) == [CLEAN]


def test_workbooks_and_numpy_files(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], [], [None, "C", "D"], ["C", 3.5, 0], ["D", -5, 1]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    np.save(tmp_path / "b.npy", [[3.5, 0], [-5, 1]])
    model = mads.load_matrices(tmp_path / "a.xlsx", tmp_path / "b.npy", second_rows="own")
    assert (tables(model), model.agents[1].actions) == ([CLEAN, CLEAN], ("C", "D"))


@pytest.mark.parametrize(
    ("second", "rows", "table"),
    [
        ("5 6; 7 8", "own", [[5, 6], [7, 8]]),
        ("5 6; 7 8", "opponent", [[5, 7], [6, 8]]),
        ("same", None, [[1, 2], [3, 4]]),
        ("zero-sum", None, [[-1, -3], [-2, -4]]),
    ],
)
def test_the_second_matrix_is_read_as_told(second, rows, table):
    assert tables(mads.load_matrices("1 2; 3 4", second, second_rows=rows))[1] == table


def test_labels_put_both_matrices_in_one_order(saved):
    first, second = saved(",L,R\nU,1,2\nD,3,4"), saved(",D,U\nR,8,7\nL,6,5", "b.csv")
    assert tables(mads.load_matrices(first, second, second_rows="own"))[1] == [[5, 6], [7, 8]]
    with pytest.raises(mads.InputError, match="Check the labels"):
        mads.load_matrices(first, second, second_rows="opponent")


@pytest.mark.parametrize(
    ("text", "second", "message"),
    [
        ("1,2\n3,4", None, "what the other side gets"),
        ("1,2\n3,4", "1 2; 3 4", "whose actions the rows"),
        ("1,2\n3,", "same", "line 2"),
        ('"3,3","0,5"\n"5,0","1,1"', "same", "both agents' payoffs"),
        ("0,1\n3,0\n5,1", "zero-sum", "column numbers or payoffs"),
        (",C,D\nC,3,0\nD,5,1\nTotal,8,1", "zero-sum", "looks like a sum"),
    ],
)
def test_what_is_ambiguous_is_refused(saved, text, second, message):
    with pytest.raises(mads.InputError, match=message):
        mads.load_matrices(saved(text), second)


def test_a_pickled_array_is_never_opened(tmp_path):
    np.save(tmp_path / "a.npy", np.array([[{}]], dtype=object))
    with pytest.raises(mads.InputError, match="Cannot read"):
        mads.load_matrices(tmp_path / "a.npy", "same")
