#include <numeric>
#include <random>

#include "arch/card_costs.hpp"
#include "tests/support/card_driver.hpp"
#include "tests/support/catch.hpp"

using namespace sfpusim;
using namespace sfpusim::card;
using namespace sfpusim::rv32;

namespace {

CardSettings counting(Arch arch, size_t threads = 1) {
  return {.board = {arch}, .threads = threads, .counts_cycles = true, .keeps_spans = true};
}

/// Two cycles a turn.
Code& spin(Code& code, uint32_t turns) {
  const size_t again = code.li(a2, turns).words.size();
  return code.addi(a2, a2, -1).branch(1, a2, zero, again);
}

CardTiming timing_of(Driver& d, const std::vector<std::pair<uint32_t, Code>>& kernels, bool all_at_once = true) {
  for (const auto& [core, code] : kernels) d.boot(core);
  for (const auto& [core, code] : kernels) {
    d.launch(core, code);
    if (!all_at_once) d.card.advance();
  }
  for (const auto& [core, code] : kernels) REQUIRE(d.finishes(core));
  REQUIRE(d.card.journal.errors.empty());
  return d.card.take_timing().value_or(CardTiming{});
}

bool is_within(uint64_t cycles, double expected, double part) {
  return std::abs(static_cast<double>(cycles) / expected - 1) <= part;
}

}  // namespace

TEST_CASE("cycles are counted only when asked for") {
  Driver d(Arch::wormhole);
  CHECK_FALSE(d.card.take_timing().has_value());
}

