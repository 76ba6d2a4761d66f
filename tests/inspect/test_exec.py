"""`exec` beyond the conformance vectors: defaults, other ways to save a file, and bad lines."""

import json
import lzma

import pytest

# Wormhole loses a sticky bit on this two-place carry, and Blackhole does not.
MAD = {"a": "3ff81000", "b": "c8634200", "c": "c8760d02"}
WORMHOLE, BLACKHOLE = "c92b9e52", "c92b9e53"
PROGRAM = {"dst_format": "fp32", "program": ["8f000000"], "dst_in": "0" * 128}
FPU = {"stage": "fpu", "op": "ELWADD", "l1_format": "bf16", "dst_format": "bf16", "a": "3f80", "b": "4000"}
PACK = {"stage": "pack", "l1_format": "bf16", "dst_format": "bf16", "in": "3f80"}
UNPACK = {"stage": "unpack", "l1_format": "bfp8_b", "dst_format": "bf16", "path": "mova2d", "in": "40" * 16}


def answer(sfpusim, line):
    return json.loads(sfpusim("exec", "-", stdin=json.dumps(line)).stdout)


@pytest.mark.parametrize(
    ("name", "options", "keys", "expected"),
    [
        ("mad.jsonl", [], {}, WORMHOLE),
        ("mad-blackhole.jsonl", [], {}, BLACKHOLE),
        ("blackhole/mad.jsonl", [], {}, WORMHOLE),
        ("mad-blackhole.jsonl", ["--arch", "wh"], {}, WORMHOLE),
        ("mad.jsonl", ["--arch", "wh"], {"arch": "blackhole"}, BLACKHOLE),
    ],
)
def test_the_chip_is_the_lines_or_the_options_or_the_files(sfpusim, tmp_path, name, options, keys, expected):
    (tmp_path / "blackhole").mkdir()
    (tmp_path / name).write_text(json.dumps(MAD | keys))
    assert sfpusim.json("exec", name, *options)[0]["d"] == expected


def test_outputs_are_recomputed_and_other_keys_kept(sfpusim):
    line = MAD | {"d": "00000000", "ieee": None, "note": [1, "é"]}
    assert answer(sfpusim, line) == line | {"d": WORMHOLE, "ieee": BLACKHOLE}
    assert answer(sfpusim, FPU | {"out": "ffff"})["out"] == "4040"


def test_a_seed_alone_sets_the_generators(sfpusim):
    # SFPMOV draws into L0, which is stored whole. Lane 0 starts at the seed stepped 96 times, and lane 1 at 94.
    out = answer(sfpusim, PROGRAM | {"prng_seed": "00000001", "program": ["7c000908", "72040000"]})["dst_out"]
    assert (out[:8], out[16:24]) == ("8b9e613d", "2e7984f4")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(sfpusim, tmp_path, encoding):
    (tmp_path / "in.jsonl").write_bytes(f"{json.dumps(MAD)}\r\n\r\n{json.dumps(FPU)}\r\n".encode(encoding))
    first, second = map(json.loads, sfpusim("exec", "in.jsonl").stdout.splitlines())
    assert (first["d"], second["out"]) == (WORMHOLE, "4040")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"a": }', "not JSON from column 7"),
        ("[1]", "one JSON object"),
        pytest.param("[" * 100_000, "nest more than", id="deep"),
        ({"name": "x"}, "needs 'program'"),
        (MAD | {"a": 1.0}, "'a' must be a string of hex digits"),
        (MAD | {"b": "3f80000g"}, "character 8 of 'b'"),
        (MAD | {"c": "3f80"}, "'c' has 4 hex digits"),
        (MAD | {"arch": "grayskull"}, "grayskull has no fp32"),
        (MAD | {"arch": "quasar"}, "unknown chip 'quasar'"),
        (PROGRAM | {"program": ["8f000000", "ff000000"]}, "program:2"),
        (PROGRAM | {"dst_in": "0" * 8}, "whole rows of 16"),
        (PROGRAM | {"dst_in": "0" * 128 * 513}, "up to 512"),
        (PROGRAM | {"prng_state": "0" * 8}, "32 lanes"),
        (FPU | {"b": "40004000"}, "'a' has 1 elements, but 'b' has 2"),
        (FPU | {"fidelity": "HiFi2"}, "ELWADD runs only at LoFi"),
        (FPU | {"op": "ELWMUL"}, "'fidelity' is missing"),
        (PACK | {"l1_format": "bfp8_b"}, "rows of 16"),
        (PACK | {"l1_format": "int32"}, "no conversion between int32"),
        (UNPACK | {"in_exp": "7f7f"}, "'in_exp' has 2 exponents"),
        (UNPACK | {"path": "elwadd"}, "does not lead to a bf16 Dst"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_printed(sfpusim, line, message):
    text = f"{json.dumps(MAD)}\n\n{line if isinstance(line, str) else json.dumps(line)}\n"
    done = sfpusim("exec", "-", stdin=text, status=(2,))
    assert "line 3: " in done.stderr
    assert message in done.stderr
    assert done.stdout == ""


def test_a_compressed_file_is_recognised(sfpusim, tmp_path):
    (tmp_path / "in.jsonl.xz").write_bytes(lzma.compress(json.dumps(MAD).encode()))
    assert "is compressed" in sfpusim.error("exec", "in.jsonl.xz")
