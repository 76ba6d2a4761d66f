#include "sim/tensix/registers/debug_reads.hpp"

#include "base/bit_field.hpp"

namespace sfpusim::tensix {

// The threads' registers follow the two banks: 16 bytes apart on Wormhole, and on Blackhole a word apart, after a third
// bank whose writes go to both.
std::optional<uint32_t> read_config_window(const Registers& registers, uint32_t index) {
  const bool blackhole = registers.arch == Arch::blackhole;
  const uint32_t bank_words = config::bank_words(registers.arch);
  const uint32_t banks_end = (blackhole ? 3 : 2) * bank_words;
  if (index < banks_end) return registers.config[index / bank_words % 2][index % bank_words];
  const uint32_t thread_words = config::thread_words(registers.arch);
  const uint32_t own = (index - banks_end) / (blackhole ? 1 : 4);
  if (own >= thread_count * thread_words) return std::nullopt;
  return registers.threads[own / thread_words].config[own % thread_words];
}

std::optional<uint32_t> read_debug_array(const Registers& registers, uint32_t command) {
  constexpr uint32_t dst_array = 2;
  if (bit_field(command, 18, 16) != dst_array) return std::nullopt;
  const uint32_t row = command % dst_rows;
  const uint32_t column = 2 * bit_field(command, 14, 12);
  if (registers.arch == Arch::wormhole && !registers.dst.valid[row]) return 0;
  return registers.dst.held(row, column) | uint32_t{registers.dst.held(row, column + 1)} << 16;
}

}  // namespace sfpusim::tensix
