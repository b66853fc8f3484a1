"""The process that compiles the fit on first use."""

import subprocess
import sys
from multiprocessing import active_children

import pytest

from isurus_core.jit import numba
from isurus_tools.second_core import fit_compiled_alongside

# In a new process, since other tests leave their own signatures.
SIGNATURES = """
import sys
from pathlib import Path
from isurus_core.readers import read_log
from isurus_nav.live.filter import _run
from isurus_smoother.estimate import estimate
from isurus_smoother.full import fill, linear, linearise
from isurus_tools.second_core import compile_fit

loops = fill._walk, linear._passes, linearise._describe, linearise._linearise
compile_fit()
print([len(loop.signatures) for loop in (_run, *loops)])
estimate(*read_log(Path(sys.argv[1])))
print([len(loop.signatures) for loop in (_run, *loops)])
"""


def test_it_compiles_the_very_loops_that_a_dive_needs_and_not_the_live_filter(tmp_path):
    from isurus_sim.recording import record
    from isurus_sim.scenario import load_scenario

    record(load_scenario("demo").changed({"simulation.duration": 60}), 1, tmp_path)
    done = subprocess.run([sys.executable, "-c", SIGNATURES, tmp_path / "bag"], capture_output=True, text=True)
    assert done.stdout == "[0, 1, 1, 1, 1]\n[1, 1, 1, 1, 1]\n", done.stderr


def test_one_is_started_by_the_first_compiling_and_does_not_outlive_the_command():
    with pytest.raises(KeyboardInterrupt), fit_compiled_alongside():
        assert not active_children()
        for number in 1, 1.0:
            numba.njit(lambda x: x)(number)
        assert len(active_children()) == 1
        raise KeyboardInterrupt
    assert not active_children()
