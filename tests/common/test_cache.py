import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from mads.common.errors import InputError
from mads.common.files import cache

SIZE = 100_000


@pytest.fixture
def opened(tmp_path, monkeypatch):
    """Opens the cache in `tmp_path`, as a new process would."""
    monkeypatch.setenv("MADS_CACHE_DIR", str(tmp_path))
    return cache.cache_folder.__wrapped__


def fill(folder, count):
    """Old entries, the first of them the oldest."""
    paths = [folder / f"kind{number % 3}" / str(number) for number in range(count)]
    for age, path in enumerate(paths):
        cache.write_sealed(path, bytes(SIZE - 32))
        os.utime(path, (age, age))
    return paths


def test_the_least_recently_used_entries_go(tmp_path):
    paths = fill(tmp_path, 6)
    assert cache.read_sealed(paths[0])
    cache.trim(tmp_path, 3 * SIZE)
    assert [path.name for path in paths if path.exists()] == ["0", "4", "5"]
    cache.trim(tmp_path, 0)
    assert [path.name for path in paths if path.exists()] == ["0"]  # which a process may be using


def test_several_can_trim_at_once(tmp_path):
    paths = fill(tmp_path, 200)
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(cache.trim, [tmp_path] * 4, [10 * SIZE] * 4))
    assert [path for path in paths if path.exists()] == paths[-10:]


def test_the_limit_holds_and_spares_the_users_own_files(opened, tmp_path, monkeypatch):
    folder = opened()
    ours, theirs = fill(folder, 15), fill(tmp_path, 15)
    (folder / "link").symlink_to(theirs[0].parent)
    os.utime(folder / "last-trimmed", (0, 0))
    monkeypatch.setenv("MADS_CACHE_MB", "1")
    opened()
    assert [path for path in ours if path.exists()] == ours[-9:]
    assert all(path.exists() for path in theirs)


def test_a_limit_that_is_no_number_is_named(opened, monkeypatch):
    monkeypatch.setenv("MADS_CACHE_MB", "1 GB")
    with pytest.raises(InputError, match="MADS_CACHE_MB is '1 GB'"):
        opened()
