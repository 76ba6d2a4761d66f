// The benchmark's figures, as text and as JSON.
#pragma once

#include <string>
#include <vector>

#include "bench/engine_rates.hpp"
#include "bench/product.hpp"

namespace sfpusim::bench {

struct Figures {
  Arch arch = Arch::wormhole;
  std::string inputs;
  Rates log;
  Scaling scaling;  ///< Of the log kernel.
  std::vector<Rates> kernels;
  std::vector<CommandTime> commands;
};

/// True if no output differs from ttsim's.
bool outputs_agree(const Figures& figures);

std::string figures_text(const Figures& figures);
std::string figures_json(const Figures& figures);

}  // namespace sfpusim::bench
