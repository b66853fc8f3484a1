"""BLAS has one thread wherever we work, unless the user says otherwise; and two calls can run at once."""

import os
import subprocess
import sys
import time
from functools import partial
from threading import Barrier

import numpy as np
import pytest

from isurus_core.side_by_side import side_by_side
from isurus_core.threads import LIMITS
from isurus_core.worker import core_count

pytestmark = pytest.mark.skipif(core_count() < 2, reason="BLAS takes one thread anyway")

COUNTS = """
def counts():
    import scipy.linalg, threadpoolctl
    return {pool["num_threads"] for pool in threadpoolctl.threadpool_info() if pool["user_api"] == "blas"}
"""
COMMAND = """
import atexit, sys
from isurus_tools.cli import main
atexit.register(lambda: print(counts()))
sys.argv[1:] = ["--version"]
main()
"""
NODE = "import isurus_nav.nodes; print(counts())"
WORKER = """
import numpy
from isurus_core.worker import worker
if __name__ == "__main__":
    with worker() as other:
        print(other.submit(counts).result())
"""
CALL = """
import os
from isurus_smoother.calls import checked
during = checked(lambda: (checked(counts)(), counts()))()
assert min(counts()) > 1 and "OPENBLAS_NUM_THREADS" not in os.environ and during[0] == during[1]
print(during[0])
"""


def printed(tmp_path, program, **variables):
    (tmp_path / "program.py").write_text(COUNTS + program)
    environment = {name: value for name, value in os.environ.items() if name not in LIMITS} | variables
    return subprocess.check_output([sys.executable, tmp_path / "program.py"], env=environment, text=True).split()[-1]


@pytest.mark.parametrize("program", [COMMAND, NODE, WORKER, CALL], ids=["command", "node", "worker", "call"])
def test_one_thread_unless_the_user_asks_for_more(tmp_path, program):
    assert printed(tmp_path, program) == "{1}"
    assert printed(tmp_path, program, OMP_NUM_THREADS="2") == "{2}"


def test_two_calls_run_at_once_and_share_numpys_error_state():
    meeting = Barrier(2, timeout=60)

    def meet(name):
        meeting.wait()
        return name, np.geterr()["divide"]

    with np.errstate(divide="raise"):
        (first, _), (second, state) = side_by_side(partial(meet, "first"), partial(meet, "second"))
    assert (first, second) == ("first", "second")
    assert state == "raise" or np.__version__ < "2"  # before that, each thread has its own


def test_an_error_of_either_call_is_raised_once_both_have_ended():
    ended = []
    with pytest.raises(ZeroDivisionError):
        side_by_side(lambda: 1 / 0, lambda: ended.append(time.sleep(0.05)))
    assert len(ended) == 1
    with pytest.raises(ZeroDivisionError):
        side_by_side(list, lambda: 1 / 0)
