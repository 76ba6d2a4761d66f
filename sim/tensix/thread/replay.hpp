// REPLAY: the buffer of 32 words that a thread records and plays again.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "arch/isa.hpp"
#include "sim/program.hpp"

namespace sfpusim::tensix {

/// A word on its way to the backend.
struct Fetched {
  uint32_t word = 0;
  int8_t argument = -1;
  uint32_t file = 0;
  uint32_t line = 0;
  bool replayed = false;
  bool recorded_only = false;

  bool operator==(const Fetched&) const = default;
};

class ReplayExpander {
 public:
  /// What comes out, one word a cycle, when this instruction goes in. An entry never recorded is word 0.
  std::vector<Fetched> push(const Step& step, Arch arch);

  bool operator==(const ReplayExpander&) const = default;

 private:
  std::array<Fetched, 32> buffer_{};
  uint32_t next_ = 0;
  uint32_t left_to_record_ = 0;
  bool also_run_ = false;
};

}  // namespace sfpusim::tensix
