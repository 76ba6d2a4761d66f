#include "sim/riscv/translator.hpp"

#include <memory>
#include <random>
#include <tuple>

#include "base/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/rv32.hpp"

namespace sfpusim::riscv {
namespace {

constexpr uint32_t code_words = 400;
constexpr uint32_t data_start = 0x2000;
constexpr uint32_t local_start = 0xffb0'0000;
constexpr uint32_t device_start = 0xffe0'0000;

/// Notes all that a device can see, and answers by a seeded draw.
struct Witness : Device {
  std::vector<uint32_t> memory = std::vector<uint32_t>(4096);
  std::vector<uint32_t> local = std::vector<uint32_t>(256);
  Ram code{reinterpret_cast<uint8_t*>(memory.data()), 0, 4 * code_words};
  Hart hart{Arch::blackhole,
            {code.bytes + data_start, data_start, 0x800},
            {reinterpret_cast<uint8_t*>(local.data()), local_start, 0x400}};
  std::mt19937 random{1};
  std::vector<uint64_t> seen;

  Access answer(uint32_t address, uint32_t what) {
    seen.insert(seen.end(), {address, what, hart.pc, hart.cycles(), hart.instructions, hart.kernel_cycles()});
    if (random() % 64 == 0) fail(ErrorKind::input, "nothing is there");
    return std::array{Access::passive, Access::passive, Access::active, Access::blocked}[random() % 4];
  }
  Access load(uint32_t address, uint32_t size, uint32_t& value) override {
    return value = address * 0x81, answer(address, size);
  }
  Access store(uint32_t address, uint32_t size, uint32_t value) override { return answer(address, value + size); }
  /// It is offered at any address, and takes every other word of the device's.
  template <bool stores>
  static Access take_odd_words(Device& device, uint32_t address, uint32_t& value) noexcept {
    auto& self = static_cast<Witness&>(device);
    if (address < device_start || address / 4 % 2 == 0) return Access::declined;
    return self.hart.guarded([&] {
      uint32_t loaded = 0;
      const Access access = stores ? self.store(address, 4, value) : self.load(address, 4, loaded);
      if (!stores && access != Access::blocked) value = loaded;
      return access;
    });
  }
  [[nodiscard]] Shortcut* shortcut(uint32_t address, bool stores) const override {
    return address % 3 == 0 ? nullptr : stores ? take_odd_words<true> : take_odd_words<false>;
  }
  uint32_t push(std::span<const uint32_t> words) override {
    return answer(words.size(), words[0]) == Access::blocked ? 0 : std::min<uint32_t>(words.size(), 1 + random() % 40);
  }
  Ram code_at(uint32_t address) override { return code.holds(address) && address % 4 == 0 ? code : Ram{}; }

  /// 3 for an error.
  int run(DecodeCache& cache, Translator* translator) {
    try {
      return static_cast<int>(hart.run(*this, cache, 300, translator));
    } catch (const Error&) {
      return 3;
    }
  }

