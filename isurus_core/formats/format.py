"""The interface behind which every kind of file stands."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from isurus_core.findings import Finding
from isurus_core.formats.series import Series
from isurus_core.mission.reading import Input
from isurus_core.streams.declaration import Stream

if TYPE_CHECKING:
    from isurus_core.formats.bags import Bag, Wanted


def log_folder(log: Path) -> Path:
    return log if log.is_dir() else log.parent


class Format:
    """The files of one kind in the log at `path`, which is a file or a folder. A log may hold several kinds."""

    about: ClassVar[str]  # as in "it is not a bag"
    stands_back = False  # it may share a log with a format of any other kind
    has_company = False  # and does so

    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def claims(cls, path: Path) -> bool:
        """Whether the log holds files of this kind. It is asked of every log, so it imports no heavy library."""
        raise NotImplementedError

    def files(self) -> Iterable[Path]:
        """Those that it reads, whatever the mission says."""
        return ()

    def names(self) -> Collection[str]:
        """Of its series. An input's `file` names one."""
        return ()

    def has(self, name: str) -> bool:
        return name in self.names()

    def series(self, name: str, titles: Collection[str], given: Input) -> Series:
        """`titles` are the columns that will be asked for."""
        raise NotImplementedError

    def default_input(self, stream: str) -> Input | None:
        """Where its files hold that stream. The mission's `inputs` add to this."""
        return None

    def mission_keys(self) -> dict[str, Any]:
        """What its files say of the vehicle and the place. The mission's own keys win."""
        return {}

    def carried(self) -> dict[str, Stream]:
        """What its files hold besides the declared streams, on their own clock: see `streams.carried`."""
        return {}

    def findings(self) -> list[Finding]:
        """Of its files as a whole."""
        return []

    def topics(self, wanted: "Wanted", message_files: Iterable[Path]) -> "Bag | None":
        """Of a format that holds ROS messages, whose types and frames say what a series' map would."""
        return None
