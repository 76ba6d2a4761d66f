"""Kernels of one's own, through the SFPI compiler."""

import shutil
import struct
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

EXACT = ["--input", "randint:0:16", "--shape", "32,32", "--max-ulp", 0]
NO_TOOLCHAIN = {"TT_METAL_HOME": "", "SFPUSIM_CACHE": "empty"}


def face(statement, before=""):
    """A standalone kernel with `statement` on line 6."""
    return f"""#include <sfpi.h>
{before}
inline void kernel() {{
  for (int row = 0; row < 8; ++row) {{
    sfpi::vFloat x = sfpi::dst_reg[0];
    {statement}
    sfpi::dst_reg++;
  }}
}}
"""


@pytest.fixture
def write(sfpusim):
    def write_file(name, text):
        path = sfpusim.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return name

    return write_file


@pytest.fixture
def fresh(toolchain):
    """An environment with the same toolchain and an empty cache."""
    return {"TT_METAL_HOME": toolchain["tt_metal"], "SFPUSIM_CACHE": "cache"}


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_a_standalone_kernel_with_three_operands(sfpusim, write, fresh, arch):
    path = write("it's a $kernel; #1.h", face("sfpi::dst_reg[0] = x * sfpi::dst_reg[32] + sfpi::dst_reg[64];"))
    more = ["--input", "randint:0:8"] * 2
    result = sfpusim.json(
        "run", path, "--arch", arch, "--call", "kernel()", *EXACT, *more, "--golden", "x * y + z", env=fresh
    )
    assert result["passed"]
    assert result["diagnostics"] == []
    assert len(list(sfpusim.folder.glob("cache/kernels/*.elf"))) == 1


def test_the_cache_follows_every_header(sfpusim, write, fresh):
    write("k.h", face("sfpi::dst_reg[0] = x + (offset + EXTRA);", '#include "offset.h"'))
    command = ["run", "k.h", "--call", "kernel()", "-I", "first", "-I", "second", "-DEXTRA=10", *EXACT]

    def builds_after(path, offset):
        write(path, f"constexpr float offset = {offset};")
        sfpusim(*command, "--golden", f"x + {offset + 10}", env=fresh)
        return {(elf.name, elf.stat().st_mtime_ns) for elf in sfpusim.folder.glob("cache/kernels/*.elf")}

    builds_after("second/offset.h", 1)
    both = builds_after("second/offset.h", 2)
    assert builds_after("second/offset.h", 1) == both
    builds_after("first/offset.h", 3)
    for stored in sfpusim.folder.glob("cache/kernels/*.elf"):
        stored.write_bytes(stored.read_bytes()[:500])
    builds_after("first/offset.h", 3)


def test_runs_may_share_a_cache(sfpusim, write, fresh):
    command = ["run", write("k.h", face("sfpi::dst_reg[0] = -x;")), "--call", "kernel()", *EXACT, "--golden", "-x"]
    with ThreadPoolExecutor() as pool:
        assert all(pool.map(lambda _: sfpusim.json(*command, env=fresh)["passed"], range(3)))
    assert sorted(path.suffix for path in sfpusim.folder.glob("cache/kernels/*")) == [".elf", ".headers"]


def test_sfpi_alone_is_enough_and_the_cache_is_optional(sfpusim, write, toolchain):
    sfpi = Path(toolchain["compiler"]).parents[2]
    path = write("k.h", face("sfpi::dst_reg[0] = x + x;"))
    env = {"SFPUSIM_CACHE": write("not-a-folder", "")}
    sfpusim("run", path, "--call", "kernel()", *EXACT, "--golden", "2 * x", "--tt-metal", sfpi, env=env)


def test_a_hazard_names_both_lines_of_the_source(sfpusim, write, fresh):
    statements = "TTI_SFPLOAD(0, 0, 3, 0); TTI_SFPMUL(0, 0, 9, 0, 0);\n    TTI_SFPSTORE(0, 0, 3, 0);"
    path = write("k.h", face(statements, '#include "ckernel.h"'))
    (found,) = sfpusim.json("cycles", path, "--call", "kernel()", env=fresh)["diagnostics"]
    assert (found["kind"], found["file"], found["line"]) == ("hazard", "k.h", 7)
    assert "k.h:6" in found["message"]


def test_a_position_is_the_kernels_and_not_sfpis(sfpusim, write, fresh):
    path = write("k.h", face("sfpi::dst_reg[0] = x * sfpi::vConstFloatPrgm1;"))
    (found,) = sfpusim.json("run", path, "--call", "kernel()", env=fresh)["diagnostics"]
    assert (found["kind"], found["file"], found["line"]) == ("uninitialized", "k.h", 6)
    assert "k.h:6" in sfpusim("inspect", path, "--call", "kernel()", "--index", 0, env=fresh).stdout
    assert "k.h:6" in sfpusim("cycles", path, "--call", "kernel()", env=fresh).stdout