  [[nodiscard]] auto state() const {
    return std::tuple(std::vector(hart.x.begin(), hart.x.end() - 1), hart.pc, hart.cycles(), hart.instructions,
                      hart.kernel_cycles(), hart.call().entry, hart.call().returns_to, seen, memory, local);
  }
};

/// x1 to x4 are results, x5 to x7 point into the two RAMs and at a device in some order, and x8 into the code.
void add_instruction(rv32::Code& code, std::mt19937& random) {
  const auto pick = [&](std::initializer_list<uint32_t> choices) { return choices.begin()[random() % choices.size()]; };
  const auto any = [&](uint32_t count) { return static_cast<rv32::Register>(random() % count); };
  const uint32_t operands = any(8) << 20 | any(8) << 15 | any(8) << 12 | any(5) << 7;
  const uint32_t place = random() % 64 << 25 | pick({5, 6, 7}) << 15;
  const uint32_t funct7 = pick({0, 0, 1, 4, 5, 0x10, 0x20, 0x30}) << 25;
  switch (random() % 13) {
    case 0: code.word((random() & 0xffff'f000) | any(5) << 7 | pick({0x17, 0x37})); break;
    case 1: code.word(random() << 20 | (operands & 0xf'ffff) | 0x13); break;
    case 2: code.word(funct7 | operands | 0x13); break;
    case 3:
    case 4:
    case 5: code.word(funct7 | operands | 0x33); break;
    case 6: code.word(place | any(32) << 20 | pick({0, 1, 2, 4, 5}) << 12 | any(5) << 7 | 0x03); break;
    case 7: code.word(place | any(8) << 20 | any(3) << 12 | any(32) << 7 | 0x23); break;
    case 8:
      for (uint32_t left = pick({1, 1, 2, 3, random() % 16 == 0 ? pick({40, 40, 280}) : 1}); left > 0; --left)
        code.tensix(0x7100'0000 + any(200));
      break;
    case 11:
      code.addi(rv32::Register{4}, rv32::Register{4}, -1)
          .branch(1, rv32::Register{4}, rv32::zero, code.words.size() - 1);
      break;
    case 9: code.branch(pick({0, 1, 4, 5, 6, 7}), any(5), any(5), code.words.size() + random() % 12 - 4); break;
    case 10: code.word(pick({0x0f, 0x6f, 0x0080'006f, 0x0080'00ef, 0xff5f'f06f, 0x0000'8067})); break;
    default: code.immediate(0x67, 0, any(2), rv32::Register{8}, static_cast<int32_t>(random() % 40 * pick({2, 8, 8})));
  }
  if (decode(code.words.back()).kind == Kind::illegal && random() % 16 != 0) code.words.pop_back();
}

}  // namespace

TEST_CASE("translated code does what the interpreter does, to the cycle") {
  // Small enough to fill up, and each program is at the addresses of the last.
  const std::unique_ptr<Translator> translator = Translator::create(320 << 10, 1);
  const auto cache = std::make_unique<DecodeCache>();
  std::mt19937 random(3);
  std::array<int, 4> endings{};
  for (int trial = 0; trial < 200; ++trial) {
    rv32::Code code;
    while (code.words.size() < code_words) add_instruction(code, random);
    Witness interpreted;
    Witness translated;
    for (int stretch = 0; stretch < 12; ++stretch) {
      const uint32_t start = 4 * (random() % code_words);
      Gprs x{0, 0x8000'0000, ~0U, 0, 0, data_start, local_start, device_start, 16};
      x[3] = random(), x[4] = random() % 40;
      std::rotate(&x[5], &x[5 + random() % 3], &x[8]);  // A block has to work where it was not expected to go.
      for (Witness* each : {&interpreted, &translated}) {
        std::ranges::copy(code.words, each->memory.begin());
        if (stretch % 3 == 0) each->hart.restart(start), each->hart.x = x;
      }
      const int ending = interpreted.run(*cache, nullptr);
      CAPTURE(trial, stretch);
      REQUIRE(translated.run(*cache, translator.get()) == ending);
      REQUIRE((translated.state() == interpreted.state()));
      ++endings[ending];
    }
  }
  CHECK(std::ranges::min(endings) > 10);
}

TEST_CASE("a poll with a delay inside it is parked") {
  using namespace rv32;
  const Code code =
      Code().addi(a2, zero, 100).addi(a2, a2, -1).branch(1, a2, zero, 1).load(a0, data_start).branch(0, a0, zero, 0);
  const std::unique_ptr<Translator> translator = Translator::create();
  Witness rig;
  std::ranges::copy(code.words, rig.memory.begin());
  REQUIRE(rig.hart.run(rig, *std::make_unique<DecodeCache>(), 8192, translator.get()) == Hart::Stop::parked);
  CHECK_FALSE(rig.hart.is_woken(rig));
  rig.memory[data_start / 4] = 1;
  CHECK(rig.hart.is_woken(rig));
}

}  // namespace sfpusim::riscv
