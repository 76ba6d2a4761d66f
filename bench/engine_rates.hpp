// Timing one instruction stream on the engine and, turn about, on ttsim.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "bench/kernels.hpp"
#include "bench/ttsim.hpp"

namespace sfpusim::bench {

struct Effort {
  int rounds = 7;
  double seconds = 0.05;  ///< For each side of each round.
};

/// Rates are elements a second, and every figure is the median over the rounds.
struct Rates {
  struct Peer {
    double rate = 0;
    double ratio = 0;        ///< Of the engine's rate to ttsim's in the same round.
    size_t differences = 0;  ///< Among the outputs for all the inputs.
  };

  std::string kernel;
  size_t sfpu_instructions = 0;
  double rate = 0;  ///< By the thread's CPU time.
  std::optional<Peer> ttsim;
};

/// `ttsim` may be null.
Rates measure(const Kernel& kernel, std::span<const uint32_t> inputs, Ttsim* ttsim, const Effort& effort);

/// By the clock on the wall.
struct Scaling {
  int threads = 0;
  double rate = 0;              ///< On all of them.
  double two_threads_gain = 0;  ///< Over one.
};

Scaling measure_scaling(const Kernel& kernel, std::span<const uint32_t> inputs, int threads, const Effort& effort);

double median(std::vector<double> values);

}  // namespace sfpusim::bench
