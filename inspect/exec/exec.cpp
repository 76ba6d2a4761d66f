#include "inspect/exec/exec.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "arch/isa.hpp"
#include "base/files.hpp"
#include "base/names.hpp"
#include "inspect/exec/datapath_line.hpp"
#include "sim/launch/core_group.hpp"

namespace sfpusim {
namespace {

/// One SFPU access covers four rows of Dst.
constexpr size_t access_words = 4 * dst_columns;

/// A message about word n of a program calls it "program:n".
Schedule resolve_words(Program program, std::span<const uint32_t> words, DstFormat format, size_t dst_words) {
  program.files = {"program"};
  for (const uint32_t word : words) {
    program.tile.push_back({.word = word, .source = {0, static_cast<uint32_t>(program.tile.size() + 1)}});
  }
  const Arch arch = program.arch;
  return resolve({.arch = arch,
                  .dst_format = format,
                  .passes = {{std::make_shared<const Program>(std::move(program))}},
                  .dst_tiles = static_cast<int>(divide_up(dst_words, tile_size))});
}

void run_on_dst(CoreGroup& core, std::span<uint32_t> dst) {
  core.init();
  core.write(0, 0, dst);
  core.run(0, 1);
  core.read(0, 0, dst);
}

std::vector<uint32_t> prng_state(const ExecLine& line) {
  std::vector<uint32_t> lanes = line.numbers("prng_state", 8);
  if (lanes.size() != 32)
    fail(ErrorKind::input, "'prng_state' has {} words, not one for each of 32 lanes", lanes.size());
  return lanes;
}

void exec_program(ExecLine& line, Arch arch) {
  const DstFormat format = dst_format_of(line, arch);
  std::vector<uint32_t> dst = read_dst(line, "dst_in", format);
  const size_t given = dst.size();
  const size_t rows = is_32_bit(format) ? 512 : 1024;
  if (given % dst_columns != 0 || given > rows * dst_columns) {
    fail(ErrorKind::input, "'dst_in' has {} elements; it must be up to {} whole rows of {}", given, rows, dst_columns);
  }
  const bool has_state = line.has("prng_state");
  if ((has_state || line.has("prng_seed")) && !chip(arch).has_prng) {
    fail(ErrorKind::unsupported, "{} has no PRNG", name(arch));
  }
  Program program{arch};
  if (!has_state && line.has("prng_seed")) {
    program.init.push_back({.kind = Step::Kind::seed, .word = line.word("prng_seed")});
  }
  const Schedule schedule = resolve_words(std::move(program), line.word_list("program"), format, given);
  CoreGroup core(schedule, 1);
  if (has_state) core.set_prng(0, prng_state(line));
  dst.resize(divide_up(given, access_words) * access_words);
  run_on_dst(core, dst);
  dst.resize(given);
  write_dst(line, "dst_out", std::move(dst), format);
}

/// SFPMAD as the engine runs it, in a program of its own.
class MadProgram {
 public:
  explicit MadProgram(Arch arch)
      : schedule_(resolve_words({arch}, words(arch), DstFormat::fp32, 3 * access_words)), core_(schedule_, 1) {}

  uint32_t operator()(std::array<uint32_t, 3> operands) {
    std::array<uint32_t, 3 * access_words> dst;
    for (size_t i = 0; i < dst.size(); ++i) dst[i] = operands[i / access_words];
    run_on_dst(core_, dst);
    return dst[0];
  }

 private:
  static std::vector<uint32_t> words(Arch arch) {
    if (!chip(arch).has_fp32_dest) fail(ErrorKind::unsupported, "{} has no fp32 SFPMAD", name(arch));
    constexpr int every_bit = 4;
    std::vector<uint32_t> words;
    for (const Instruction& instruction : std::initializer_list<Instruction>{
             {.opcode = Opcode::sfpload, .vd = 0, .mod = every_bit, .imm = 0},
             {.opcode = Opcode::sfpload, .vd = 1, .mod = every_bit, .imm = 4},
             {.opcode = Opcode::sfpload, .vd = 2, .mod = every_bit, .imm = 8},
             {.opcode = Opcode::sfpmad, .va = 0, .vb = 1, .vc = 2, .vd = 3},
             {.opcode = Opcode::sfpnop},
             {.opcode = Opcode::sfpstore, .vd = 3, .mod = every_bit},
         }) {
      words.push_back(encode(instruction, arch));
    }
    return words;
  }

  Schedule schedule_;
  CoreGroup core_;
};

void exec_mad(ExecLine& line, MadProgram& mad) {
  const std::array operands{line.word("a"), line.word("b"), line.word("c")};
  const float fused = std::fma(float_of(operands[0]), float_of(operands[1]), float_of(operands[2]));
  line.set_numbers("d", std::array{mad(operands)}, 8);
  line.set_numbers("ieee", std::array{std::isnan(fused) ? 0x7fc0'0000 : bits_of(fused)}, 8);
}

std::string exec_line(std::string_view text, Arch default_arch, std::map<Arch, MadProgram>& mads) {
  ExecLine line(text);
  const Arch arch = line.has("arch") ? parse_arch(line.text("arch")) : default_arch;
  if (line.has("program")) {
    exec_program(line, arch);
  } else if (line.has("stage")) {
    exec_datapath(line, arch);
  } else if (line.has("c")) {
    exec_mad(line, mads.try_emplace(arch, arch).first->second);
  } else {
    fail(ErrorKind::input, "a line needs 'program' (SFPU words), 'stage' (the datapath) or 'a', 'b' and 'c' (SFPMAD)");
  }
  return line.dump();
}

Arch arch_in_name(const std::string& path) {
  const std::string file = lower_case(path.substr(path.rfind('/') + 1));
  for (const Arch arch : all_archs) {
    if (file.find(name(arch)) != std::string::npos) return arch;
  }
  return Arch::wormhole;
}

}  // namespace

std::vector<std::string> exec_lines(std::string_view text, const std::string& file_name, Arch default_arch,
                                    const Threads& host) {
  std::map<Arch, MadProgram> mads;
  std::vector<std::string> lines;
  for (size_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.find_first_not_of(" \t") == std::string_view::npos) continue;
    check_cancelled(host);
    try {
      lines.push_back(exec_line(line, default_arch, mads));
    } catch (const Error& error) {
      fail(error.kind(), "{}, line {}: {}", file_name, number, error.what());
    }
  }
  return lines;
}

std::vector<std::string> exec_file(const std::string& path, std::optional<Arch> arch, const Threads& host) {
  const std::string bytes = read_file(path);
  if (bytes.starts_with("\3757zXZ")) {
    fail(ErrorKind::input, "{} is compressed; unpack it with xz first", path);
  }
  return exec_lines(plain_text(bytes), path == "-" ? "standard input" : path, arch.value_or(arch_in_name(path)), host);
}

}  // namespace sfpusim