def test_after_supplies_another_ops_constants(sfpusim, write, fresh):
    path = write("k.h", face("sfpi::dst_reg[0] = x * sfpi::vConstFloatPrgm1;"))
    write("before.s", ".init\nSFPLOADI L0, bf16(4), 0\nSFPCONFIG 13, 0, 0\n.tile\nSFPNOP\n")
    sfpusim("run", path, "--call", "kernel()", "--after", "before.s", *EXACT, "--golden", "4 * x", env=fresh)


def test_a_launch_fuses_kernels_and_replaces_a_built_in(sfpusim, write, fresh):
    write("ops/add.h", face("sfpi::dst_reg[0] = x + float(AMOUNT);"))
    write(
        "ops/mine.op",
        """op neg(x)
  means x + 3
  launch
    d1 = x
    sfpu d1, "add.h", call="kernel()", AMOUNT=1
    sfpu d1, "add.h", call="kernel()", AMOUNT=2
    pack d1

return neg(x)
""",
    )
    sfpusim("run", "ops/mine.op", *EXACT, "--golden", "x + 3", env=fresh)


@pytest.fixture
def compile_by_hand(sfpusim, toolchain):
    if toolchain["driver_crashes"]:
        pytest.skip("this compiler's driver crashes: run 'make toolchain', and unset TT_METAL_HOME")
    sfpusim("doctor", "--harness", "sfpusim_harness.h")

    def compile_for(arch, *arguments):
        subprocess.run([toolchain["compiler"], *toolchain["flags"][arch], *arguments], cwd=sfpusim.folder, check=True)

    return compile_for


@pytest.mark.parametrize("arch", ["wormhole", "blackhole"])
def test_the_compilers_assembly_runs_as_it_is(sfpusim, write, metal_059, compile_by_hand, arch):
    row = "{ vFloat x = dst_reg[0]; v_if (x < 8.0f) { x = x * x + 1.0f; } v_endif; dst_reg[0] = x; dst_reg++; }\n"
    start = "namespace ckernel { extern volatile unsigned* instrn_buffer; }\n#include <sfpi.h>\nusing namespace sfpi;\n"
    write("k.cpp", f"{start}void tile() {{\n{row * 32}}}\n")
    compile_by_hand(arch, "-S", "-fno-lto", "-g0", "k.cpp")
    sfpusim("run", "k.s", "--arch", arch, *EXACT, "--golden", "where(x < 8, x * x + 1, x)")


def test_an_elf_built_by_hand_with_the_harness(sfpusim, write, compile_by_hand):
    source = face("sfpi::dst_reg[0] = x * scale;", "volatile float three = 3; float scale = three;")
    write("k.cpp", f'#include "sfpusim_harness.h"\n{source}\nSFPUSIM_INIT()\nSFPUSIM_CALL(kernel())\n')
    compile_by_hand("blackhole", "k.cpp", "-o", "k.elf")
    sfpusim("run", "k.elf", "--arch", "blackhole", *EXACT, "--golden", "3 * x")
    assert "built for blackhole" in sfpusim.error("run", "k.elf")


@pytest.mark.parametrize(
    ("statement", "call", "message"),
    [
        ("sfpi::dst_reg[0] = y;", "kernel()", "k.h:6:24: error: 'y' was not declared"),
        ("", "kernel", "calls nothing; did you mean 'kernel()'?"),
        ("", "kernel(1)", "--call:1:7: error: too many arguments"),
        ('for (;;) asm volatile("nop");', "kernel()", "k.h:6: the kernel has not returned"),
        ("*(volatile int*)0x123400 = 1;", "kernel()", "k.h:6: the kernel writes to address 0x00123400"),
    ],
)
def test_a_fault_is_reported_at_its_line(sfpusim, write, fresh, statement, call, message):
    assert message in sfpusim.error("run", write("k.h", face(statement)), "--call", call, env=fresh)


def test_the_packaged_driver_that_crashes_is_recognised_and_worked_around(sfpusim, write, metal_059, toolchain):
    original = Path(toolchain["compiler"])
    copy = sfpusim.folder / "sfpi/compiler/bin" / original.name
    copy.parent.mkdir(parents=True)
    (sfpusim.folder / "sfpi/include").symlink_to(original.parents[2] / "include")
    for part in ("lib", "libexec", "riscv32-tt-elf"):
        (copy.parents[1] / part).symlink_to(original.parents[1] / part)
    shutil.copy(original, copy)
    program = bytearray(copy.read_bytes())
    headers = range(64, 64 + 56 * struct.unpack_from("<H", program, 56)[0], 56)
    second_load = [at for at in headers if struct.unpack_from("<I", program, at) == (1,)][1]
    program[second_load + 4] = 4
    copy.write_bytes(program)
    if subprocess.run([copy, "--version"], capture_output=True, check=False).returncode == 0:
        pytest.skip("this build of SFPI 6.12 is not conda-forge's")

    found = sfpusim.json("doctor", "--tt-metal", "sfpi", env={"SFPUSIM_CACHE": "cache"})
    assert found["toolchain"]["driver_crashes"]
    assert found["sfpi_ready"]
    assert copy.read_bytes() == program


