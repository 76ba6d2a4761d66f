"""ELF files as ops: the RISC-V interpreter, and what the loader refuses. None of this needs a compiler."""

import itertools
import re
import sys

import numpy as np
import pytest
from riscv import A0, A1, A2, DATA, INSTRUCTION_BUFFER, SEED_REGISTER, T0, TEXT, executable, inline, li, load, store

MASK = 0xFFFFFFFF
EDGES = [0, 1, 33, 0x7FFFFFFF, 0x80000000, MASK, 0x12008086, 0xFFFFFFFB]
SFPNOP = inline(0x8F000000)


def signed(value, bits=32):
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def rotated_right(a, amount):
    return (a << 32 | a) >> (amount % 32)


def from_bytes(parts):
    return int.from_bytes(bytes(parts), "little")


# What GNU as gives for "OP a2, a0, a1" (or an immediate of -5, or a shift by 5), and its meaning in the RISC-V manual.
OPERATIONS = {
    "add": (0x00B50633, lambda a, b: a + b),
    "sub": (0x40B50633, lambda a, b: a - b),
    "sll": (0x00B51633, lambda a, b: a << b % 32),
    "slt": (0x00B52633, lambda a, b: signed(a) < signed(b)),
    "sltu": (0x00B53633, lambda a, b: a < b),
    "xor": (0x00B54633, lambda a, b: a ^ b),
    "srl": (0x00B55633, lambda a, b: a >> b % 32),
    "sra": (0x40B55633, lambda a, b: signed(a) >> b % 32),
    "or": (0x00B56633, lambda a, b: a | b),
    "and": (0x00B57633, lambda a, b: a & b),
    "mul": (0x02B50633, lambda a, b: a * b),
    "mulh": (0x02B51633, lambda a, b: signed(a) * signed(b) >> 32),
    "mulhsu": (0x02B52633, lambda a, b: signed(a) * b >> 32),
    "mulhu": (0x02B53633, lambda a, b: a * b >> 32),
    "div": (0x02B54633, lambda a, b: quotient(signed(a), signed(b)) if b else -1),
    "divu": (0x02B55633, lambda a, b: a // b if b else -1),
    "rem": (0x02B56633, lambda a, b: a - b * quotient(signed(a), signed(b)) if b else a),
    "remu": (0x02B57633, lambda a, b: a % b if b else a),
    "sh1add": (0x20B52633, lambda a, b: 2 * a + b),
    "sh2add": (0x20B54633, lambda a, b: 4 * a + b),
    "sh3add": (0x20B56633, lambda a, b: 8 * a + b),
    "xnor": (0x40B54633, lambda a, b: ~(a ^ b)),
    "orn": (0x40B56633, lambda a, b: a | ~b),
    "andn": (0x40B57633, lambda a, b: a & ~b),
    "min": (0x0AB54633, lambda a, b: min(a, b, key=signed)),
    "minu": (0x0AB55633, min),
    "max": (0x0AB56633, lambda a, b: max(a, b, key=signed)),
    "maxu": (0x0AB57633, max),
    "rol": (0x60B51633, lambda a, b: rotated_right(a, -b)),
    "ror": (0x60B55633, rotated_right),
    "clz": (0x60051613, lambda a, _: 32 - a.bit_length()),
    "ctz": (0x60151613, lambda a, _: (a & -a).bit_length() - 1 if a else 32),
    "cpop": (0x60251613, lambda a, _: bin(a).count("1")),
    "sext.b": (0x60451613, lambda a, _: signed(a, 8)),
    "sext.h": (0x60551613, lambda a, _: signed(a, 16)),
    "zext.h": (0x08054633, lambda a, _: a & 0xFFFF),
    "orc.b": (0x28755613, lambda a, _: from_bytes(255 * (part > 0) for part in a.to_bytes(4, "little"))),
    "rev8": (0x69855613, lambda a, _: from_bytes(a.to_bytes(4, "big"))),
    "addi": (0xFFB50613, lambda a, _: a - 5),
    "slti": (0xFFB52613, lambda a, _: signed(a) < -5),
    "sltiu": (0xFFB53613, lambda a, _: a < -5 & MASK),
    "xori": (0xFFB54613, lambda a, _: a ^ -5),
    "ori": (0xFFB56613, lambda a, _: a | -5),
    "andi": (0xFFB57613, lambda a, _: a & -5),
    "slli": (0x00551613, lambda a, _: a << 5),
    "srli": (0x00555613, lambda a, _: a >> 5),
    "srai": (0x40555613, lambda a, _: signed(a) >> 5),
    "rori": (0x60555613, lambda a, _: rotated_right(a, 5)),
}
SET_A2, CLEAR_A2, SAVE_A0 = 0x00100613, 0x00000613, 0xFEA12E23
SEQUENCES = {
    **{name: ([word], meaning) for name, (word, meaning) in OPERATIONS.items()},
    "beq": ([SET_A2, 0x00B50463, CLEAR_A2], lambda a, b: a == b),
    "bne": ([SET_A2, 0x00B51463, CLEAR_A2], lambda a, b: a != b),
    "blt": ([SET_A2, 0x00B54463, CLEAR_A2], lambda a, b: signed(a) < signed(b)),
    "bge": ([SET_A2, 0x00B55463, CLEAR_A2], lambda a, b: signed(a) >= signed(b)),
    "bltu": ([SET_A2, 0x00B56463, CLEAR_A2], lambda a, b: a < b),
    "bgeu": ([SET_A2, 0x00B57463, CLEAR_A2], lambda a, b: a >= b),
    "lb": ([SAVE_A0, 0xFFC10603], lambda a, _: signed(a, 8)),
    "lh": ([SAVE_A0, 0xFFC11603], lambda a, _: signed(a, 16)),
    "lbu": ([SAVE_A0, 0xFFC14603], lambda a, _: a & 0xFF),
    "lhu": ([SAVE_A0, 0xFFC15603], lambda a, _: a & 0xFFFF),
    "sb": ([SAVE_A0, 0xFEB10E23, 0xFFC12603], lambda a, b: a & ~0xFF | b & 0xFF),
    "sh": ([SAVE_A0, 0xFEB11E23, 0xFFC12603], lambda a, b: a & ~0xFFFF | b & 0xFFFF),
}


@pytest.fixture
def elf(sfpusim):
    def write(contents):
        (sfpusim.folder / "k.elf").write_bytes(contents)
        return "k.elf"

    return write


@pytest.mark.parametrize("arch", SEED_REGISTER)
def test_instructions_do_what_the_manual_says(sfpusim, elf, arch):
    """Each result is written to the seed register, which the listing shows in full."""
    cases = list(itertools.product(SEQUENCES, EDGES, EDGES))
    code = []
    for name, a, b in cases:
        code += [*li(A0, a), *li(A1, b), *SEQUENCES[name][0], *store(A2, SEED_REGISTER[arch])]
    listing = sfpusim("show", elf(executable([SFPNOP], code)), "--arch", arch).stdout
    results = [int(word, 16) for word in re.findall(r"\.seed (\w+)", listing)]
    assert dict(zip(cases, results, strict=True)) == {(n, a, b): SEQUENCES[n][1](a, b) & MASK for n, a, b in cases}


@pytest.mark.parametrize(
    ("arch", "target", "rows", "load_word", "padding"),
    [
        ("grayskull", "xttgs1p0", 4, 0x70010000, [0x02000000] * 2),
        ("wormhole", "xttwh1p0", 2, 0x7000C000, []),
        ("blackhole", "xtttensixbh1p0", 2, 0x7000E000, []),
    ],
)
def test_a_loop_negates_a_tile_on_each_chip(sfpusim, elf, arch, target, rows, load_word, padding):
    body = [inline(word) for word in (load_word, 0x7C000001, *padding)]  # SFPLOAD; SFPMOV, negating
    body += [*li(A1, 0x72000000), *store(A1, INSTRUCTION_BUFFER), inline(0x38000000 | rows << 14), 0xFFF50513]
    back = -4 * len(body)
    bnez_a0 = 0xFE0510E3 & ~0x7E000F00 | (back & 0x7E0) << 20 | (back & 0x1E) << 7
    path = elf(executable([*li(A0, 64 // rows), *body, bnez_a0], target=target))
    sfpusim(
        "run",
        path,
        "--arch",
        arch,
        "--input",
        "linspace:1:2",
        "--golden",
        "-x",
        "--shape",
        "32,64",
        "--output",
        "y.npy",
    )
    assert np.allclose(np.load(sfpusim.folder / "y.npy").ravel(), -np.linspace(1, 2, 2048), rtol=2**-8, atol=0)


def test_riscv_instructions_take_issue_slots(sfpusim, elf):
    def cycles(others):
        path = elf(executable([SFPNOP, *[SET_A2] * others] * 200))
        return sfpusim.json("run", path, "--golden", "x")["cycles_per_tile"]

    assert cycles(3) - cycles(1) == pytest.approx(2 * 200, rel=0.05)


def test_a_kernel_may_record_on_its_first_tile_and_replay_on_the_rest(sfpusim, elf):
    row = [inline(word) for word in (0x7000C000, 0x7C000001, 0x7200C000, 0x38008000)]
    skip_recording = 0x02051263  # bnez a0, past the next eight words
    record = [inline(0x04000041), *row, *store(T0, DATA)]
    tile = [*load(A0, DATA), skip_recording, *record, *[inline(0x04000040)] * 32]
    sfpusim("run", elf(executable(tile)), "--input", "randint:1:99", "--golden", "-x", "--max-ulp", 0, "--cores", 1)


def test_every_truncation_is_refused(sfpusim, elf):
    whole = executable([SFPNOP])
    for length in range(4, len(whole), 29):
        assert "k.elf is truncated" in sfpusim.error("run", elf(whole[:length]))


COUNT_CALLS = [*load(A0, DATA), 0xFFB50613, *store(A2, DATA), *store(A2, SEED_REGISTER["wormhole"])]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"", "k.elf is not an ELF file"),
        (executable([], target="xttbh1p0"), "built for blackhole, not wormhole"),
        (executable([], names=("_start", "main")), "no symbol sfpusim_init"),
        (executable([0x0000006F]), "endless loop"),
        (executable([SFPNOP, 0xFFDFF06F]), "endless loop"),
        (executable([0xFF010113, 0x00112023, 0xFF9FF0EF]), "overflows its stack"),
        (executable(load(A0, 0x123400)), "at 0x1000c: the kernel reads address 0x00123400"),
        (executable(store(A0, DATA + 14)), "writes to address 0x0002000e"),
        (executable(store(A0, TEXT)), "writes to address 0x00010000"),
        (executable(store(A0, 0xFFB80000)), "a hardware register that is not simulated"),
        (executable([*li(A0, DATA), 0x00050067]), "jumps to address 0x00020000"),
        (executable([0]), "opcode 0"),
        (executable([*li(A0, 0x1234), *store(A0, INSTRUCTION_BUFFER)]), "0x00001234 has opcode 0"),
        (executable([inline(0x97000000)]), "wormhole has no SFPGT"),
        (executable([0x00100073]), "ebreak"),
        (executable([0xC0002573]), "0xc0002573 is not in RV32IM"),
        (executable(COUNT_CALLS), "the first tile pushes .seed 0xfffffffb and the second .seed 0xfffffff6"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_faulty_program_is_refused(sfpusim, elf, contents, message):
    assert message in sfpusim.error("run", elf(contents))


def test_a_program_for_the_host_is_refused(sfpusim):
    (sfpusim.folder / "k.elf").symlink_to(sys.executable)
    assert "k.elf is for another processor" in sfpusim.error("run", "k.elf")
