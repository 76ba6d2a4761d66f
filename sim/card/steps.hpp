// What a core did during a launch: its work, and who waited for whom, but not yet when.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "sim/card/niu.hpp"

namespace sfpusim::card {

enum class Stage : uint8_t { reading, unpack, matrix, sfpu, pack, writing };
inline constexpr size_t stage_count = 6;

constexpr std::string_view name(Stage stage) {
  return std::array{"reading", "unpack", "matrix", "sfpu", "pack", "writing"}[static_cast<size_t>(stage)];
}

/// The five processors in their order, and then the three Tensix threads.
inline constexpr std::array track_names{"brisc",  "trisc0",        "trisc1",      "trisc2",
                                        "ncrisc", "unpack thread", "math thread", "pack thread"};

/// Some work, and then an event. Each core numbers its own signals from 1, and raises each once.
struct TrackStep {
  enum class Kind : uint8_t {
    nothing,
    raise,    ///< The signal `what`.
    await,    ///< The signal `what` of `core`.
    send,     ///< The transfer `what`.
    barrier,  ///< For all that the NIU's counter `what % 64` on NoC `what / 64` has yet to count.
  };

  uint32_t cycles = 0;
  uint32_t what = 0;
  uint16_t core = 0;
  Kind kind = Kind::nothing;
  Stage stage = Stage::reading;
};

struct CoreSteps {
  std::array<std::vector<TrackStep>, track_names.size()> tracks;
  std::vector<NocRequest> transfers;
  uint32_t signals = 0;

  void clear() {
    for (std::vector<TrackStep>& track : tracks) track.clear();
    transfers.clear();
    signals = 0;
  }
};

}  // namespace sfpusim::card
