import os
import signal
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from quick import pytest_addoption, pytest_configure  # noqa: F401

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

# Tests send these to their own children, which would ignore them too if the suite ran under `nohup` or with `&`.
for number, handler in (signal.SIGHUP, signal.SIG_DFL), (signal.SIGINT, signal.default_int_handler):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, handler)

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Recordings that may not be redistributed, and so lie beside the checkout."""
    path = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not path.is_dir():
        pytest.skip("the recordings in ../shared/data are absent")
    return path
