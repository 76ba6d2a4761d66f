// How good a set of constants is, on the device.
#pragma once

#include "verify/fit/probe.hpp"
#include "verify/fit/search.hpp"

namespace sfpusim::fitting {

/// A 16-bit range is tried whole. Of a larger one there is a small sample and a large pool: values that do well on
/// the sample go on to the pool, whose worst inputs then join the sample.
class Trials final : public Objective {
 public:
  Trials(const Probe& probe, const SweepPlan& plan, Threads host);

  std::vector<double> errors(std::span<const float> values) override;
  Score score(std::span<const float> values, double to_beat) override;
  [[nodiscard]] size_t count() const { return count_; }

 private:
  struct Point {
    uint32_t word = 0;
    double golden = 0;
    double per_ulp = 0;
  };

  /// Those whose golden is a normal number.
  [[nodiscard]] std::vector<Point> points_at(const std::vector<double>& inputs) const;
  [[nodiscard]] std::vector<double> errors_at(const Graph& graph, std::span<const Point> points) const;
  Graph next_graph(std::span<const float> values);
  double worst_of_pool(const Graph& graph);

  const Probe& probe_;
  const SweepPlan& plan_;
  Threads host_;
  std::vector<Point> sample_;
  size_t fixed_ = 0;  ///< The sample's points after these are from the pool, and are replaced in turn.
  size_t replaced_ = 0;
  std::vector<Point> pool_;
  size_t count_ = 0;
};

}  // namespace sfpusim::fitting
