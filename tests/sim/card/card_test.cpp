#include "sim/card/card.hpp"

#include <random>

#include "arch/address_map.hpp"
#include "tests/support/card_driver.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rv32.hpp"

using namespace sfpusim;
using namespace sfpusim::card;
using namespace sfpusim::rv32;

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
    for (uint8_t& byte : std::span(bytes).first(std::min<size_t>(bytes.size(), 64))) {
      const auto kept = random();
      byte = random() & kept;
    }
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

TEST_CASE("writes that go on with a run do what any write does") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  Driver plain(arch);
  Driver quick(arch);
  quick.writes_on = true;
  const std::array nodes{plain.worker(0, 0), plain.worker(1, 0), plain.dram()};
  const std::array<uint32_t, 3> places{buffer, (1 << 20) - 64, 1 << 20};
  for (Driver* d : {&plain, &quick}) {
    std::mt19937 random(3);
    for (const uint32_t node : std::span(nodes).first(2)) d->boot(node);
    for (uint32_t i = 0, node = nodes[0]; i < 2000; ++i) {
      if (random() % 8 == 0) node = nodes[random() % 3];
      const uint32_t place = places[random() % 3];
      const uint32_t address = place + 4 * (random() % 16);
      d->write(node, address, std::vector<uint32_t>(1 + random() % 3, i));
      if (random() % 16 != 0 || node == d->dram()) continue;
      d->launch(node, Code().store(buffer + 0x100 + 4 * i, i));
      REQUIRE(d->finishes(node));
      CHECK(d->read(node, buffer + 0x100 + 4 * i) == i);
    }
  }
  CHECK(quick.written_on > 1000);
  CHECK(quick.card.journal.errors == plain.card.journal.errors);
  for (const uint32_t node : nodes) {
    for (const uint32_t place : places) {
      for (uint32_t at = place; at < place + 72; at += 4) CHECK(quick.read(node, at) == plain.read(node, at));
    }
  }
}
