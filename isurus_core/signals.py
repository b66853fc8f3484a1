"""The signals on which a process ends in good order."""

import signal


def ending_signals() -> list[signal.Signals]:
    """A terminal that is lost sends SIGHUP. Under `nohup` that is ignored, and stays so."""
    endings = [signal.SIGINT, signal.SIGTERM]
    optional = [getattr(signal, name) for name in ("SIGHUP", "SIGQUIT") if hasattr(signal, name)]
    return endings + [each for each in optional if signal.getsignal(each) != signal.SIG_IGN]
