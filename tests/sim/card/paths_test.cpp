#include "sim/card/paths.hpp"

#include <random>
#include <vector>

#include "tests/support/catch.hpp"

namespace sfpusim::card {

TEST_CASE("a path's cycles by stage are the sums of what was spent along it") {
  using Sums = std::array<uint64_t, stage_count>;
  Paths paths;
  std::vector<std::pair<Moment, Sums>> reached(1);
  std::mt19937 random(5);
  for (int i = 0; i < 2000; ++i) {
    auto [moment, sums] = reached[reached.size() - 1 - random() % std::min<size_t>(reached.size(), 6)];
    const size_t stage = random() % stage_count;
    const uint64_t cycles = std::array<uint64_t, 4>{0, 1, random() % 100, uint64_t{1} << 33}[random() % 4];
    sums[stage] += cycles;
    reached.emplace_back(paths.after(moment, cycles, static_cast<Stage>(stage)), sums);
  }
  for (const auto& [moment, sums] : reached) {
    Sums found{};
    paths.add_by_stage(moment, found);
    REQUIRE(found == sums);
  }
}

}  // namespace sfpusim::card
