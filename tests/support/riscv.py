"""Small RISC-V executables, put together word by word, so that capture can be tested without a compiler."""

import struct

TEXT, DATA = 0x10000, 0x20000
A0, A1, A2, T0 = 10, 11, 12, 5
RET = 0x00008067
INSTRUCTION_BUFFER = 0xFFE40000
SEED_REGISTER = {"wormhole": 0xFFEF0290, "blackhole": 0xFFEF02E8}


def inline(word):
    """A Tensix instruction as code holds it."""
    return (word << 2 | word >> 30) & 0xFFFFFFFF


def li(register, value):
    low = value & 0xFFF
    return [(value + 0x800) & 0xFFFFF000 | register << 7 | 0x37, low << 20 | register << 15 | register << 7 | 0x13]


def store(register, address):
    return [*li(T0, address), register << 20 | T0 << 15 | 2 << 12 | 0x23]


def load(register, address):
    return [*li(T0, address), T0 << 15 | 2 << 12 | register << 7 | 0x03]


def executable(tile, init=(), *, target="", names=("sfpusim_init", "sfpusim_tile")):
    """An ELF file with the harness's two entry points, and 16 bytes of zeroed data. `target` is such as "xttwh"."""
    words = [*init, RET, *tile, RET]
    code = struct.pack(f"<{len(words)}I", *words)
    strings = "\0{}\0{}\0".format(*names).encode()
    symbols = bytes(16)
    for name, address in ((1, TEXT), (len(names[0]) + 2, TEXT + 4 * len(init) + 4)):
        symbols += struct.pack("<IIIBBH", name, address, 0, 0x12, 0, 1)
    attributes = f"Arv32i2p0_{target}\0".encode()

    body, sections, start = b"", bytes(40), 52 + 2 * 32
    for kind, link, contents in ((1, 0, code), (2, 3, symbols), (3, 0, strings), (0x70000003, 0, attributes)):
        sections += struct.pack("<10I", 0, kind, 0, 0, start + len(body), len(contents), link, 0, 1, 16 * (kind == 2))
        body += contents + bytes(-len(contents) % 4)
    header = b"\x7fELF\1\1\1".ljust(16, b"\0")
    header += struct.pack("<HHIIIIIHHHHHH", 2, 243, 1, TEXT, 52, start + len(body), 0, 52, 32, 2, 40, 5, 3)
    segments = struct.pack("<8I", 1, start, TEXT, TEXT, len(code), len(code), 5, 4)
    segments += struct.pack("<8I", 1, 0, DATA, DATA, 0, 16, 6, 4)
    return header + segments + body + sections
