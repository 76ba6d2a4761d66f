"""libsfpusim_tosa.so, loaded as TOSA's test scripts load theirs."""

import ctypes
import json
import lzma
import subprocess

import numpy as np
import pytest

pytestmark = pytest.mark.unsanitized  # Python cannot load a library that was built with AddressSanitizer.

CODES = {"BF16": 0, "BOOL": 1, "FP16": 2, "FP32": 3, "INT16": 4, "INT32": 5, "INT48": 6, "INT4": 7, "INT8": 8}
CODES |= {"SHAPE": 11, "FP8E4M3": 12, "FP8E5M2": 13, "FP64": 99}
INTEGERS = {"BOOL": "u1", "INT4": "i1", "INT8": "i1", "INT16": "i2", "INT32": "i4", "INT48": "i8", "SHAPE": "i8"}


class Tensor(ctypes.Structure):
    _fields_ = [
        ("name", ctypes.c_char_p),
        ("shape", ctypes.c_void_p),
        ("num_dims", ctypes.c_int32),
        ("data_type", ctypes.c_int32),
        ("data", ctypes.c_void_p),
        ("size", ctypes.c_size_t),
    ]


def tensor(values, data_type, storage):
    array = np.array(values, storage)
    shape = np.array(array.shape, np.int32)
    result = Tensor(b"out", shape.ctypes.data, array.ndim, CODES[data_type], array.ctypes.data, array.nbytes)
    result.keep = array, shape
    return result


def fp64(values):
    return tensor(values, "FP64", "f8")


def fp32(values):
    return tensor(values, "FP32", "f4")


def config(mode, data_type=None, **info):
    entry = {"mode": mode} | ({"data_type": data_type} if data_type else {})
    return {"tensors": {"out": entry | ({f"{mode.lower()}_info": info} if info else {})}}


@pytest.fixture(scope="module")
def verify(build):
    function = ctypes.CDLL(str(build / "libsfpusim_tosa.so")).tvf_verify_data
    function.restype = ctypes.c_bool
    function.argtypes = [ctypes.POINTER(Tensor)] * 3 + [ctypes.c_char_p]

    def call(settings, reference, implementation, bounds=None):
        text = json.dumps(settings).encode() if isinstance(settings, dict) else settings
        return function(reference, bounds, implementation, text)

    return call


def test_every_verdict_of_the_reference_model(verify, data):
    def from_bits(case, key, data_type, storage):
        return tensor(
            np.array([int(word, 16) for word in case[key]], storage).reshape(case["shape"]), data_type, storage
        )

    cases = [json.loads(line) for line in lzma.decompress((data / "tosa/verdicts.jsonl.xz").read_bytes()).splitlines()]
    wrong = []
    for case in cases:
        result = from_bits(case, "implementation", case["dtype"].upper(), "u4" if case["dtype"] == "fp32" else "u2")
        bounds = case["bounds"] and from_bits(case, "bounds", "FP64", "u8")
        if verify(case["config"], from_bits(case, "reference", "FP64", "u8"), result, bounds) != case["pass"]:
            wrong.append(case["name"])
    assert (len(cases), wrong) == (1499, [])


def test_exports_one_symbol(build):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", build / "libsfpusim_tosa.so"], text=True)
    assert [line.split()[-1] for line in listing.splitlines()] == ["tvf_verify_data"]


@pytest.mark.parametrize("data_type", INTEGERS)
def test_integers_must_be_equal(verify, data_type):
    def values(*items):
        return tensor(items, data_type, INTEGERS[data_type])

    top = {"BOOL": 1, "INT4": 7, "INT8": 127, "INT16": 32767, "INT32": 2**31 - 1}.get(data_type, 2**47 - 1)
    assert verify(config("EXACT", data_type), values(0, top), values(0, top))
    assert not verify(config("EXACT", data_type), values(0, top), values(0, top - 1))
    assert not verify(config("EXACT", data_type), fp64([0, top]), values(0, top))
    assert not verify(config("ULP", data_type, ulp=1), values(0, top), values(0, top))


@pytest.mark.parametrize(
    ("data_type", "unsigned", "low", "value", "high", "passes"),
    [
        ("INT8", False, -3, -2, -2, True),
        ("INT8", False, -3, -4, -2, False),
        ("INT8", False, 127, -128, -128, False),
        ("INT8", True, 127, -128, -128, True),  # The bits of -128 are 128.
        ("INT16", True, -2, -1, -1, True),
        ("INT16", True, -1, 0, 1, False),
        ("INT32", False, 2**31 - 2, 2**31 - 1, 2**31 - 1, True),
        ("INT32", True, 1, 1, 1, False),
        ("INT48", False, 1, 1, 1, False),
    ],
)
def test_rescale_inexact(verify, data_type, unsigned, low, value, high, passes):
    tensors = [tensor([item], data_type, INTEGERS[data_type]) for item in (low, value, high)]
    assert verify(config("RESCALE_INEXACT", data_type, unsigned_data=unsigned), *tensors) == passes


