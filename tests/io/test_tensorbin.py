"""Files that ttnn.dump_tensor wrote. tests/data/tensorbin/README.md says what they hold."""

import struct

import numpy as np
import pytest

DTYPES = ["bfloat16", "float32", "int32", "uint32", "uint16", "uint8", "int8"]
SHAPES = {
    **{f"{dtype}_rows": (3, 5) for dtype in DTYPES},
    **{f"{dtype}_tile": (18, 19) for dtype in [*DTYPES, "bfloat8_b"]},
    "tiny_8x32_bfloat8_b": (18, 19),
    "tiny_32x16_bfloat16": (18, 19),
    "transposed_bfloat8_b": (18, 19),
    "batch": (2, 33, 35),
    "padded_more": (2, 3, 5),
    "sharded_height_rows": (40, 50),
}


@pytest.fixture
def dump(data):
    return lambda name: (data / "tensorbin" / f"{name}.tensorbin").read_bytes()


@pytest.fixture
def read(sfpusim, tmp_path):
    def values(content, member=""):
        (tmp_path / "dump").write_bytes(content)
        sfpusim("run", "identity", "--dtype", "float32", "--input", "dump" + member, "--output", "out.npy")
        return np.load(tmp_path / "out.npy").tolist()

    return values


@pytest.mark.parametrize("name", SHAPES)
def test_every_dtype_and_layout(read, dump, name):
    counts = (np.arange(np.prod(SHAPES[name])) * 7 % 251).reshape(SHAPES[name])
    expected = counts.astype(name.split("_")[0]) if "int" in name else (counts - 125) / 16
    assert read(dump(name)) == expected.tolist()


def test_bfloat4_b_and_a_scalar(read, dump, data):
    assert read(dump("bfloat4_b_tile")) == np.load(data / "tensorbin" / "bfloat4_b_tile.npy").tolist()
    assert read(dump("scalar")) == 1.5


def on_two_devices(content, second_offset):
    """A dump of one shard, with a list of two put at the end of its header, and a buffer of zeros after its own."""
    (length,) = struct.unpack_from("<Q", content)
    header, buffer = bytearray(content[8 : 8 + length]), content[8 + length :]
    shards_field = struct.unpack_from("<I", header)[0] + 12
    struct.pack_into("<I", header, shards_field, length - shards_field)
    header += struct.pack("<3I", 2, 16, 36) + struct.pack("<4H", 8, 8, 0, 4)
    header += struct.pack("<iI2Q", 8, 4, 0, len(buffer)) + struct.pack("<iI2Q", 32, 4, second_offset, len(buffer))
    return struct.pack("<Q", len(header)) + header + buffer + bytes(len(buffer))


def test_a_mesh_is_read_if_replicated_and_else_by_device(sfpusim, read, dump):
    single = dump("float32_rows")
    assert read(on_two_devices(single, 0)) == read(single)
    assert read(on_two_devices(single, 60), ":1") == np.zeros((3, 5)).tolist()
    assert "pick one as FILE:NAME, from 0, 1" in sfpusim.error("run", "identity", "--input", "dump")


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[:-1], "cut short"),
        (lambda content: content[:100], "cut short"),
        (lambda content: content[:12] + b"\x7f" * 100 + content[112:], "header is damaged"),
        (lambda content: content.replace(struct.pack("<3I", 2, 3, 5), struct.pack("<3I", 2, 2**20, 5)), "needs"),
        (lambda content: b"\xff" * 8 + b"\x05" + content, "former format"),
    ],
)
def test_a_damaged_dump_is_refused(sfpusim, tmp_path, dump, damage, cause):
    (tmp_path / "bad").write_bytes(damage(dump("float32_rows")))
    assert cause in sfpusim.error("run", "identity", "--input", "bad")
