"""ROS 1 and ROS 2 bags, read in one pass from front to back, so that a missing index loses nothing."""

from collections.abc import Iterable
from pathlib import Path

from isurus_core.formats.bags.bag import Bag, holds_bag, is_of_a_bag, is_storage, read_bag
from isurus_core.formats.bags.channel import Channel, Wanted
from isurus_core.formats.format import Format, log_folder

__all__ = ["Bag", "Channel", "Wanted", "holds_bag", "read_bag"]


def _bag_in(path: Path) -> Path | None:
    if path.is_file():
        return path.parent if path.name == "metadata.yaml" else path if is_storage(path) else None
    # `isurus simulate` puts its bag in a folder of that name.
    return next((folder for folder in (path, path / "bag") if holds_bag(folder)), None)


class Bags(Format):
    about = "a bag (MCAP, sqlite3 or ROS 1)"

    @classmethod
    def claims(cls, path: Path) -> bool:
        return _bag_in(path) is not None

    def files(self) -> Iterable[Path]:
        return [path for path in log_folder(self.path).iterdir() if is_of_a_bag(path) or path.name == "bag"]

    def topics(self, wanted: Wanted, message_files: Iterable[Path]) -> Bag:
        return read_bag(_bag_in(self.path) or self.path, wanted, message_files)


FORMAT = Bags
