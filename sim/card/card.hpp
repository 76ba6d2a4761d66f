// A Wormhole or Blackhole card, as a host sees it over PCIe.
#pragma once

#include <cstring>
#include <filesystem>
#include <optional>
#include <span>
#include <vector>

#include "sim/card/crew.hpp"
#include "sim/card/replay.hpp"
#include "sim/card/schedule.hpp"
#include "sim/card/watchdog.hpp"
#include "sim/riscv/translator.hpp"

namespace sfpusim::card {

struct CardSettings {
  Board board;
  bool ignore_hazards = false;  ///< Every SFPU result is ready at once.
  size_t threads = 1;  ///< Of the host. Nothing that the card reports depends on it, unless kernels race for DRAM.
  std::filesystem::path kernel_cache;  ///< Where the kernels' ELF files are, for source lines.
  bool counts_cycles = false;          ///< Of the launches that the host starts itself, as under slow dispatch.
  bool keeps_spans = false;            ///< With the cycles, for a timeline.
};

/// No call throws for anything that the host or a kernel does: that goes in the journal.
class Card {
 public:
  explicit Card(const CardSettings& settings);

  Journal journal;

  void set_host_memory(HostMemory host) { noc_.pcie.host = host; }

  /// What cannot be read is all ones, as on a PCIe bus.
  void read(uint64_t address, std::span<uint8_t> to);
  void write(uint64_t address, std::span<const uint8_t> from);

  /// The driver loads a core in dozens of small writes, and sets the same window up before each. This does a write that
  /// goes on with such a run, at far less cost. For any other it does nothing, and returns false.
  bool write_on(uint64_t address, std::span<const uint8_t> from) noexcept {
    const uint64_t at = address - loading_.address;
    if (at >= loading_.l1.size() || from.size() > loading_.l1.size() - at)
      return noc_.pcie.changes_no_window(address, from);
    from.size() == 4 ? std::memcpy(&loading_.l1[at], from.data(), 4)
                     : std::memcpy(&loading_.l1[at], from.data(), from.size());
    return true;
  }

  /// Runs until no core can move, or for long enough that the host should have a look. An idle card costs nothing.
  void advance();

  /// Of the launches that have ended since the last call. Nothing unless cycles are counted.
  std::optional<CardTiming> take_timing();
  [[nodiscard]] const Grid& grid() const { return noc_.grid; }

  /// Starts a new one, or ends it.
  void set_replay(bool on) { on ? void(replay_.emplace(noc_, journal.sources())) : replay_.reset(); }
  std::optional<Replay>& replay() { return replay_; }

 private:
  struct CodeCaches {
    riscv::DecodeCache decoded;
    std::unique_ptr<riscv::Translator> translator = riscv::Translator::create();
  };

  /// What the host's last call wrote to, if that was the start of a core's L1.
  struct Loading {
    uint64_t address = 0;  ///< On the PCIe bus.
    std::span<uint8_t> l1;
  };

  void begin_turns(std::span<const uint32_t> awake);
  void run_round();
  void end_launch();

  Loading loading_;
  tensix::BlockCache blocks_;
  /// For each of the crew. It is mapped before DRAM, and so is usually near enough to this library for direct calls.
  std::vector<CodeCaches> code_;
  Noc noc_;
  Watchdog watchdog_;
  std::optional<Replay> replay_;
  Crew crew_;
  std::optional<CardTiming> timing_;
  std::vector<CoreSteps> steps_;  ///< Of each worker, in the last launch.
  bool keeps_spans_;
  bool has_run_ = false;  ///< Since the last launch ended.
};

}  // namespace sfpusim::card
