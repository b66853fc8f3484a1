"""`isurus compile`."""

import time
from typing import Annotated

import typer


def command(
    smoother: Annotated[
        bool, typer.Option("--smoother", help="Only what isurus smooth needs, as pip does when it builds Isurus.")
    ] = False,
) -> None:
    """Compile the numerical code now, so that no dive waits for it. A colcon build does this itself."""
    from isurus_tools.second_core import compile_estimate, fit_compiled_alongside

    if smoother:
        steps = [("the smoother", compile_estimate)]
    else:
        from isurus_tools.rehearsal import STEPS

        steps = list(STEPS)
    began = time.monotonic()
    with fit_compiled_alongside():
        for number, (label, step) in enumerate(steps, 1):
            print(f"Compiling {number} of {len(steps)}: {label}", flush=True)
            step()
    print(f"Compiled in {time.monotonic() - began:.0f} s")
