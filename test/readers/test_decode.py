"""Our decoder against that of `rosbags`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import build
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from isurus_core.formats.bags import read_bag
from isurus_core.formats.bags.decode import WHOLE, Layout, decode

STORE = get_typestore(Stores.EMPTY)
STORE.register(get_types_from_msg("string name\nint16 level\nfloat64 range", "t/msg/Item"))
STORE.register(
    get_types_from_msg("uint8 a\nstring s\nfloat64[] v\nbool b\nItem[] items\nfloat32[2] pair\nint64 n", "t/msg/All")
)
LAYOUT = Layout(STORE.fielddefs, "t/msg/All", ["*", "s", "v", "items", "pair"])
TEXTS, REALS = st.text("aé _", max_size=9), st.floats(width=32, allow_nan=False)
ITEMS = st.fixed_dictionaries({"name": TEXTS, "level": st.integers(-(2**15), 2**15 - 1), "range": REALS})
MESSAGES = st.fixed_dictionaries(
    {
        "a": st.integers(0, 255),
        "s": TEXTS,
        "v": st.lists(REALS, max_size=3),
        "b": st.booleans(),
        "items": st.lists(ITEMS, max_size=3),
        "pair": st.lists(REALS, min_size=2, max_size=2),
        "n": st.integers(-(2**53), 2**53),
    }
)


@pytest.mark.parametrize("form", ["little", "big", "ros1"])
@given(st.lists(MESSAGES, min_size=1, max_size=4))
def test_messages_of_any_shape_decode_as_they_were_written(form, messages):
    built = [build(STORE, "t/msg/All", values) for values in messages]
    data = [
        bytes(STORE.serialize_ros1(each, "t/msg/All"))
        if form == "ros1"
        else bytes(STORE.serialize_cdr(each, "t/msg/All", little_endian=form == "little"))
        for each in built
    ]
    columns = decode(LAYOUT, [*data, data[0][:-1], data[0] + b"12345678", b""], form == "ros1")
    assert columns[""].tolist() == [True] * len(data) + [False] * 3
    for row, values in enumerate(messages):
        assert [columns[name][row] for name in "asbn"] == [values[name] for name in "asbn"]
        arrays = {f"items.{name}": [item[name] for item in values["items"]] for name in ("name", "level", "range")}
        for name, items in (arrays | {"v": values["v"], "pair": values["pair"]}).items():
            assert columns[name][row, : len(items)].tolist() == items
            assert all(each == "" or np.isnan(each) for each in columns[name][row, len(items) :])


@pytest.mark.parametrize("name", ["couguv/SO_lastbag_mcap", "ros1/example-lz4.bag"])
def test_real_messages_decode_as_rosbags_decodes_them(shared_data, name):
    path = shared_data / "bags" / name
    ours = {channel.topic: channel.columns() for channel in read_bag(path, lambda *_: ["*"]).channels if len(channel)}
    with AnyReader([path]) as reader:
        for topic, columns in ours.items():
            connection, _, data = next(reader.messages(reader.topics[topic].connections))
            message = reader.deserialize(data, connection.msgtype)
            assert columns.pop("").all()
            for field, values in columns.items():
                theirs = message
                for step in field.removesuffix(WHOLE).split("."):
                    theirs = getattr(theirs, step)
                np.testing.assert_equal(values[0], theirs if values.dtype != float else float(theirs))
