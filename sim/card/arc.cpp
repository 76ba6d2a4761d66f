#include "sim/card/arc.hpp"

#include <cmath>
#include <utility>
#include <vector>

namespace sfpusim::card {
namespace {

// Where the tables are put in ARC's memory.
constexpr uint32_t old_telemetry = 0;
constexpr uint32_t telemetry_tags = 0x400;
constexpr uint32_t telemetry_values = 0x600;
constexpr uint32_t queue_header = 0x800;
constexpr uint32_t queue = 0x1000;

// Wormhole's messages.
constexpr uint32_t message_argument = Arc::registers + 0x3'006c;
constexpr uint32_t message_code = Arc::registers + 0x3'0074;
constexpr uint32_t message_control = Arc::registers + 0x3'0100;
constexpr uint32_t message_pending = 1 << 16;
constexpr uint32_t get_old_telemetry = 0x2c;
constexpr uint32_t get_harvesting = 0x57;

constexpr uint32_t firmware_version(Arch arch) { return arch == Arch::blackhole ? 0x1205'0000 : 0x1204'0000; }

/// The bits alternate between the two edges of the chip. Wormhole's last rows are the even ones, and Blackhole's last
/// columns the odd ones.
uint32_t harvesting_mask(const Board& board) {
  return (0x5555 & ((1U << 2 * board.harvested) - 1)) << (board.arch == Arch::blackhole ? 1 : 0);
}

std::vector<std::pair<uint32_t, uint32_t>> telemetry(const Board& board) {
  const bool blackhole = board.arch == Arch::blackhole;
  std::vector<std::pair<uint32_t, uint32_t>> entries{
      {1, blackhole ? 0x400 : 0x180},  // The board: a p150 or an n150.
      {2, 1},                          // Its serial number.
      {3, 1},                          // The chip's.
      {4, blackhole ? 0 : harvesting_mask(board)},
      {11, 40 << 16},  // Temperatures.
      {13, 40 << 16},
      {14, static_cast<uint32_t>(std::lround(chip(board.arch).clock_ghz * 1000))},
      {21, blackhole ? 0xfff : 0xffff},  // Live Ethernet cores.
      {22, blackhole ? 0x5555 : 0x555},  // Trained DRAM channels.
      {28, firmware_version(board.arch)},
      {32, 1},  // A heartbeat.
      {52, 0},  // The chip's place on its board.
  };
  if (blackhole) {
    // Working columns, working Ethernet cores, which PCIe block is in use, and a longer number for the chip.
    entries.insert(entries.end(), {{34, 0x3fff & ~harvesting_mask(board)}, {35, 0xfff}, {38, 1}, {61, 0}, {62, 1}});
  }
  return entries;
}

}  // namespace

Arc::Arc(const Board& board) : board_(board) {
  uint32_t count = 0;
  for (const auto& [tag, value] : telemetry(board)) {
    words_[memory + telemetry_tags + 8 + 4 * count] = tag | count << 16;
    words_[memory + telemetry_values + 4 * count++] = value;
  }
  words_[memory + telemetry_tags] = 1;
  words_[memory + telemetry_tags + 4] = count;
  if (board.arch == Arch::blackhole) {
    words_[registers + 0x3'0408] = 5;  // It has booted.
    words_[registers + 0x3'042c] = memory + queue_header;
    words_[registers + 0x3'0430] = memory + telemetry_values;
    words_[registers + 0x3'0434] = memory + telemetry_tags;
    words_[memory + queue_header] = memory + queue;
    words_[memory + queue_header + 4] = 8 | 4 << 8;
    return;
  }
  words_[registers + 0x3'0060] = 0xc0de'0001;  // It has booted.
  words_[registers + 0x3'01d0] = memory + telemetry_tags;
  words_[registers + 0x3'01d4] = memory + telemetry_values;
  words_[registers + 0x5'0100] = 1 << 14;  // Coordinates are translated.
  words_[memory + old_telemetry + 4 * 49] = firmware_version(board.arch);
}

uint32_t Arc::load(uint32_t address) const {
  const auto found = words_.find(address);
  return found == words_.end() ? 0 : found->second;
}

void Arc::store(uint32_t address, uint32_t value) {
  words_[address] = value;
  if (board_.arch == Arch::wormhole && address == message_control && (value & message_pending) != 0) answer_message();
}

void Arc::answer_message() {
  const uint32_t code = words_[message_code] &= 0xff;
  words_[message_argument] = code == get_harvesting      ? harvesting_mask(board_)
                             : code == get_old_telemetry ? old_telemetry
                                                         : 0;
  words_[message_control] &= ~message_pending;
}

}  // namespace sfpusim::card
