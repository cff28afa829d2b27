"""The disk cache, through fresh processes that import two small modules of kernels."""

import os
import subprocess
import sys
from pathlib import Path

import numba
import pytest

from mads.common.runtime import jit

INNER = "from mads.common.runtime.jit import compiled\n@compiled\ndef inner(x):\n    return x + {}\n"
OUTER = """
from inner import inner
from mads.common.runtime.jit import compiled
@compiled
def outer(x):
    return 2 * inner(x)
"""
RUN = "from outer import outer; print(outer({}), 'loaded' if outer.stats.cache_hits else 'compiled')"


class Installation:
    def __init__(self, folder):
        self.folder, self.cache = folder, folder / "cache"
        self.environment = {name: value for name, value in os.environ.items() if name != "XDG_CACHE_HOME"}
        self.environment |= {"MADS_CACHE_DIR": str(self.cache), "PYTHONDONTWRITEBYTECODE": "1"}
        (folder / "inner.py").write_text(INNER.format(1))
        (folder / "outer.py").write_text(OUTER)

    def start(self, argument=1, first=""):
        arguments = [sys.executable, "-c", first + RUN.format(argument)]
        return subprocess.Popen(arguments, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True)

    def run(self, *arguments, **options):
        return self.start(*arguments, **options).communicate()[0].strip()

    def entries(self):
        return [path for path in self.cache.rglob("*") if path.is_file()]


@pytest.fixture
def installation(tmp_path):
    return Installation(tmp_path)


def test_concurrent_processes_keep_their_entries_apart(installation):
    processes = [installation.start(argument) for argument in (1, 1.5, 1)]
    assert [process.communicate()[0].split()[0] for process in processes] == ["4", "5.0", "4"]
    assert installation.run("1), outer(1.5") == "4 5.0 loaded"


def test_damage_and_upgrades_cost_only_a_compilation(installation):
    assert installation.run() == "4 compiled"
    for entry in installation.entries():
        entry.write_bytes(entry.read_bytes()[:-9] + bytes(9))
    assert installation.run() == "4 compiled"
    assert installation.run() == "4 loaded"
    assert installation.run(first="from mads.common.runtime import jit; jit.version = lambda: '99';") == "4 compiled"
    (installation.folder / "inner.py").write_text(INNER.format(2))  # numba alone would miss a change in a callee
    assert installation.run() == "6 compiled"


def test_a_changed_constant_is_compiled_again(installation):
    (installation.folder / "inner.py").write_text("from constants import STEP\n" + INNER.format("STEP"))
    for step, printed in (1, "4 compiled"), (1, "4 loaded"), (2, "6 compiled"):
        (installation.folder / "constants.py").write_text(f"STEP = {step}")
        assert installation.run() == printed


def test_a_home_that_cannot_be_written_leaves_nothing_behind(installation, tmp_path):
    (tmp_path / "home").touch()  # no folder can be made below a file, even by root
    (tmp_path / "temporary").mkdir()
    del installation.environment["MADS_CACHE_DIR"]
    installation.environment |= {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path / "temporary")}
    assert installation.run() == "4 compiled"
    assert {path.name for path in tmp_path.rglob("*")} == {"home", "temporary", "inner.py", "outer.py"}


def test_entries_never_stray_from_a_blocked_folder(installation, tmp_path):
    """numba would fall back to __pycache__, where nothing would notice an upgrade."""
    (folder := installation.cache / "mads-hopfield-cache").mkdir(parents=True)
    (folder / "kernels").touch()
    assert installation.run() == "4 compiled"
    assert not list(tmp_path.glob("__pycache__/*"))


@pytest.mark.parametrize("kept", [0, 10, 32, -1])
def test_an_entry_that_is_cut_short_counts_as_missing(tmp_path, kept):
    jit.write_sealed(path := tmp_path / "new" / "entry", b"machine code")
    assert jit.read_sealed(path) == b"machine code"
    path.write_bytes(path.read_bytes()[:kept])
    assert jit.read_sealed(path) is None


def test_the_users_own_numba_settings_are_restored():
    before = numba.config.CACHE_DIR, numba.core.caching.IndexDataCacheFile
    with pytest.raises(ZeroDivisionError), jit.caching_in(Path("elsewhere")):
        raise ZeroDivisionError
    assert before == (numba.config.CACHE_DIR, numba.core.caching.IndexDataCacheFile)


def test_a_module_that_has_moved_is_compiled_again(installation):
    assert installation.run() == "4 compiled"
    (installation.folder / "package").mkdir()
    (installation.folder / "outer.py").rename(installation.folder / "package" / "outer.py")
    assert installation.run(first="import sys, package.outer; sys.modules['outer'] = package.outer;") == "4 compiled"
