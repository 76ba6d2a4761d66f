#include "sim/card/card.hpp"

#include <random>

#include "arch/address_map.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rv32.hpp"

using namespace sfpusim;
using namespace sfpusim::card;
using namespace sfpusim::rv32;

namespace {

constexpr uint32_t go = 0x400;
constexpr uint32_t kernel = 0x1000;
constexpr uint32_t buffer = 0x8000;
constexpr uint32_t write_acks = address::noc + 0x204;
constexpr uint32_t read_answers = address::noc + 0x208;

/// A host that drives the card through window 0, with a firmware that calls the kernel each time that `go` is set.
struct Driver {
  Arch arch;
  Card card;
  uint64_t bar0;

  explicit Driver(Arch chip, size_t threads = 1, int harvested = 0)
      : arch(chip),
        card({.board = {chip, harvested}, .threads = threads}),
        bar0(uint64_t{pci_config(chip, 0, 0x14)} << 32 | (pci_config(chip, 0, 0x10) & ~15U)) {}

  [[nodiscard]] bool blackhole() const { return arch == Arch::blackhole; }
  [[nodiscard]] uint32_t worker(uint32_t x, uint32_t y) const {
    return blackhole() ? (1 + x) | (2 + y) << 6 : (18 + x) | (18 + y) << 6;
  }
  [[nodiscard]] uint32_t dram() const { return blackhole() ? 17 | 12 << 6 : 0; }