def test_todays_layout_gets_todays_flags(sfpusim, write):
    """The driver here only echoes its arguments, and names the options that it knows, as GCC's does."""
    driver = write("metal/runtime/sfpi/compiler/bin/riscv-tt-elf-g++", '#!/bin/sh\n# tt-wh-tensix\necho "$@"\nexit 1\n')
    (sfpusim.folder / driver).chmod(0o755)
    write("metal/tt_metal/hw/inc/internal/tt-1xx/blackhole/tensix.h", "")
    write("metal/tt_metal/tt-llk/tt_llk_blackhole/common/inc/ckernel.h", "extern volatile int __instrn_buffer[];")
    options = ["--arch", "blackhole", "--call", "kernel()", "--tt-metal", "metal"]
    words = sfpusim.error("run", write("k.h", ""), *options, env=NO_TOOLCHAIN).split()
    assert {"-mcpu=tt-bh-tensix", "-Wl,--defsym=__instrn_buffer=0xffe40000"} <= set(words)
    assert f"-I{sfpusim.folder}/metal/tt_metal/hw/inc/internal/tt-1xx/blackhole" in words
    assert not sfpusim.json("doctor", "--tt-metal", "metal", status=(1,), env=NO_TOOLCHAIN)["sfpi_ready"]


@pytest.mark.skipif(Path("/opt/tenstorrent/sfpi").exists(), reason="SFPI is installed on this system")
def test_without_a_toolchain_the_user_is_told_how_to_get_one(sfpusim, write):
    assert "make toolchain" in sfpusim.error("run", write("k.h", ""), "--call", "kernel()", env=NO_TOOLCHAIN)
    found = sfpusim.json("doctor", status=(0,), env=NO_TOOLCHAIN)
    assert (found["toolchain"], found["sfpi_ready"]) == (None, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs --call"),
        (["--call", "f()", "--arch", "grayskull"], "no longer supports grayskull"),
        (["--call", "f()", "--tt-metal", "missing"], "--tt-metal is 'missing', which does not exist"),
        (["--call", "f()", "--tt-metal", "."], "neither a tt-metal folder nor an SFPI install"),
    ],
)
def test_wrong_options_are_named(sfpusim, write, options, message):
    assert message in sfpusim.error("run", write("k.h", ""), *options)


@pytest.mark.parametrize(
    "declaration",
    [
        "extern volatile uint32_t* instrn_buffer;",
        "volatile uint32_t* instrn_buffer = (volatile uint32_t*)0xFFE40000;",
        "inline volatile uint32_t* const instrn_buffer = (volatile uint32_t*)0xFFE40000;",
    ],
)
def test_a_standalone_kernel_may_have_its_own_instruction_buffer(sfpusim, write, fresh, declaration):
    # The operand is not known until the kernel runs, so its word goes through the buffer.
    kernel = face("sfpi::dst_reg[0] = x * float(gain);", "volatile float gain = 3;")
    write("k.h", f"#include <cstdint>\nnamespace ckernel {{ {declaration} }}\n{kernel}")
    sfpusim("run", "k.h", "--call", "kernel()", *EXACT, "--golden", "3 * x", env=fresh)


def test_a_kernel_may_use_names_that_the_llk_has_for_other_things(sfpusim, write, fresh):
    write("k.h", face("TTI_SFPNOP; sfpi::dst_reg[0] = x + 1.0f;", "#include <cmath>"))
    sfpusim("run", "k.h", "--call", "kernel()", *EXACT, "--golden", "x + 1", env=fresh)


def test_a_call_that_covers_the_whole_tile_is_told_how_to_run_once(sfpusim, write, fresh):
    write("k.h", face("sfpi::dst_reg[0] = x + 1.0f;"))
    command = ["run", "k.h", "--call", "for (int i = 0; i < 4; ++i) kernel()", *EXACT, "--golden", "x + 1"]
    assert "-D SFPUSIM_FACES=1" in sfpusim.json(*command, env=fresh)["warnings"][0]
    result = sfpusim.json(*command, "-D", "SFPUSIM_FACES=1", env=fresh)
    assert (result["passed"], result["warnings"]) == (True, [])


def test_a_call_without_sfpi_source_is_not_ignored_in_silence(sfpusim):
    assert "--call were ignored" in sfpusim.json("run", "abs", "--call", "kernel()")["warnings"][0]
