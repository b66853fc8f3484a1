"""rosbag2's sqlite3 files, of every schema since Dashing."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from isurus_core.formats.bags.channel import Channel, Channels, Outcome
from isurus_core.progress import Advance

MAGIC = b"SQLite format 3\0"


def read(path: Path, channels: Channels, advance: Advance) -> Outcome:
    with path.open("rb") as file:
        header = file.read(32)
    page_bytes = int.from_bytes(header[16:18], "big")
    pages = int.from_bytes(header[28:32], "big")
    page_bytes = max(65536 if page_bytes == 1 else page_bytes, 512)
    size = path.stat().st_size
    outcome = Outcome(cut=size < page_bytes * pages or size % page_bytes > 0)
    with ExitStack() as stack:
        # Opened as immutable, SQLite writes nothing beside the original, and ignores a write-ahead log.
        address = path.resolve().as_uri() + "?mode=ro&immutable=1"
        ahead = path.with_name(path.name + "-wal")
        files = [path, ahead] if ahead.is_file() and ahead.stat().st_size else [path]
        if len(files) > 1 or size % page_bytes:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for each in files:
                shutil.copyfile(each, folder / each.name)
            # SQLite would fill up a page that is cut with zeros, and hand those out as messages.
            os.truncate(folder / path.name, size - size % page_bytes)
            address = (folder / path.name).as_uri()
        try:
            database = stack.enter_context(closing(sqlite3.connect(address, uri=True)))
            database.text_factory = lambda text: text.decode(errors="replace")
            database.execute("PRAGMA writable_schema = ON")  # or a file that is cut short is refused whole
            _messages(database, channels, outcome, advance)
        except (sqlite3.DatabaseError, UnicodeDecodeError):
            outcome.cut = True
    return outcome


def _topics(database: sqlite3.Connection, channels: Channels) -> dict[int, Channel]:
    definitions = {}
    with suppress(sqlite3.DatabaseError):  # there are none before Iron
        definitions = dict(database.execute("SELECT topic_type, encoded_message_definition FROM message_definitions"))
    rows = database.execute("SELECT id, name, type, serialization_format FROM topics").fetchall()
    return {
        number: channels.open(str(name), str(kind), str(encoding or "cdr"), str(definitions.get(kind) or ""))
        for number, name, kind, encoding in rows
        if isinstance(number, int)
    }


def _messages(database: sqlite3.Connection, channels: Channels, outcome: Outcome, advance: Advance) -> None:
    by_id = _topics(database, channels)
    last = 0
    with suppress(sqlite3.DatabaseError):
        last = database.execute("SELECT max(id) FROM messages").fetchone()[0] or 0
    wanted = ",".join(str(number) for number, channel in by_id.items() if channel.keeps)
    query = f"""SELECT id, topic_id, timestamp, CASE WHEN topic_id IN ({wanted}) THEN CAST(data AS BLOB) END
                FROM messages WHERE id > ? ORDER BY id"""
    row = 0
    skip = 0
    while True:
        try:
            for number, topic, received_ns, data in database.execute(query, (row + skip,)):
                if number <= row or topic not in by_id or not isinstance(received_ns, int):
                    outcome.damaged += 1
                    continue
                outcome.damaged += skip > 0
                row = number
                skip = 0
                channel = by_id[topic]
                channels.receive(channel, received_ns)
                if channel.keeps:
                    channel.keep(data or b"")
                if last and not row % 4096:
                    advance(row / last)
            outcome.cut |= skip > 0
            return
        except sqlite3.DatabaseError:
            skip = 2 * skip + 2  # look for sound pages further on
            if skip > 2**32 or row + skip >= 2**63:
                raise
