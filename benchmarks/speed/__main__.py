"""python -m benchmarks.speed [ROW...] [--inputs DIR]

Times are of whole programs, start-up and report included. A ratio is to the row named under `over`, in the same run,
on the clock and in CPU time. A ROW may be a pattern, such as 'beacons*'.
"""

import argparse
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from benchmarks.speed.inputs import made
from benchmarks.speed.rows import FEATURES, SMOOTHING, Row, command, measure
from benchmarks.speed.timing import Used, measured

ROWS = {row.name: row for row in (*SMOOTHING, *FEATURES)}
HEADING = f"{'':16}{'':41}{'clock s':>8}{'CPU s':>7}{'MB':>6}{'ratio':>7}{'in CPU':>7}  {'over':14}target"


def line(row: Row, used: Used, base: Used | None) -> str:
    ratios = f"{used.clock_s / base.clock_s:7.2f}{used.cpu_s / base.cpu_s:7.2f}" if base else " " * 14
    figures = f"{used.clock_s:8.2f}{used.cpu_s:7.2f}{used.peak_mb:6.0f}{ratios}".replace("nan", "   ")
    return f"{row.name:16}{row.about:41}{figures}  {row.over:14}{row.target:6} {used.remark}".rstrip()


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__, epilog=f"The rows: {', '.join(ROWS)}")
    parser.add_argument("rows", nargs="*", default=["*"])
    parser.add_argument("--inputs", type=Path, help="keep the inputs here, for the next run")
    parser.add_argument("--repeats", type=int, help="of each row, whose median is shown")
    given = parser.parse_args()
    names = {name for name in ROWS for pattern in given.rows if fnmatch(name, pattern)}
    if not names:
        parser.error(f"the rows are {', '.join(ROWS)}")
    names |= {ROWS[name].over for name in names}

    with tempfile.TemporaryDirectory() as scratch:
        inputs = (given.inputs or Path(scratch)).absolute()
        inputs.mkdir(parents=True, exist_ok=True)
        measured(["-m", "isurus_tools", "compile"], command("smooth", made("usual", inputs)))  # so that no row does
        done: dict[str, Used] = {}
        for table in SMOOTHING, FEATURES:
            rows = [row for row in table if row.name in names]
            if rows:
                print(HEADING)
            for row in rows:
                done[row.name] = measure(row, made(row.input, inputs), given.repeats)
                print(line(row, done[row.name], done.get(row.over)), flush=True)


if __name__ == "__main__":
    main()
