#include "sim/riscv/hart.hpp"

#include <cstring>
#include <memory>

#include "tests/support/catch.hpp"
#include "tests/support/rv32.hpp"

using namespace sfpusim;
using namespace sfpusim::riscv;
using namespace sfpusim::rv32;

namespace {

constexpr uint32_t flag = 0x800;
constexpr uint32_t port = 0xffe0'0000;

struct Rig : Device {
  std::vector<uint32_t> memory = std::vector<uint32_t>(1024);
  Ram ram{reinterpret_cast<uint8_t*>(memory.data()), 0, 4096};
  Hart hart{Arch::blackhole, ram, {}};
  std::unique_ptr<DecodeCache> cache = std::make_unique<DecodeCache>();
  Access answer = Access::passive;
  uint32_t room = 0;
  std::vector<uint32_t> pushed;

  explicit Rig(const Code& code) { std::ranges::copy(code.words, memory.begin()); }
  Hart::Stop run() { return hart.run(*this, *cache, 10'000); }

  Access load(uint32_t /*address*/, uint32_t /*size*/, uint32_t& value) override { return value = 7, answer; }
  Access store(uint32_t /*address*/, uint32_t /*size*/, uint32_t /*value*/) override { return answer; }
  uint32_t push(std::span<const uint32_t> words) override {
    const auto count = std::min<uint32_t>(words.size(), room);
    for (const uint32_t word : words.first(count)) pushed.push_back(std::rotr(word, 2));
    room -= count;
    return count;
  }
  Ram code_at(uint32_t /*address*/) override { return ram; }
};

}  // namespace

TEST_CASE("a polling loop is parked until what it reads changes") {
  Rig rig(Code().await(flag, 5).store(flag + 4, 9).halt());
  REQUIRE(rig.run() == Hart::Stop::parked);
  rig.memory[flag / 4 + 2] = 1;
  CHECK_FALSE(rig.hart.is_woken(rig));
  rig.memory[flag / 4] = 5;
  CHECK(rig.hart.is_woken(rig));
  CHECK(rig.run() == Hart::Stop::parked);
  CHECK(rig.memory[flag / 4 + 1] == 9);
}

TEST_CASE("a poll with any number of backward jumps in its round is parked, and watches all that it reads") {
  const uint32_t parts = GENERATE(1, 2, 5, 20);
  Code code;
  for (uint32_t i = 0; i < parts; ++i) {
    const size_t delay = code.await(flag + 4 * i, 0).addi(a1, zero, 2).words.size();
    code.addi(a1, a1, -1).branch(1, a1, zero, delay);
  }
  Rig rig(code.branch(0, zero, zero, 0));
  REQUIRE(rig.run() == Hart::Stop::parked);
  for (uint32_t i = 0; i < parts; ++i) {
    CHECK_FALSE(rig.hart.is_woken(rig));
    rig.memory[flag / 4 + i] = 1;
    CHECK(rig.hart.is_woken(rig));
    rig.memory[flag / 4 + i] = 0;
  }
}

TEST_CASE("a poll wakes for the bytes that it reads, and for no others, each time that it is parked") {
  const auto [funct3, size] = GENERATE(table<uint32_t, uint32_t>({{4, 1}, {5, 2}, {2, 4}}));
  const uint32_t offset = GENERATE(0, 1, 2, 3);
  Rig rig(Code().load(a0, flag + offset, funct3).branch(0, zero, zero, 0));
  for (uint32_t byte = 0; byte < 8; ++byte) {
    REQUIRE(rig.run() == Hart::Stop::parked);
    *rig.ram.at(flag + byte) = 0x80;
    CAPTURE(size, offset, byte);
    CHECK(rig.hart.is_woken(rig) == (byte / size == offset / size));
  }
}

TEST_CASE("a loop that was parked once is not parked when it counts") {
  Rig rig(Code().load(a1, flag).word(a1 << 20 | a0 << 15 | a0 << 7 | 0x33).branch(0, zero, zero, 0));  // a0 += a1
  REQUIRE(rig.run() == Hart::Stop::parked);
  rig.memory[flag / 4] = 1;
  CHECK(rig.run() == Hart::Stop::budget);
}

TEST_CASE("only a kernel's loads are diverted") {
  constexpr uint32_t kernel = 0x100;
  Rig rig(Code().load(a0, flag).call(kernel).load(a2, flag).halt());
  std::ranges::copy(Code().load(a1, flag).ret().words, &rig.memory[kernel / 4]);
  rig.memory[flag / 4] = 3;
  rig.hart.divert_loads(flag + 4);
  REQUIRE(rig.run() == Hart::Stop::parked);
  CHECK(std::array{rig.hart.x[a0], rig.hart.x[a1], rig.hart.x[a2]} == std::array{3U, 7U, 3U});
}

TEST_CASE("a loop that counts, or reads something with a side effect, is not parked") {
  CHECK(Rig(Code().addi(a0, a0, 1).branch(0, zero, zero, 0)).run() == Hart::Stop::budget);
  Rig popping(Code().await(port, 5));
  popping.answer = Access::active;
  CHECK(popping.run() == Hart::Stop::budget);
}

TEST_CASE("a blocked access changes nothing, and runs again") {
  Rig rig(Code().li(a0, 3).load(a0, port).halt());
  rig.answer = Access::blocked;
  REQUIRE(rig.run() == Hart::Stop::blocked);
  CHECK(rig.hart.x[a0] == 3);
  CHECK(rig.hart.instructions == 4);
  rig.answer = Access::passive;
  rig.run();
  CHECK(rig.hart.x[a0] == 7);
}

TEST_CASE("inline words are pushed once each and in order, however little room there is") {
  Code code;
  std::vector<uint32_t> words;
  for (uint32_t i = 0; i < 100; ++i) code.tensix(words.emplace_back(0x7100'0000 + i));
  Rig rig(code.halt());
  for (uint32_t room = 0; rig.run() == Hart::Stop::blocked; ++room) rig.room = room;
  CHECK(rig.pushed == words);
}

TEST_CASE("new code at an old address is what runs") {
  Rig rig(Code().addi(a0, zero, 1).halt());
  rig.run();
  rig.memory[0] = Code().addi(a0, zero, 2).words[0];
  rig.hart.restart(0);
  rig.run();
  CHECK(rig.hart.x[a0] == 2);
}

TEST_CASE("bytes are extended as asked, an unaligned word is rounded down, and an atomic add gives the old value") {
  const uint32_t amoadd = a1 << 20 | t0 << 15 | 2 << 12 | sp << 7 | 0x2f;
  Rig rig(Code()
              .store(flag, 0x1234'8081)
              .load(a0, flag + 1, 0)
              .load(a1, flag + 1, 4)
              .load(a2, flag + 3)
              .word(amoadd)
              .halt());
  rig.run();
  CHECK(rig.hart.x[a0] == 0xffff'ff80);
  CHECK(rig.hart.x[a1] == 0x80);
  CHECK(rig.hart.x[a2] == 0x1234'8081);
  CHECK(rig.hart.x[sp] == 0x1234'8081);
  CHECK(rig.memory[flag / 4] == 0x1234'8101);
}
