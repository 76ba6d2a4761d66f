// A kernel compiled once, whose marked constants can then take any values.
#pragma once

#include "verify/fit/marks.hpp"
#include "verify/sweep/plan.hpp"

namespace sfpusim::fitting {

/// Each constant is compiled as a value that needs two SFPLOADIs and whose lower half no other has. Those words are
/// then found in the captured stream, and patched.
class Probe {
 public:
  /// Marks that reach no instruction as they are written are left out.
  Probe(Case c, const std::string& source, std::vector<Mark> marks);

  [[nodiscard]] const std::vector<Mark>& marks() const { return marks_; }
  /// Whether it is loaded for every tile, and not only in the init.
  [[nodiscard]] bool costs_cycles(size_t mark) const;
  [[nodiscard]] Graph graph(std::span<const float> values) const;

 private:
  struct Load {
    size_t mark = 0;
    bool in_tile = false;
    size_t lower = 0;  ///< The steps that hold the two halves.
    size_t upper = 0;
    bool negated = false;
  };

  void find_loads(const std::vector<Step>& steps, bool in_tile, std::span<const float> tracers);
  [[nodiscard]] const Launch& launch() const;

  std::vector<Mark> marks_;
  Graph graph_;
  std::vector<Load> loads_;
};

}  // namespace sfpusim::fitting
