"""One run, as a worker does it."""

from collections.abc import Callable

from isurus_core.errors import InputError, IsurusError, out_of_memory
from isurus_core.threads import one_thread
from isurus_tools.campaign.journal import Row, code_digest

Job = Callable[[], Row]


def attempt(job: Job, digest: str) -> Row:
    try:
        if digest != code_digest():
            raise InputError("the worker has another version of Isurus than the command: install the same on both")
        with one_thread():
            return job()
    except (IsurusError, OSError) as error:
        return failure(str(error), getattr(error, "exit_status", 2))
    except MemoryError:
        return failure(str(out_of_memory()))
    except Exception as error:
        return failure(f"{type(error).__name__}: {error}")


def failure(message: str, exit_status: int = 1) -> Row:
    return {"error": " ".join(message.split())[:1000], "exit_status": exit_status}
