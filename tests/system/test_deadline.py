import time

import pytest

from unearned.system.deadline import Deadline


def test_a_ring_that_is_lost_is_repeated_and_a_clean_up_is_left_alone():
    deadline, steps = Deadline(0.01), []

    def work():
        try:
            time.sleep(60)
        except KeyboardInterrupt:
            steps.append("lost")
        try:
            time.sleep(60)
        finally:
            time.sleep(1.2)
            steps.append("cleaned up")

    with pytest.raises(KeyboardInterrupt), deadline.watched():
        work()
    assert (steps, deadline.has_passed) == (["lost", "cleaned up"], True)
