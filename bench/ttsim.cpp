#include "bench/ttsim.hpp"

#include <dlfcn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "arch/isa.hpp"
#include "base/error.hpp"
#include "sim/launch/schedule.hpp"
#include "sim/tensor/tensor.hpp"

namespace sfpusim::bench {
namespace {

constexpr uint64_t bar0 = 0x1'0000'0000;
constexpr uint64_t window_registers = 0x1fc0'0000;

// In the core's L1, whose first words are the code.
constexpr uint32_t done_flag = 0x1'f000;
constexpr uint32_t input_buffer = 0x2'0000;

// Among the debug registers.
constexpr uint64_t dst_read_enable = 0x60;
constexpr uint64_t dst_read_command = 0x64;
constexpr uint64_t dst_read_data = 0x6c;
constexpr uint64_t soft_reset = 0x1b0;
constexpr uint32_t brisc_running = 0x4'7000;
constexpr uint32_t brisc_held = 0x4'7800;

using Code = std::vector<uint32_t>;

enum Register : uint8_t { t0 = 5, t1 = 6, t2 = 7 };

uint32_t addi(Register to, Register from, int32_t amount) {
  return static_cast<uint32_t>(amount) << 20 | from << 15 | to << 7 | 0x13;
}

uint32_t jump(int32_t words) {
  const auto offset = static_cast<uint32_t>(words * 4);
  return (offset & 0x10'0000) << 11 | (offset & 0x7fe) << 20 | (offset & 0x800) << 9 | (offset & 0xf'f000) | 0x6f;
}

void set(Code& code, Register to, uint32_t value) {
  const uint32_t lui = ((value + 0x800) & 0xffff'f000) | to << 7 | 0x37;
  code.insert(code.end(), {lui, addi(to, to, static_cast<int32_t>(value & 0xfff))});
}

void store(Code& code, uint32_t address, uint32_t value) {
  set(code, t0, address);
  set(code, t1, value);
  code.push_back(t1 << 20 | t0 << 15 | 0x2023);
}

void configure(Code& code, uint32_t index, uint32_t value) { store(code, 0xffef'0000 + 4 * index, value); }

void push(Code& code, uint32_t word) { code.push_back(std::rotl(word, 2)); }

void push(Code& code, std::span<const Step> steps, Arch arch) {
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::seed) {
      configure(code, arch == Arch::wormhole ? 164 : 186, step.word);
    } else {
      push(code, step.word);
    }
  }
}

/// Has the unpacker copy a tile of fp32 from the input buffer to Dst tile 0, and the SFPU copy that to tile 1.
Code unpack_code(Arch arch) {
  constexpr uint32_t fp32_dst = 0x6000'0000;
  constexpr uint32_t setadcxx = 0x5e20'0000;
  constexpr uint32_t unpacr = 0x4200'0081;
  constexpr int int32_format = 4;
  const auto indices = arch == Arch::wormhole ? std::array{52, 60, 61, 64, 72, 74} : std::array{64, 72, 73, 76, 84, 86};
  const std::array<uint32_t, 6> values{0x10, 0, 0x11, input_buffer / 16 - 1, 64, tile_size};

  Code code;
  for (size_t i = 0; i < indices.size(); ++i) configure(code, indices[i], values[i]);
  configure(code, 1, fp32_dst);
  push(code, setadcxx | (tile_size - 1) << 10);
  push(code, unpacr);
  for (int row = 0; row < dst_tile_rows; row += 2) {
    push(code, encode({.opcode = Opcode::sfpload, .mod = int32_format, .imm = row}, arch));
    push(code, encode({.opcode = Opcode::sfpstore, .mod = int32_format, .imm = dst_tile_rows + row}, arch));
  }
  return code;
}

template <class Function>
Function* symbol(void* library, const char* name) {
  void* address = dlsym(library, name);
  if (address == nullptr) fail(ErrorKind::input, "--ttsim: the library has no {}, so it is not libttsim.so", name);
  return reinterpret_cast<Function*>(address);
}

}  // namespace

Ttsim::Ttsim(const std::string& library, Arch arch)
    : arch_(arch), debug_registers_(arch == Arch::wormhole ? 0x11'2000 : 0x31'2000) {
  void* handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) fail(ErrorKind::input, "--ttsim: {}", dlerror());
  write_bytes_ = symbol<void(uint64_t, const void*, uint32_t)>(handle, "libttsim_pci_mem_wr_bytes");
  read_bytes_ = symbol<void(uint64_t, void*, uint32_t)>(handle, "libttsim_pci_mem_rd_bytes");
  clock_ = symbol<void(uint32_t)>(handle, "libttsim_clock");
  symbol<void()>(handle, "libttsim_init")();