TEST_CASE("the cores of a launch overlap, and launches follow each other") {
  Driver d(counting(GENERATE(Arch::wormhole, Arch::blackhole)));
  Code slow;
  Code quick;
  d.boot(d.worker(0, 0));
  d.launch(d.worker(0, 0), spin(quick, 2000));
  REQUIRE(d.finishes(d.worker(0, 0)));
  const CardTiming timing = timing_of(d, {{d.worker(1, 0), spin(slow, 5000)}, {d.worker(2, 0), quick}}, false);
  CHECK(timing.launches == 2);
  CHECK(is_within(timing.cycles, 4000 + 10'000, 0.002));
  CHECK(timing.spans.back().start == timing.spans.front().end);
  CHECK(d.card.take_timing().value_or(timing).cycles == 0);
}

TEST_CASE("reads of one bank of DRAM share its 22.2 bytes a cycle") {
  Driver d(counting(Arch::wormhole));
  Code code;
  for (int i = 0; i < 16; ++i) d.request(code, 0x10, d.dram(), 0, buffer, 8192);
  code.await(read_answers, 16);
  const CardTiming timing = timing_of(d, {{d.worker(0, 0), code}, {d.worker(5, 5), code}});
  CHECK(is_within(timing.cycles, 2 * 16 * 8192 / 22.2, 0.05));
  CHECK(timing.bound() == Stage::reading);
}

TEST_CASE("a bank of DRAM loses time where reads and writes alternate") {
  const auto cycles = [](int run) {
    Driver d(counting(Arch::blackhole));
    Code code;
    for (int i = 0; i < 32; ++i) d.request(code, i / run % 2 == 0 ? 0x10 : 0x12, d.dram(), 0, buffer, 8192);
    code.await(read_answers, 16).await(write_acks, 16);
    return timing_of(d, {{d.worker(0, 0), code}}).cycles;
  };
  CHECK(cycles(1) - cycles(16) == 30UL * blackhole_card_costs.dram_turnaround);
}

TEST_CASE("writes share a link only where their ways meet, and block each other only if they part again") {
  const auto cycles = [](uint32_t column, uint32_t row) {
    Driver d(counting(Arch::wormhole));
    const auto writes_to = [&](uint32_t node) {
      Code code;
      for (int i = 0; i < 32; ++i) d.request(code, 0x12, node, buffer, buffer, 8192);
      return code.await(write_acks, 32);
    };
    const CardTiming timing = timing_of(
        d, {{d.worker(0, 0), writes_to(d.worker(2, 0))}, {d.worker(1, row), writes_to(d.worker(column, row))}});
    CHECK(timing.bound() == Stage::writing);
    return timing.cycles;
  };
  CHECK(is_within(cycles(3, 1), 8192, 0.05));  // 32 bytes a cycle.
  CHECK(is_within(cycles(2, 0), 2 * 8192, 0.05));
  CHECK(is_within(cycles(3, 0), 2 * 8192 * (1 + wormhole_card_costs.blocking / 100.0), 0.05));
}

TEST_CASE("a multicast reserves its path, unless the one before was linked to it") {
  // Cycles for 64 of 2 KiB to the sender's column, from tt-metal's noc_latencies.yaml.
  const auto [arch, measured] = GENERATE(std::pair{Arch::wormhole, 13'092}, std::pair{Arch::blackhole, 11'940});
  const auto cycles = [chip = arch](uint32_t flags) {
    Driver d(counting(chip));
    Code code;
    for (int i = 0; i < 64; ++i)
      d.request(code, 0x32 | flags, d.worker(0, 0) << 12 | d.worker(0, 7), buffer, buffer, 2048);
    return timing_of(d, {{d.worker(0, 0), code.await(write_acks, 64 * 7)}}).cycles;
  };
  CHECK(is_within(cycles(0x100), measured, 0.1));
  CHECK(is_within(cycles(0x140), static_cast<double>(cycles(0)), 0.1));
}

TEST_CASE("a wait on a semaphore lasts until it is sent, whichever core the host ran first") {
  const auto cycles = [](bool sender_first, bool all_at_once, size_t threads) {
    Driver d(counting(Arch::wormhole, threads));
    Code sender;
    Code receiver;
    d.request(spin(sender, 5000), 0x11, d.worker(1, 0), buffer, buffer, 1 << 12 | 31 << 2, 1);
    std::vector<std::pair<uint32_t, Code>> kernels{{d.worker(1, 0), spin(receiver.await(buffer, 1), 3000)},
                                                   {d.worker(0, 0), sender}};
    if (sender_first) std::swap(kernels[0], kernels[1]);
    for (uint32_t x = 2; x < 6; ++x) kernels.emplace_back(d.worker(x, 0), Code());
    return timing_of(d, kernels, all_at_once).cycles;
  };
  const uint64_t first = cycles(true, false, 1);
  CHECK(is_within(first, 10'000 + 6000, 0.01));
  CHECK(cycles(false, false, 1) == first);
  CHECK(cycles(false, true, 2) == first);
}

TEST_CASE("the stages of a circular buffer overlap, although the producer ran to its end first") {
  Driver d(counting(Arch::wormhole));
  constexpr uint32_t tiles = 8;
  constexpr uint32_t pushed = address::stream_register(0, 4);
  constexpr uint32_t trisc0_start = 0x6000;
  constexpr uint32_t trisc0_kernel = 0x7000;
  Code producer;
  Code consumer;
  for (uint32_t tile = 1; tile <= tiles; ++tile) {
    spin(producer, 100).store(pushed, tile);
    const size_t again = consumer.li(a1, tile).words.size();
    spin(consumer.load(a0, pushed).branch(6, a0, a1, again), 500);
  }
  d.write(d.worker(0, 0), trisc0_start, Code().call(trisc0_kernel).halt().words);
  d.write(d.worker(0, 0), trisc0_kernel, consumer.ret().words);
  const CardTiming timing = timing_of(d, {{d.worker(0, 0), producer.store(address::soft_reset, 0x4'6000)}});
  CHECK(is_within(timing.cycles, 200 + tiles * 1000, 0.04));  // One after the other would be 17% more.
  CHECK(timing.bound() == Stage::unpack);
}

TEST_CASE("random steps always get a time, which the stages add up to") {
  const Grid grid({Arch::wormhole});
  std::mt19937 random(3);
  for (int round = 0; round < 50; ++round) {
    std::vector<CoreSteps> cores(3, {.signals = 6});
    uint64_t longest = 0;
    uint64_t all = 0;
    for (CoreSteps& core : cores) {
      for (std::vector<TrackStep>& track : core.tracks) {
        uint64_t work = 0;
        for (int i = 0; i < 6; ++i) {
          track.push_back({static_cast<uint32_t>(random() % 100), static_cast<uint32_t>(1 + random() % 6),
                           static_cast<uint16_t>(random() % 3), static_cast<TrackStep::Kind>(random() % 3),
                           static_cast<Stage>(random() % stage_count)});
          work += track.back().cycles;
        }
        longest = std::max(longest, work);
        all += work + 6UL * wormhole_card_costs.signal;
      }
    }
    CardTiming timing;
    add_launch(timing, Arch::wormhole, grid, cores, false);
    CHECK((longest <= timing.cycles && timing.cycles <= all));
    CHECK(std::reduce(timing.by_stage.begin(), timing.by_stage.end()) == timing.cycles);
  }
}
