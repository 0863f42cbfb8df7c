import threading

import pytest

from diptych.data.loading.prefetch import Prefetcher


def test_the_next_steps_are_made_before_they_are_asked_for_and_only_once():
    made, done = [], threading.Event()

    def make(step):
        made.append(step)
        if step == 2:
            done.set()
        return -step

    ahead = Prefetcher(2)
    assert ahead.get(make, 0) == 0
    assert done.wait(60)
    assert [ahead.get(make, step) for step in (1, 2, 3)] == [-1, -2, -3]
    assert made[:4] == [0, 1, 2, 3]


def test_an_error_comes_at_its_own_step():
    def make(step):
        return 1 / (step - 1)

    ahead = Prefetcher(2)
    assert ahead.get(make, 0) == -1
    with pytest.raises(ZeroDivisionError):
        ahead.get(make, 1)
    assert ahead.get(make, 2) == 1