  constexpr uint32_t wormhole_device = 0x401e;
  const uint32_t device = symbol<uint32_t(uint32_t, uint32_t)>(handle, "libttsim_pci_config_rd32")(0, 0) >> 16;
  const Arch built_for = device == wormhole_device ? Arch::wormhole : Arch::blackhole;
  if (built_for != arch) fail(ErrorKind::usage, "{0} simulates {1}: give --arch {1}", library, name(built_for));

  // Two windows onto one core: its L1, and its debug registers.
  if (arch == Arch::wormhole) {
    write(window_registers, std::array<uint32_t, 2>{0x41'0000, 0});
    write(window_registers + 8, std::array<uint32_t, 2>{0x41'0ffb, 0});
  } else {
    const std::array<uint32_t, 6> words{0, 0x4'0800, 0, 0x7fd, 0x4'0800, 0};
    for (size_t i = 0; i < words.size(); ++i) write(window_registers + 4 * i, words[i]);
  }
}

void Ttsim::write(uint64_t offset, std::span<const uint32_t> words) {
  write_bytes_(bar0 + offset, words.data(), words.size_bytes());
}

uint32_t Ttsim::read(uint64_t offset) {
  uint32_t word = 0;
  read_bytes_(bar0 + offset, &word, sizeof word);
  return word;
}

void Ttsim::load_code(std::vector<uint32_t> code) {
  store(code, done_flag, 1);
  code.push_back(jump(0));
  if (code.size() * 4 > done_flag) fail(ErrorKind::input, "a stream of {} words is too long for ttsim", code.size());
  write(0, code);
}

bool Ttsim::accepts(const std::string& library, const Program& program) {
  std::fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) fail(ErrorKind::input, "cannot start a process to try ttsim in: {}", std::strerror(errno));
  if (child == 0) {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // Where ttsim gives its reason.
    try {
      Ttsim ttsim(library, program.arch);
      ttsim.start(program, std::vector<uint32_t>(tile_size));
      ttsim.prepare(program, 2);
      ttsim.run();
    } catch (const Error&) {
      _exit(1);
    }
    _exit(0);
  }
  int status = 0;
  return waitpid(child, &status, 0) == child && status == 0;
}

void Ttsim::start(const Program& program, std::span<const uint32_t> tile) {
  write(input_buffer, tile);
  Code code = unpack_code(arch_);
  push(code, program.init, arch_);
  load_code(code);
  run();
}

void Ttsim::prepare(const Program& program, uint32_t repeats) {
  constexpr uint32_t skip_next_if_t2_is_zero = t2 << 15 | 0x463;
  Code code;
  set(code, t2, repeats);
  const auto loop = static_cast<int32_t>(code.size());
  push(code, program.tile, arch_);
  code.insert(code.end(), {addi(t2, t2, -1), skip_next_if_t2_is_zero});
  code.push_back(jump(loop - static_cast<int32_t>(code.size())));
  load_code(code);
}

void Ttsim::run() {
  write(done_flag, 0);
  write(debug_registers_ + soft_reset, brisc_running);
  while (read(done_flag) != 1) clock_(64);
  write(debug_registers_ + soft_reset, brisc_held);
}

// The debug port shows 16-bit rows, two columns at a time, with a float's top half as sign, mantissa, exponent.
std::vector<uint32_t> Ttsim::read_tile(uint32_t tile) {
  const auto half = [&](uint32_t row, uint32_t column) {
    write(debug_registers_ + dst_read_command, 0x2'0000 | column / 2 << 12 | row);
    return read(debug_registers_ + dst_read_data) >> (16 * (column % 2)) & 0xffff;
  };
  write(debug_registers_ + dst_read_enable, 1);
  std::vector<uint32_t> words;
  for (uint32_t row = tile * dst_tile_rows; row < (tile + 1) * dst_tile_rows; ++row) {
    const uint32_t top_row = (row & ~7U) << 1 | (row & 7);
    for (uint32_t column = 0; column < dst_columns; ++column) {
      const uint32_t top = half(top_row, column);
      words.push_back((top & 0x8000) << 16 | (top & 0xff) << 23 | (top & 0x7f00) << 8 | half(top_row + 8, column));
    }
  }
  return words;
}

}  // namespace sfpusim::bench
