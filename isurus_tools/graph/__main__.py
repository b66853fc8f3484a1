"""`python -m isurus_tools.graph NAME:=VALUE...` flies the survey graph where there is no `ros2 launch`."""

import signal
import sys

from isurus_core.errors import InputError, IsurusError
from isurus_core.signals import ending_signals
from isurus_tools.graph.processes import Processes
from isurus_tools.graph.table import SURVEY, require_rviz


def main() -> None:
    for ending in ending_signals():  # so that the nodes are stopped too
        signal.signal(ending, signal.default_int_handler)
    try:
        given = {name: value for name, _, value in (word.partition(":=") for word in sys.argv[1:])}
        known = [argument.name for argument in SURVEY.arguments]
        for name in given.keys() - known:
            raise InputError(f"{name} is not one of {', '.join(known)}, each given as NAME:=VALUE")
        rows = SURVEY.nodes(**given)
        require_rviz(rows)
        with Processes(rows, given.get("namespace", "")) as processes:
            sys.exit(1 if any(processes.wait().values()) else 0)
    except (IsurusError, OSError) as error:
        print(f"isurus: {error}", file=sys.stderr)
        sys.exit(2)
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
