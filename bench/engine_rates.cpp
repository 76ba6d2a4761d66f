#include "bench/engine_rates.hpp"

#include <algorithm>
#include <ctime>
#include <functional>

#include "sim/launch/core_group.hpp"

namespace sfpusim::bench {
namespace {

constexpr size_t cores = CoreGroup::best_size;

double now(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

double seconds_of(clockid_t clock, const std::function<void()>& work) {
  const double start = now(clock);
  work();
  return now(clock) - start;
}

Schedule schedule_of(const Kernel& kernel) {
  return resolve(
      {.arch = kernel.program->arch, .dst_format = DstFormat::fp32, .passes = {{kernel.program, 0}}, .dst_tiles = 2});
}

/// Gives each tile of the inputs to a fresh core, which runs it `repeats` times. Returns the CPU time of those runs.
double run_engine(const Schedule& schedule, std::span<const uint32_t> inputs, uint32_t repeats,
                  std::span<uint32_t> outputs = {}) {
  CoreGroup group(schedule, cores);
  double seconds = 0;
  for (size_t first = 0; first < inputs.size(); first += cores * tile_size) {
    group.init();
    for (size_t core = 0; core < cores; ++core) {
      for (const size_t row : {0, dst_tile_rows}) {
        group.write(core, row, inputs.subspan(first + core * tile_size, tile_size));
      }
    }
    seconds += seconds_of(CLOCK_THREAD_CPUTIME_ID, [&] {
      for (uint32_t i = 0; i < repeats; ++i) group.run(0, cores);
    });
    for (size_t core = 0; core < cores && !outputs.empty(); ++core) {
      group.read(core, dst_tile_rows, outputs.subspan(first + core * tile_size, tile_size));
    }
  }
  return seconds;
}

/// The same on ttsim.
double run_ttsim(Ttsim& ttsim, const Program& program, std::span<const uint32_t> inputs, uint32_t repeats,
                 std::span<uint32_t> outputs = {}) {
  double seconds = 0;
  for (size_t first = 0; first < inputs.size(); first += tile_size) {
    ttsim.start(program, inputs.subspan(first, tile_size));
    ttsim.prepare(program, repeats);
    seconds += seconds_of(CLOCK_THREAD_CPUTIME_ID, [&] { ttsim.run(); });
    if (!outputs.empty()) std::ranges::copy(ttsim.read_tile(1), &outputs[first]);
  }
  return seconds;
}

// Two runs take in both the first tile's code and a later tile's.
constexpr uint32_t checked_repeats = 2;

uint32_t repeats_for(const Effort& effort, double seconds_of_check) {
  return static_cast<uint32_t>(std::clamp(effort.seconds * checked_repeats / seconds_of_check, 2.0, 1e7));
}

}  // namespace

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

Rates measure(const Kernel& kernel, std::span<const uint32_t> inputs, Ttsim* ttsim, const Effort& effort) {
  const Schedule schedule = schedule_of(kernel);
  Rates rates{kernel.name, schedule.timelines[0].tile.sfpu_instructions};
  std::vector<uint32_t> ours(inputs.size());
  const uint32_t our_repeats = repeats_for(effort, run_engine(schedule, inputs, checked_repeats, ours));

  const bool compared = ttsim != nullptr;
  uint32_t their_repeats = 0;
  size_t differences = 0;
  if (compared) {
    std::vector<uint32_t> theirs(inputs.size());
    their_repeats = repeats_for(effort, run_ttsim(*ttsim, *kernel.program, inputs, checked_repeats, theirs));
    // Starting its RISC-V core costs ttsim about as much as a short kernel's tile, which must not count against it.
    their_repeats = std::max(their_repeats, static_cast<uint32_t>(20'000 / kernel.program->tile.size()));
    for (size_t i = 0; i < inputs.size(); ++i) differences += ours[i] != theirs[i] ? 1 : 0;
  }

  const auto elements = static_cast<double>(inputs.size());
  std::vector<double> our_rates;
  std::vector<double> their_rates;
  std::vector<double> ratios;
  for (int round = 0; round < effort.rounds; ++round) {
    our_rates.push_back(elements * our_repeats / run_engine(schedule, inputs, our_repeats));
    if (!compared) continue;
    their_rates.push_back(elements * their_repeats / run_ttsim(*ttsim, *kernel.program, inputs, their_repeats));
    ratios.push_back(our_rates.back() / their_rates.back());
  }
  rates.rate = median(our_rates);
  if (compared) rates.ttsim = Rates::Peer{median(their_rates), median(ratios), differences};
  return rates;
}

Scaling measure_scaling(const Kernel& kernel, std::span<const uint32_t> inputs, int threads, const Effort& effort) {
  const Schedule schedule = schedule_of(kernel);
  const uint32_t repeats = repeats_for(effort, run_engine(schedule, inputs, checked_repeats));
  const auto rate_on = [&](int count) {
    const size_t pieces = 4 * static_cast<size_t>(count);
    const double seconds = seconds_of(CLOCK_MONOTONIC, [&] {
      parallel_for(pieces, {.count = count}, [&](size_t) { run_engine(schedule, inputs, repeats); });
    });
    return static_cast<double>(pieces * inputs.size()) * repeats / seconds;
  };
  std::vector<double> rates;
  std::vector<double> gains;
  for (int round = 0; round < effort.rounds; ++round) {
    const double one = rate_on(1);
    const double two = rate_on(2);
    gains.push_back(two / one);
    rates.push_back(threads == 2 ? two : rate_on(threads));
  }
  return {threads, median(rates), median(gains)};
}

}  // namespace sfpusim::bench