  uint64_t aim(uint32_t node, uint32_t address) {
    const int bits = blackhole() ? 21 : 20;
    const std::array<uint64_t, 2> window{address >> bits | uint64_t{node} << (blackhole() ? 43 : 16), 0};
    card.write(bar0 + 0x1fc0'0000, {reinterpret_cast<const uint8_t*>(window.data()), blackhole() ? 12U : 8U});
    return bar0 + address % (1 << bits);
  }
  void write(uint32_t node, uint32_t address, const std::vector<uint32_t>& words) {
    card.write(aim(node, address), {reinterpret_cast<const uint8_t*>(words.data()), 4 * words.size()});
  }
  uint32_t read(uint32_t node, uint32_t address) {
    uint32_t value = 0;
    card.read(aim(node, address), {reinterpret_cast<uint8_t*>(&value), 4});
    card.advance();
    return value;
  }

  void boot(uint32_t node) {
    write(node, 0, Code().await(go, 1).call(kernel).store(go, 0).branch(0, zero, zero, 0).words);
    write(node, address::soft_reset, {0x4'7000});
    card.advance();
  }
  void launch(uint32_t node, Code code) {
    write(node, kernel, code.ret().words);
    write(node, go, {1});
  }
  bool finishes(uint32_t node, int polls = 2000) {
    while (read(node, go) != 0 && polls > 0) --polls;
    return polls > 0;
  }

  /// `far` is the other end's coordinates, or both corners of a multicast.
  Code& request(Code& code, uint32_t control, uint32_t far, uint32_t there, uint32_t here, uint32_t size,
                uint32_t data = 0) const {
    const bool writes = (control & 0b1011) == 0b0010;
    const uint32_t remote = address::noc + (writes ? 0xc : 0);
    code.store(remote, there).store(remote + (blackhole() ? 8 : 4), blackhole() ? far : far << 4);
    code.store(address::noc + (writes ? 0 : 0xc), here)
        .store(address::noc + 0x1c, control)
        .store(address::noc + 0x20, size);
    return code.store(address::noc + (blackhole() ? 0x28 : 0x24), data)
        .store(address::noc + (blackhole() ? 0x40 : 0x28), 1);
  }
};

}  // namespace

TEST_CASE("a kernel reads DRAM and multicasts it, with one acknowledgement a receiver") {
  Driver d(GENERATE(Arch::wormhole, Arch::blackhole));
  d.boot(d.worker(0, 0));
  d.write(d.dram(), 0x4000, {11, 22, 33, 44});
  Code code;
  d.request(code, 0x10, d.dram(), 0x4000, buffer, 16).await(read_answers, 1);
  d.request(code, 0x32, d.worker(0, 0) << 12 | d.worker(2, 1), buffer + 16, buffer, 16).await(write_acks, 5);
  d.launch(d.worker(0, 0), code);
  REQUIRE(d.finishes(d.worker(0, 0)));
  CHECK(d.read(d.worker(2, 1), buffer + 28) == 44);
  CHECK(d.read(d.worker(0, 0), buffer + 28) == 0);
  CHECK(d.read(d.worker(3, 1), buffer + 28) == 0);
  CHECK(d.card.journal.errors.empty());
}

TEST_CASE("atomic increments from many cores all arrive, in one order whatever the host's threads") {
  Driver d(Arch::wormhole, GENERATE(1, 3));
  for (uint32_t i = 0; i < 24; ++i) d.boot(d.worker(i % 8, i / 8));
  for (uint32_t i = 0; i < 24; ++i) {
    Code code;
    d.launch(d.worker(i % 8, i / 8), d.request(code, 0x11, d.worker(7, 7), buffer, buffer, 1 << 12 | 31 << 2, 2));
  }
  REQUIRE(d.finishes(d.worker(0, 0)));
  CHECK(d.read(d.worker(7, 7), buffer) == 48);
  for (uint32_t i = 0; i < 24; ++i) CHECK(d.read(d.worker(i % 8, i / 8), buffer) == 2 * i);
}

TEST_CASE("a kernel that hangs or faults gives one message, and the next one runs") {
  Driver d(GENERATE(Arch::wormhole, Arch::blackhole));
  Code to_nowhere;
  d.request(to_nowhere, 0x10, 30 | 30 << 6, 0, buffer, 16);
  const std::vector<std::pair<Code, std::string>> cases{
      {Code().await(buffer, 1), "waits for L1 address 0x8000 to change from 0 (and on 1 other core)"},
      {Code().await(address::stream_register(3, d.blackhole() ? 10 : 4), 1), "waits for tiles in circular buffer 3"},
      {Code().load(a0, address::mailboxes + 0x2000), "waits for its mailbox with trisc1"},
      {Code().halt(), "an endless loop"},
      {Code().load(a0, 0x1234'5678), "brisc at address 0x1008: there is nothing to read at address 0x12345678"},
      {Code().call(0x4000'0000), "jumps to address 0x40000000"},
      {Code().tensix(0xbf00'0000), "unknown opcode 0xbf"},
      {Code().word(0x0010'0073), "ebreak"},
      {to_nowhere, "30,30 on NoC 0, where there is nothing"},
  };
  const std::array cores{d.worker(2, 1), d.worker(3, 1)};
  for (const uint32_t core : cores) d.boot(core);
  uint32_t count = 0;
  for (const auto& [code, message] : cases) {
    INFO(message);
    for (const uint32_t core : cores) d.launch(core, code);
    REQUIRE((d.finishes(cores[0]) && d.finishes(cores[1])));
    REQUIRE(d.card.journal.errors.size() == 1);
    CHECK_THAT(d.card.journal.errors[0], mentions("core 2,1") && mentions(message));
    d.card.journal.errors.clear();
    d.launch(cores[0], Code().store(buffer + 4, ++count));
    REQUIRE(d.finishes(cores[0]));
    CHECK(d.read(cores[0], buffer + 4) == count);
  }
}

TEST_CASE("a delay on the wall clock ends") {
  Driver d(Arch::wormhole);
  d.boot(d.worker(0, 0));
  Code code;
  const size_t again = code.load(a1, address::wall_clock_low).addi(a1, a1, 2000).words.size();
  d.launch(d.worker(0, 0), code.load(a0, address::wall_clock_low).branch(6, a0, a1, again));
  CHECK(d.finishes(d.worker(0, 0), 3));
  CHECK(d.card.journal.errors.empty());
}

TEST_CASE("a transfer between addresses that are not aligned alike is a diagnostic") {
  Driver d(Arch::wormhole);
  d.boot(d.worker(0, 0));
  Code code;
  d.launch(d.worker(0, 0), d.request(code, 0x10, d.dram(), 0x4010, buffer, 16));
  REQUIRE(d.finishes(d.worker(0, 0)));
  REQUIRE(d.card.journal.diagnostics.size() == 1);
  CHECK_THAT(d.card.journal.diagnostics[0].message, mentions("differ modulo 32"));
}

TEST_CASE("boards have the cores that their harvesting leaves") {
  const auto workers = [](std::string_view board) {
    return std::ranges::count(Grid(parse_board(board)).cores, Node::Kind::worker,
                              [](const CorePlace& core) { return core.node.kind; });
  };
  CHECK(workers("wormhole") == 80);
  CHECK(workers("n150") == 72);
  CHECK(workers("n300") == 64);
  CHECK(workers("blackhole") == 140);
  CHECK(workers("p150") == 120);
}

// Under the sanitizers, these two also show that nothing outside the card's memory is touched.

TEST_CASE("random code leaves the card able to run a kernel on another core") {
  Driver d(GENERATE(Arch::wormhole, Arch::blackhole));
  std::mt19937 random(7);
  constexpr std::array bases{
      address::tdma,       address::debug + 0x1a0, address::noc,  address::noc + 0x1'0000, address::overlay,
      address::mop_config, address::blackhole_dst, address::gprs, address::push,           address::semaphores - 0x20,
      address::mailboxes,  address::config,        buffer};
  for (uint32_t round = 0; round < 120; ++round) {
    const uint32_t core = d.worker(round % 6, round / 6 % 4);
    Code code;
    for (int i = 0; i < 40; ++i) {
      const uint32_t address = bases[random() % bases.size()] + random() % 20 * 4;
      const uint32_t value = random() >> random() % 32;
      const auto choice = random() % 32;
      choice == 0 ? code.word(random()) : choice < 6 ? code.load(a0, address) : code.store(address, value);
    }
    d.write(core, kernel, code.halt().words);
    d.write(core, 0, Code().call(kernel).halt().words);
    // The TRISCs start on the same code.
    for (const uint32_t start : {0x6000, 0xa000, 0xe000}) d.write(core, start, Code().call(kernel).halt().words);
    d.write(core, address::soft_reset, {0x4'7800});
    d.write(core, address::soft_reset, {0x4'0000});
    d.card.advance();
  }
  CHECK_FALSE(d.card.journal.errors.empty());
  d.write(d.worker(6, 8), go, {0});
  d.boot(d.worker(6, 8));
  d.launch(d.worker(6, 8), Code().store(buffer, 77));
  REQUIRE(d.finishes(d.worker(6, 8)));
  CHECK(d.read(d.worker(6, 8), buffer) == 77);
}

TEST_CASE("random accesses by the host are done or refused") {
  Driver d(GENERATE(Arch::wormhole, Arch::blackhole));
  std::mt19937_64 random(11);
  std::vector<uint8_t> bytes;
  for (int i = 0; i < 6000; ++i) {
    bytes.resize(random() >> (51 + random() % 13));
    for (uint8_t& byte : std::span(bytes).first(std::min<size_t>(bytes.size(), 64))) byte = random() & random();
    const std::array<uint64_t, 6> places{random(),
                                         d.bar0 + random() % (1 << 29),
                                         d.bar0 + 0x1fc0'0000 + random() % 0x1010,
                                         (uint64_t{2} << 32) + random() % 0x4010,
                                         d.aim(random() % 2048, random() >> (32 + random() % 20)),
                                         d.bar0 + (1 << 20) - random() % 64};
    const uint64_t place = places[random() % places.size()];
    random() % 2 == 0 ? d.card.read(place, bytes) : d.card.write(place, bytes);
    if (i % 16 == 0) d.card.advance();
  }
  CHECK_FALSE(d.card.journal.errors.empty());
  d.write(d.dram(), 0, {5});
  CHECK(d.read(d.dram(), 0) == 5);
}
