// Tenstorrent's simulator as a peer, driven through the public API of a libttsim.so that the user supplies.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "sim/program.hpp"

namespace sfpusim::bench {

/// One Tensix core with a 32-bit Dst. The host cannot reach the instruction FIFO, so a RISC-V core pushes the words.
/// ttsim's state is global and it ends the process on any error, so make only one.
class Ttsim {
 public:
  Ttsim(const std::string& library, Arch arch);

  /// Tries the program in a child process. Call it before making a Ttsim, which maps more memory than `fork` may copy.
  static bool accepts(const std::string& library, const Program& program);

  /// Fills Dst tiles 0 and 1 with `tile`, and runs the program's init.
  void start(const Program& program, std::span<const uint32_t> tile);

  /// Gets ready to run the program's tile `repeats` times, which `run` then does.
  void prepare(const Program& program, uint32_t repeats);
  void run();

  std::vector<uint32_t> read_tile(uint32_t tile);

 private:
  void write(uint64_t offset, std::span<const uint32_t> words);
  void write(uint64_t offset, uint32_t word) { write(offset, {&word, 1}); }
  uint32_t read(uint64_t offset);
  void load_code(std::vector<uint32_t> code);

  Arch arch_;
  uint64_t debug_registers_;
  void (*write_bytes_)(uint64_t, const void*, uint32_t) = nullptr;
  void (*read_bytes_)(uint64_t, void*, uint32_t) = nullptr;
  void (*clock_)(uint32_t) = nullptr;
};

}  // namespace sfpusim::bench
