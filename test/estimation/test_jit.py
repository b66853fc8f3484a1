"""Code that an earlier process compiled."""

import subprocess
import sys

import pytest

PROGRAM = """
import sys
import numpy as np
from isurus_core.jit import jit

@jit
def squares(count):
    return np.arange(count) ** 2

@jit
def doubled(count):
    return 2 * squares(count)

print(squares(4).sum(), "numba.np.arraymath" in sys.modules)
if sys.argv[1:]:
    print(squares(3.0).sum(), doubled(4).sum())
"""


@pytest.mark.parametrize("elsewhere", [False, True])
def test_it_runs_without_the_compiler_which_still_comes_when_needed(tmp_path, monkeypatch, elsewhere):
    if elsewhere:
        monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "program.py").write_text(PROGRAM)
    printed = [
        subprocess.check_output([sys.executable, tmp_path / "program.py", *more], text=True).split()
        for more in ([], [], ["also a float, and a caller"], ["again"])
    ]
    assert printed == [["14", "True"], ["14", "False"], *[["14", "False", "5.0", "28"]] * 2]
