#include <random>

#include "base/error.hpp"
#include "tests/sim/unpack/unpack_bench.hpp"

namespace sfpusim::tensix::unpack_test {
namespace {

void fill_l1(UnpackBench& core, std::mt19937& random, size_t size) {
  core.l1 = std::vector<uint8_t>(size);
  constexpr std::array<uint8_t, 4> edges{0, 0x7f, 0x80, 0xff};
  for (uint8_t& byte : core.l1) byte = random() % 3 == 0 ? edges[random() % 4] : random();
}

template <class T>
bool same_bytes(const T& a, const T& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

TEST_CASE("Unpacking by rows agrees with unpacking by datums") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  std::mt19937 random(3);
  UnpackBench rows(arch);
  UnpackBench datums(arch);
  fill_l1(rows, random, 0x6000);
  datums.l1 = rows.l1;
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  int by_rows = 0;
  for (int trial = 0; trial < 3000; ++trial) {
    const uint32_t format = below(3) == 0 ? 0 : below(16);
    rows.set_both(cfg::in_format, format);
    rows.set_both(cfg::out_format, format == 0 ? std::array{0, 4, 5}[below(3)] : format);
    for (const config::Field& flag : {cfg::haloize, cfg::tilize, cfg::fp8_is_e4m3, cfg::forces_exponent,
                                      cfg::context_to_dst.of(0), cfg::no_exponent_section}) {
      rows.set_both(flag, below(3) == 0 ? 1 : 0);
    }
    rows.set_both(cfg::tilize_stride, rows.context().read(cfg::tilize) * below(12));
    rows.set(cfg::unsigned_int8, below(4));
    rows.set(cfg::forced_exponent, below(256));
    rows.set(cfg::context_out_address.of(0), 64 + 16 * below(2) * below(1100));
    const int which = static_cast<int>(below(2));
    const uint32_t first = below(2) * below(40);
    rows.select(first, first + 16 * (1 + below(70)) - 1);
    rows.adc(which, 0).set(AdcChannel::z, below(4));
    rows.adc(which, 1).set(AdcChannel::y, below(2) * below(8));
    for (UnpackBench* core : {&rows, &datums}) {
      core->registers.dst.remapped = trial % 2 == 0;
      core->registers.dst.swizzled = trial % 3 == 0;
      core->registers.dst.valid = {};
    }
    const UnpackTransfer transfer =
        resolve_unpack({unpacr | which * to_b | (below(20) == 0 ? all_zero : 0)}, rows.context());
    if (!unpack_by_rows(transfer, rows.context())) continue;
    ++by_rows;
    unpack_by_datums(transfer, datums.context());
    CAPTURE(trial, transfer.rule, transfer.target);
    REQUIRE(same_bytes(rows.bank(which).rows, datums.bank(which).rows));
    REQUIRE(same_bytes(rows.registers.dst.rows, datums.registers.dst.rows));
    REQUIRE(same_bytes(rows.registers.dst.valid, datums.registers.dst.valid));
  }
  CHECK(by_rows > 1500);
}

TEST_CASE("Random words on random configuration finish, wait, or name an address outside L1") {
  const Arch arch = GENERATE(Arch::wormhole, Arch::blackhole);
  std::mt19937 random(4);
  UnpackBench core(arch);
  fill_l1(core, random, 0x4000);
  const auto sparse = [&](uint32_t draws) {
    uint32_t word = ~0U;
    while (draws-- > 0) word &= random();
    return word;
  };
  std::map<std::string, int> outcomes;
  for (int trial = 0; trial < 4000; ++trial) {
    const uint32_t draws = 1 + trial % 5;
    for (uint32_t word = 0; word < 160; ++word) core.registers.config[0][word] = sparse(draws);
    for (uint32_t context = 0; context < 8 && trial % 8 != 0; ++context) {
      core.set_both(cfg::tile_address.of(context), random() % 0x410);
      core.set_both(cfg::tile_offset.of(context), 0);
      core.set_both(cfg::context_uncompressed.of(context), random() % 4 != 0 ? 1 : 0);
    }
    if (trial % 3 != 0) core.set_both(cfg::fifo_size, 0);
    for (ThreadRegisters& thread : core.registers.threads) {
      for (uint32_t word = 1; word < 44; ++word) thread.config[word] = sparse(2);
      for (uint32_t i = 0; i < 16; ++i) {
        const uint32_t limit = trial % 101 == 0 ? ~0U : std::array{300, 1, 2, 1}[i % 4];
        thread.adc[i / 8][i / 4 % 2].set(i % 4, i % 8 == 0 && trial % 2 == 0 ? 0 : random() % limit);
      }
    }
    for (Src& src : core.registers.src) src.for_unpacker().data_valid = random() % 8 == 0;
    const uint32_t word = (random() % 4 == 0 ? unpacr_nop : 0x4200'0000) | (sparse(1 + trial / 5 % 2) & 0xff'ffff);
    try {
      const Cycles cycles = core.unpackers.execute(word, core.context(random() % thread_count));
      ++outcomes[cycles == blocked ? "blocked" : cycles > 0 ? "done" : "no time"];
    } catch (const Error& error) {
      REQUIRE_THAT(error.what(), mentions("outside L1"));
      ++outcomes["outside"];
    }
  }
  CHECK(outcomes.size() == 3);
  CHECK(outcomes["done"] > 2000);
  CHECK(outcomes["no time"] == 0);
}

}  // namespace
}  // namespace sfpusim::tensix::unpack_test
