"""Tensor files that NumPy wrote, read back through the command."""

import io
import json
import resource
import struct
import subprocess
import zipfile

import numpy as np
import pytest

FLOATS = np.arange(-12, 12).reshape(2, 3, 4) / 4
INTEGERS = np.arange(24).reshape(2, 3, 4)


@pytest.fixture
def read(sfpusim, tmp_path):
    def through_identity(spec, *options, **keywords):
        sfpusim("run", "identity", "--dtype", "float32", "--input", spec, "--output", "out.npy", *options, **keywords)
        return np.load(tmp_path / "out.npy")

    return through_identity


@pytest.fixture
def refusal(sfpusim, tmp_path):
    def message(content, name="bad", member=""):
        (tmp_path / name).write_bytes(content)
        return sfpusim.error("run", "identity", "--input", name + member)

    return message


def assert_same(actual, expected):
    assert actual.shape == np.shape(expected)
    np.testing.assert_array_equal(actual, expected)


def npy(array, **options):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, np.asarray(array), **options)
    return stream.getvalue()


def npy_claiming(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(stream, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return stream.getvalue() + bytes(64)


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def safetensors(**tensors):
    header, data = {"__metadata__": {"format": "pt"}}, b""
    for name, (dtype, shape, content) in tensors.items():
        header[name] = {"dtype": dtype, "shape": shape, "data_offsets": [len(data), len(data) + len(content)]}
        data += content
    text = json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def bfloat16_bits(values):
    return (np.asarray(values, "f4").view("u4") >> 16).astype("u2")


@pytest.mark.parametrize("order", ["<C", ">C", "<F", ">F"])
@pytest.mark.parametrize("code", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"])
def test_npy_of_every_dtype_and_order(read, tmp_path, code, order):
    values = {"f": FLOATS, "i": INTEGERS - 9, "u": INTEGERS, "b": INTEGERS % 3 == 0}[code[0]]
    np.save(tmp_path / "x.npy", np.array(values, order[0] + code, order=order[1]))
    assert_same(read("x.npy"), values)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
@pytest.mark.parametrize("shape", [(), (1,), (0, 3), (1,) * 20])
def test_npy_versions_and_odd_shapes(read, tmp_path, version, shape):
    (tmp_path / "no suffix").write_bytes(npy(np.full(shape, 2.5, "f4"), version=version))
    assert_same(read("no suffix"), np.full(shape, 2.5))


def test_raw_bfloat16(read, tmp_path):
    np.save(tmp_path / "x.npy", bfloat16_bits(FLOATS).view("V2"))
    assert_same(read("x.npy"), FLOATS)


def test_every_float16(read, tmp_path):
    values = np.arange(1 << 16, dtype="u2").view("f2")
    np.save(tmp_path / "x.npy", values)
    assert_same(read("x.npy", "--raw", status=(0, 1)).view("f4"), values.astype("f4"))


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_npz(read, sfpusim, tmp_path, save):
    large = np.resize(FLOATS, (300, 200))
    save(tmp_path / "one.npz", large)
    save(tmp_path / "two.npz", x=FLOATS, **{"layer:0": -FLOATS.T})
    assert_same(read("one.npz"), large)
    assert_same(read("two.npz:layer:0"), -FLOATS.T)
    assert "pick one as FILE:NAME, from x, layer:0" in sfpusim.error("run", "identity", "--input", "two.npz")
    assert "no tensor 'y', only x" in sfpusim.error("run", "identity", "--input", "two.npz:y")


def test_safetensors(read, tmp_path):
    (tmp_path / "x.safetensors").write_bytes(
        safetensors(
            a=("BF16", [2, 3, 4], bfloat16_bits(FLOATS).tobytes()),
            b=("I64", [], struct.pack("<q", -7)),
            c=("F8_E4M3", [3], bytes([0x39, 0xFE, 0x01])),
        )
    )
    assert_same(read("x.safetensors:a"), FLOATS)
    assert_same(read("x.safetensors:b"), -7)
    assert_same(read("x.safetensors:c"), [1.125, -448, 2**-9])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_text_in_any_encoding(read, tmp_path, encoding):
    rows = "".join(";".join(str(value).replace(".", ",") for value in row) + "\r\n" for row in FLOATS[0])
    (tmp_path / "x.csv").write_bytes(f"Größe\r\na;b;c;d\r\n{rows}".encode(encoding))
    assert_same(read("x.csv"), FLOATS[0])
    assert_same(read("x.csv:b"), FLOATS[0, :, 1])


@pytest.mark.parametrize("show", [str, repr, lambda array: json.dumps(array.tolist(), indent=1)])
def test_what_python_prints(read, show):
    wrapped = np.resize(FLOATS, (2, 3, 40)).astype("f4")
    assert_same(read("-", stdin=show(wrapped)), wrapped)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npy(FLOATS)[:-1], "cut short"),
        (npy(FLOATS)[:40], "header is cut short"),
        (npy(FLOATS) + b"\0", "needs 192 bytes of data, but there are 193"),
        (npy(FLOATS).replace(b"shape", b"shope"), "no valid 'shape'"),
        (npy([1j]), "complex numbers"),
        (npy(np.array([None])), "pickled Python objects"),
        (npy(np.zeros(2, [("a", "f4")])), "named fields"),
        (npy_claiming((2**40, 2**40)), "above the limit"),
        (npy_claiming((1,) * 33), "rank 33"),
        (zipped({"x.npy": npy(FLOATS)})[:-30], "damaged or cut short"),
        (zipped({"archive/data.pkl": b"\x80\x02"}), "Python package"),
        (zipped({"xl/workbook.xml": b""}), "save it as CSV"),
        (safetensors(a=("F32", [2], bytes(8)))[:-1], "cut short"),
        (safetensors(a=("C64", [1], bytes(8))), "unknown dtype 'C64'"),
        (repr(np.arange(5000.0)).encode(), "cut short by '...'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(refusal, content, cause):
    message = refusal(content)
    assert message.startswith("sfpusim: bad:")
    assert cause in message


@pytest.mark.parametrize(
    "content",
    [
        npy_claiming((2**32,)),
        zipped({"x.npy": npy_claiming((2**32,))}),
        safetensors(a=("F64", [2**32], bytes(8))),
        struct.pack("<Q", 2**40) + b'{"a": 1}',
    ],
    ids=["npy", "npz", "safetensors", "safetensors-header"],
)
def test_a_header_that_lies_allocates_nothing(sfpusim, tmp_path, content):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_DATA, (2**28, 2**28))

    (tmp_path / "x").write_bytes(content)
    sanitized = b"__asan_init" in sfpusim.path.read_bytes()  # AddressSanitizer cannot start under a limit.
    command = [sfpusim.path, "run", "identity", "--input", tmp_path / "x"]
    done = subprocess.run(command, preexec_fn=None if sanitized else limit_memory, capture_output=True, check=False)
    assert done.returncode == 2
    assert b"cut short" in done.stderr


@pytest.mark.parametrize(
    ("spec", "hint"),
    [("unifrom:0:1", "uniform:LO:HI"), ("normal", "normal:MEAN:STD"), ("1,2", "values:1,2"), ("x.npy", "No such file")],
)
def test_a_missing_file_gets_a_hint(sfpusim, spec, hint):
    assert hint in sfpusim.error("run", "identity", "--input", spec)


def test_bit_patterns_take_their_meaning_from_the_dtype(sfpusim, tmp_path):
    sfpusim("run", "identity", "--dtype", "int32", "--input", "values:0xfffffffe,0x3f80", "--output", "out.npy")
    assert_same(np.load(tmp_path / "out.npy"), [-2, 0x3F80])


def test_every_command_tells_a_doubtful_reading_once(sfpusim, tmp_path):
    (tmp_path / "series.csv").write_text("0\n1.5\n2.5\n3.5\n")
    case = ["abs", "--input", "series.csv"]
    for command in (
        ["run", *case],
        ["inspect", *case],
        ["compare", *case],
        ["trace", "record", *case, "--output", "t.json"],
        ["trace", "replay", "t.json"],
        ["sweep", "abs", "neg", "--range", "1:4", "--weights", "series.csv"],
    ):
        assert sfpusim(*command).stdout.count("series.csv:1: this row is read as data") == 1, command
        assert "series.csv:1: this row is read as data" in sfpusim(*command, "--json").stdout, command


@pytest.mark.parametrize("option", ["--input", "--golden", "--device-output"])
def test_a_doubtful_reading_reaches_the_result(sfpusim, tmp_path, option):
    (tmp_path / "series.csv").write_text("0\n1.5\n2.5\n3.5\n")
    given = [] if option == "--input" else ["--input", "values:0,1.5,2.5,3.5"]
    report = sfpusim.json("explain", "abs", *given, option, "series.csv")
    assert any(text.startswith("series.csv:1: this row is read as data") for text in report["warnings"])
