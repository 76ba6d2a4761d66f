#include "sim/assembly/assembler.hpp"

#include <random>

#include "arch/isa.hpp"
#include "base/error.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;

namespace {

using Words = std::vector<uint32_t>;

Words words_of(const std::vector<Step>& steps) {
  Words words;
  words.reserve(steps.size());
  for (const Step& step : steps) words.push_back(step.word);
  return words;
}

Words words(const std::string& text, Arch arch = Arch::wormhole) {
  return words_of(assemble({"k.s", text}, arch).tile);
}

std::string refusal(const std::string& text, Arch arch = Arch::wormhole) {
  AssemblyOptions options;
  options.open = [&](const std::string& path, const std::string&) { return SourceFile{path, text}; };
  try {
    assemble({"k.s", text}, arch, options);
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

}  // namespace

TEST_CASE("mnemonics give the words that SFPI 6.12's assembler gives") {
  const auto [line, word] = GENERATE(table<const char*, uint32_t>({
      {"SFPLOAD L1, 20, 4, 3", 0x70146014},
      {"SFPSTORE 20, L1, 4, 3", 0x72146014},
      {"SFPLOADI L1, -5, 4", 0x7114fffb},
      {"SFPSTOCHRND L1, L2, L3, 12, 1, 7", 0x8e27231c},
      {"SFPSHFT2 L1, L2, 0, 3", 0x94000213},
      {"SFPSETCC L1, 1, 1", 0x7b001101},
      {"sfpencc 0x003,10", 0x8a00300a},
      {"SFPCONFIG 12, 7, 1", 0x910007c1},
      {"SFPSWAP L1, L2, 1", 0x92000211},
      {"SFPMUL24 L1, L2, L3, 1", 0x98023911},
      {"SFPGT L1, L2, 0, 1", 0x97000211},
      {"SFPLUT L3, 4", 0x73340000},
      {"SFPLUTFP32 L3, 2", 0x95000032},
      {"SFPAND L1, L2", 0x7e000210},
      {"TTREPLAY 1, 2, 0, 1", 0x04004021},
      {"TTINCRWC 1,2,3,4", 0x38048d00},
      {"TTSETC16 1,2", 0xb2010002},
      {"TTSTALLWAIT 1,2", 0xa2008002},
  }));
  CAPTURE(line);
  CHECK(words(line, Arch::blackhole) == Words{word});
}

TEST_CASE("the chips lay out a load differently") {
  CHECK(words("SFPLOAD L1, 20, 4, 3", Arch::wormhole) == Words{0x7014c014});
  CHECK(words("SFPLOAD L0, 0, 1; INCRWC 0, 4, 0, 0; TTNOP", Arch::grayskull) ==
        Words{0x70010000, 0x38010000, 0x02000000});
}

TEST_CASE("every word survives disassembly, and every instruction survives encoding") {
  std::mt19937 random(1);
  for (const Arch arch : all_archs) {
    Program program{.arch = arch};
    for (const InstructionForm& form : instruction_forms()) {
      if (!form.is_on(arch)) continue;
      for (int i = 0; i < 200; ++i) {
        uint32_t word = static_cast<uint32_t>(form.opcode) << 24;
        for (const OperandForm& operand : form.operands) word |= (random() & operand.mask()) << operand.shift;
        if (i % 4 == 0) {
          word |= random() & 0xff'ffff;
        } else if (!disassemble(word, arch).starts_with(form.mnemonic)) {
          FAIL(disassemble(word, arch));
        }
        const Instruction fields = decode(word, arch).value_or(Instruction{});
        if (decode(encode(fields, arch), arch) != fields) FAIL(disassemble(word, arch));
        (i % 2 == 0 ? program.init : program.tile).push_back({.word = word});
      }
    }
    const Program again = assemble({"k.s", disassemble(program)}, arch);
    CHECK(words_of(again.init) == words_of(program.init));
    CHECK(words_of(again.tile) == words_of(program.tile));
  }
}

TEST_CASE("decoding names the fields and sets reserved bits apart") {
  CHECK(decode(0x84012343, Arch::blackhole) ==
        Instruction{.opcode = Opcode::sfpmad, .va = 1, .vb = 2, .vc = 3, .vd = 4, .mod = 3});
  CHECK(decode(0x84112343, Arch::wormhole) ==
        Instruction{.opcode = Opcode::sfpmad, .va = 1, .vb = 2, .vc = 3, .vd = 4, .reserved = 0x100003});
  CHECK(decode(0x79ffe125, Arch::wormhole) ==
        Instruction{.opcode = Opcode::sfpiadd, .vc = 1, .vd = 2, .mod = 5, .imm = -2});
  CHECK(decode(0x93900005, Arch::wormhole) ==
        Instruction{.opcode = Opcode::sfploadmacro, .vd = 5, .imm = 5, .index = 2});
  CHECK_FALSE(decode(0x8f000000, Arch::grayskull));
}

TEST_CASE("the compiler's output assembles as it is") {
  CHECK(
      words(
          "\t.file\t\"k;#.cpp\"\n\t.text\n\t.type\t_Z1fv, @function\n_Z1fv:\n.LFB0:\n\t.cfi_startproc\n"
          "#APP\n\t.ttinsn 2399141888\n\tSFPMOV\tL0,L1,8 /* a\n b */ SFPNOP // c\n\tret\n\t.size\t_Z1fv, .-_Z1fv\n") ==
      Words{0x8f000000, 0x7c000108, 0x8f000000});
}

TEST_CASE(".word takes a word plain or rotated") {
  CHECK(words(".word 0x70010000, 0xc0040001, 0x8a00300a, 0x2800c02a, 0x02000000, 0x08000000") ==
        Words{0x70010000, 0x70010000, 0x8a00300a, 0x8a00300a, 0x02000000, 0x02000000});
  CHECK(words(".word 0x8a000042", Arch::blackhole) == Words{0xa2800010});  // A STALLWAIT, though it looks like SFPENCC.
}

TEST_CASE("directives expand") {
  CHECK(words(".set n, 0\n.rept 3\n.set n, n + 1\nSFPLOADI L0, n, 2\n.endr") ==
        words(".rept 3, i\nSFPLOADI L0, i + 1, 2\n.endr"));
  CHECK(words(".rept 2\nNOP\n.rept 2\nSFPNOP\n.endr\n.endr") == words("NOP\nSFPNOP\nSFPNOP\nNOP\nSFPNOP\nSFPNOP"));
  CHECK(words(".rept 2, i\n.rept 2, j\nSFPLOADI L0 + i, 16 * i + j, 2\n.endr\n.endr") ==
        Words{0x71020000, 0x71020001, 0x71120010, 0x71120011});
  CHECK(words(".if blackhole\nSFPGT\n.elif wormhole\nSFPNOP\n.elif 1\nNOP\n.else\n.error \"no\"\n.endif") ==
        Words{0x8f000000});
  CHECK(words("acc = L2\n.set k, 1\n.macro load r, v=k + 1\nSFPLOADI \\r, v, 2\n.endm\nload acc\nload v=7, r=L1") ==
        Words{0x71220002, 0x71120007});
  CHECK(words(".macro down n\n.if n\nSFPLOADI L0, n, 2\ndown n - 1\n.endif\n.endm\ndown 2") ==
        Words{0x71020002, 0x71020001});
}

TEST_CASE("steps keep their section, gap, argument and position") {
  AssemblyOptions options{.symbols = {{"half", 0.5}}};
  options.open = [](const std::string& path, const std::string& from) {
    return SourceFile{from + "/" + path, "\nSFPLOADI L0, bf16(half), 0"};
  };
  const Program program =
      assemble({"k.s", ".init\n.seed arg1\n.seed -1\n.tile\n.gap 3\nSFPLOADI L1, arg0, 2\n.include \"b.s\""},
               Arch::wormhole, options);
  CHECK(disassemble(program) ==
        ".init\n    .seed arg1\n    .seed 0xffffffff\n.tile\n    .gap 3\n    SFPLOADI L1, arg0, 2\n"
        "    SFPLOADI L0, 0x3f00, 0\n");
  CHECK(program.tile[0].source.line == 6);
  CHECK(program.tile[1].source.line == 2);
  CHECK(program.files[program.tile[1].source.file] == "k.s/b.s");
}

TEST_CASE("a mistake is named with its line and column") {
  const auto [text, message] = GENERATE(table<const char*, const char*>({
      {"\n  SFPMADD L0", "k.s:2:3: unknown instruction 'SFPMADD'; did you mean 'SFP"},
      {"addi a0, a0, 1", "k.s:1:1: unknown instruction 'addi'"},
      {"SFPGT L0, L1, 0, 1", "k.s:1:1: wormhole has no SFPGT"},
      {"SFPMAD L0, L1", "k.s:1:1: SFPMAD takes VD, VA, VB, VC, Mod1, but has 2 operands"},
      {"SFPSTORE L0, 0, 0, 3", "k.s:1:10: Addr is a number, not a register"},
      {"SFPLOAD L0, 0, 0, 7", "k.s:1:19: AddrMod must be from 0 to 3, not 7"},
      {"SFPLOADI L0, 0.5, 0", "k.s:1:14: Imm16 must be a whole number"},
      {"SFPLOADI L0, nan, 0", "k.s:1:14: Imm16 must be a whole number"},
      {"SFPLOADI L16, 0, 0", "k.s:1:10: unknown name 'L16'"},
      {"SFPMULI L0, arg0, 0", "k.s:1:13: a per-core argument can only be"},
      {"SFPNOT L0 L1", "k.s:1:11: expected ','"},
      {"L0 = 1", "k.s:1:1: 'L0' cannot be redefined"},
      {".rept 2\nSFPNOP", "k.s:1:1: this .rept has no .endr"},
      {".if 1\n.endr", "k.s:2:1: expected .endif for the .if on line 1"},
      {".if 1\n.else\n.else\n.endif", "k.s:3:1: expected .endif for the .else on line 2"},
      {".ttinsn 0", "k.s:1:9: word 0x00000000 has opcode 0"},
      {".macro m a\n.endm\nm", "k.s:3:1: the macro 'm' needs its argument 'a'"},
      {".macro m\nm\n.endm\nm", "k.s:4:1: in the macro 'm': k.s:2:1: macros, includes and blocks nest more than 64"},
      {".macro m r\nSFPLOADI r, 0.5, 0\n.endm\n\n m L0", "k.s:5:2: in the macro 'm': k.s:2:13: Imm16 must be"},
      {".if 1 < 3 < 2\n.endif", "k.s:1:11: comparisons do not chain"},
      {".include \"k.s\"", "k.s:1:1: macros, includes and blocks nest more than 64 deep"},
      {".rept 1e6, i\n.rept 1e6, j\n.endr\n.endr", "k.s:2:1: the program expands to more than 64 MB"},
      {".rept 1e6\nNOP\nNOP\n.endr", "k.s:1:1: the program has more than 1000000 steps"},
      {"# only a comment\n", "k.s has no instructions"},
      {"/* open", "k.s:1:1: this comment is never closed"},
  }));
  CHECK(refusal(text).substr(0, std::string_view(message).size()) == message);
}
