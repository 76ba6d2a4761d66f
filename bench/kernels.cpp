#include "bench/kernels.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#include <unordered_set>

#include "arch/isa.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "sim/launch/schedule.hpp"
#include "verify/json.hpp"

namespace sfpusim::bench {
namespace {

constexpr std::string_view log_poly = R"(
.macro constant lreg, bits
    SFPLOADI lreg, hi16(bits), 8
    SFPLOADI lreg, lo16(bits), 10
.endm
.macro programmable lreg, bits
    constant L0, bits
    SFPCONFIG lreg, 0, 0
    SFPNOP
.endm
.init
    programmable 12, 0xbd60c3d5
    programmable 13, 0x3edf3463
    programmable 14, 0xbfb8aa9a
    constant L5, 0x4032b883
    constant L6, 0xbfdd88ce
    constant L7, 0x3f317218
.tile
.rept 32
    SFPLOAD   L0, 0, 3, 0
    SFPSETEXP L1, L0, 127, 1
    SFPMAD    L2, L1, L12, L13, 0; SFPNOP
    SFPMAD    L2, L2, L1, L14, 0; SFPNOP
    SFPMAD    L2, L2, L1, L5, 0; SFPNOP
    SFPMAD    L2, L2, L1, L6, 0
    SFPEXEXP  L4, L0, 2
    SFPNOT    L4, L4
    SFPIADD   L4, L4, 1, 5
    SFPSETSGN L4, L4, 1, 1
    SFPENCC   0, 0
    SFPCAST   L4, L4, 0
    SFPMAD    L2, L4, L7, L2, 0; SFPNOP
    SFPSETCC  L0, 0, 6
    SFPLOADI  L2, 0xff80, 0
    SFPENCC   0, 0
    SFPSETCC  L0, 0, 0
    SFPLOADI  L2, 0x7fc0, 0
    SFPENCC   0, 0
    SFPSTORE  0, L2, 3, 0
    TTINCRWC  0, 2, 0, 0
.endr
)";

/// Moves the stores to the next tile, and ends each tile with the Dst counter at zero.
Kernel repeatable(std::string name, Program program) {
  for (std::vector<Step>* steps : {&program.init, &program.tile}) {
    for (Step& step : *steps) {
      if (step.argument >= 0) fail(ErrorKind::usage, "{} takes per-core arguments, so it cannot be timed", name);
      if (step.kind == Step::Kind::instruction && opcode_of(step.word) == Opcode::sfpstore) step.word += dst_tile_rows;
    }
  }
  program.tile.push_back({.word = encode({.opcode = Opcode::setrwc, .mask = 4}, program.arch)});
  return {std::move(name), std::make_shared<Program>(std::move(program))};
}

OpSource source_of(const Json& line, const std::string& tt_metal) {
  const char* home = std::getenv("TT_METAL_HOME");
  if (tt_metal.empty() && home == nullptr) fail(ErrorKind::usage, "--list needs --tt-metal or TT_METAL_HOME");
  const std::filesystem::path root = tt_metal.empty() ? home : tt_metal;
  return {.name = root / line.at("header").get<std::string>(),
          .sfpi = {.init = line.at("init"), .call = line.at("calculate"), .tt_metal = root}};
}

}  // namespace

Kernel log_kernel(Arch arch) {
  return repeatable("log_poly_fp32", assemble({"log_poly", std::string(log_poly)}, arch));
}

Kernel kernel_of(const OpSource& source, Arch arch) {
  const Op op = resolve_op(source, {.arch = arch}, {{{tile_side, tile_side}, DType::float32}});
  std::vector<Program> programs;
  for (const Node& node : op.graph.nodes) {
    const auto* executable = std::get_if<Executable>(&node.action);
    if (executable == nullptr) continue;
    for (const LaunchStep& step : executable->launch().steps) {
      if (step.program) programs.push_back(*step.program);
    }
  }
  if (programs.size() != 1) {
    fail(ErrorKind::usage, "{} runs {} SFPU programs, and only a single one can be timed", source.name,
         programs.size());
  }
  return repeatable(std::filesystem::path(source.name).filename(), programs.front());
}

std::vector<Kernel> built_in_kernels(Arch arch) {
  std::vector<Kernel> kernels;
  for (const char* name : {"abs", "exp", "gelu", "log", "recip", "rsqrt", "sigmoid", "sign", "sqrt", "tanh"}) {
    kernels.push_back(kernel_of({.name = name}, arch));
  }
  return kernels;
}

std::vector<Kernel> listed_kernels(const std::string& path, const std::vector<std::string>& names,
                                   const std::string& tt_metal, Arch arch) {
  std::vector<Kernel> kernels;
  std::istringstream lines(read_text(path));
  size_t number = 0;
  for (std::string text; std::getline(lines, text);) {
    const std::string where = fmt::format("{}, line {}", path, ++number);
    if (text.find_first_not_of(" \t") == std::string::npos) continue;
    try {
      const Json line = parse_json(text, where);
      const std::string kernel = line.at("kernel");
      if (parse_arch(line.at("arch").get<std::string>()) != arch || line.at("dst_bits") != 32) continue;
      if (names.empty() ? line.value("oracle", "ttsim") != "ttsim" : std::ranges::count(names, kernel) == 0) continue;
      kernels.push_back({kernel, kernel_of(source_of(line, tt_metal), arch).program});
    } catch (const Json::exception& error) {
      fail(ErrorKind::input, "{}: {}", where, error.what());
    }
  }
  for (const std::string& wanted : names) {
    if (std::ranges::count(kernels, wanted, &Kernel::name) != 0) continue;
    fail(ErrorKind::usage, "{} has no kernel '{}' for a 32-bit Dst on {}", path, wanted, name(arch));
  }
  if (kernels.empty()) fail(ErrorKind::input, "{} has no kernel for a 32-bit Dst on {}", path, name(arch));
  return kernels;
}

std::vector<uint32_t> input_words(Inputs kind) {
  constexpr uint32_t count = 64 * tile_size;
  std::vector<uint32_t> words;
  std::unordered_set<uint32_t> drawn;
  std::mt19937 random(1);
  while (words.size() < count) {
    const auto index = static_cast<uint32_t>(words.size());
    const uint32_t word = kind == Inputs::all
                              ? index << 16 | (index % 128 == 0 ? 0 : random() & 0xffff)
                              : bits_of(static_cast<float>(static_cast<double>(random()) * 0x1p-29 - 4));
    if (drawn.insert(word).second) words.push_back(word);
  }
  return words;
}

}  // namespace sfpusim::bench