@pytest.mark.parametrize(
    ("data_type", "ulp", "reference", "bits", "passes"),
    [
        ("FP8E4M3", None, 1.125, 0x39, True),
        ("FP8E4M3", None, 1.125, 0x38, False),
        ("FP8E4M3", None, np.nan, 0xFF, True),
        ("FP8E4M3", None, 448, 0x7E, True),
        ("FP8E4M3", 1, 1, 0x39, True),
        ("FP8E4M3", 1, 1, 0x3A, False),
        ("FP8E4M3", 0.5, 2**-9, 0x01, True),
        ("FP8E4M3", 0.5, 2**-9, 0x00, False),  # 8-bit floats may not flush.
        ("FP8E4M3", 1, 448, 0x7F, True),  # NaN stands for an overflow.
        ("FP8E4M3", 1, 384, 0x7F, False),
        ("FP8E5M2", None, -np.inf, 0xFC, True),
        ("FP8E5M2", 1, 1, 0x3D, True),
        ("FP8E5M2", 1, 1, 0x3E, False),
        ("FP8E5M2", 0.5, 2**-16, 0x00, False),
        ("FP8E5M2", 1, 57344, 0x7C, True),
        ("FP8E5M2", 1, 57344, 0x7F, False),
    ],
)
def test_8_bit_floats(verify, data_type, ulp, reference, bits, passes):
    settings = config("EXACT", data_type) if ulp is None else config("ULP", data_type, ulp=ulp)
    assert verify(settings, fp64([reference]), tensor([bits], data_type, "u1")) == passes


@pytest.mark.parametrize(
    ("m", "n", "reference", "value", "passes"),
    [
        (23, 8, 1.5, 1.5, True),
        (23, 8, 1, 1 + 4 * 2**-23, True),
        (23, 8, 1, 1 + 5 * 2**-23, False),
        (7, 8, 1, 1.03125, True),
        (7, 8, 1, 1.032, False),
        (7, 178, 1, 1e30, False),  # The tolerance scales with the reference.
        (23, 8, np.nan, np.nan, True),
        (23, 8, 1e-40, 0, True),
        (23, 8, float(np.finfo("f4").max), np.inf, True),
        (52, 8, 1 + 2**-51, 1, True),  # The bound does not cancel to 0.
        (52, 8, 1 + 2**-49, 1, False),
    ],
)
def test_the_product_config_of_2023(verify, m, n, reference, value, passes):
    assert verify(config("REDUCE_PRODUCT", m=m, n=n), fp64([reference]), fp32([value])) == passes


def test_the_other_configs_of_2023(verify):
    assert verify(config("ULP", ulp=1), fp64([1]), fp32([1 + 2**-23]))
    assert not verify(config("ULP", ulp=1), fp64([1]), fp32([1 + 2**-22]))
    # An error of 2 units squares to 4, which 0.4 * ks must cover.
    assert verify(config("DOT_PRODUCT", s=0, ks=11), fp64([1]), fp32([1 + 2**-23]), fp64([1]))
    assert not verify(config("DOT_PRODUCT", s=0, ks=9), fp64([1]), fp32([1 + 2**-23]), fp64([1]))


def test_bad_input_is_false(verify):
    exact, one = config("EXACT", "FP32"), fp32([1])
    assert verify(exact, fp64([1]), one)
    unnamed, hollow, negative = fp64([1]), fp64([1]), fp64([1])
    unnamed.name, hollow.data, negative.num_dims = None, None, -1
    for reference in (None, unnamed, hollow, negative, one, fp64([[1]]), fp64([1, 1])):
        assert not verify(exact, reference, one)
    assert not verify(exact, fp64([1]), None)
    assert not verify(exact, fp64([]), fp32([]))
    assert not verify(config("FP_SPECIAL", "FP32"), fp64([1, 1]), fp32([1, 1]), fp64([1]))
    broken = [None, b"", b"{", b"[]", b"[" * 100_000, {"tensors": {"out": 1}}, config("zzz"), config("EXACT", "FP16")]
    for settings in [*broken, config("ULP", "FP32", other=1), config("ULP", "FP32", ulp="1")]:
        assert not verify(settings, fp64([1]), one)
