// The expected lines are by hand. Each word's pc is its line.
#include "sim/tensix/shadow/range.hpp"

#include "sim/tensix/shadow/shadow.hpp"
#include "tests/sim/sfpu/rig.hpp"
#include "tests/support/catch.hpp"

namespace sfpusim::tensix::shadow {
namespace {

/// 2^40 times the cube of the odd columns.
const std::string scaled_cube =
    "SFPLOAD L0, 2, 0, 0\n"
    "SFPMUL L1, L0, L0, L9, 0; SFPNOP\n"
    "SFPMULI L0, bf16(1048576), 0; SFPNOP\n"
    "SFPMUL L0, L0, L1, L9, 0; SFPNOP\n"
    "SFPMULI L0, bf16(1048576), 0; SFPNOP\n"
    "SFPSTORE 2, L0, 0, 0";

}  // namespace

TEST_CASE("the word that takes a value out of range is found for each element") {
  for (const Arch arch : card_archs) {
    for (const bool wide : {false, true}) {
      BlockCache cache(arch, false);
      SfpuRig rig(cache, arch, wide);
      rig.fill(0, 2);
      std::vector<uint32_t> row(dst_columns, bits_of(2));
      row[1] = bits_of(0x1p70F);
      row[3] = bits_of(0x1p40F);
      row[5] = bits_of(0x1p30F);
      row[7] = bits_of(0x1p-50F);
      rig.write(3, row);
      const std::vector<Pushed> words = pushed(scaled_cube, arch);

      CellMemory memory;
      Shadow shadow(memory, 0);
      shadow.before(rig.unit, words, 0, rig.context());
      RangeTrace trace = trace_range(rig.unit, words, wide, rig.context());
      shadow.after(rig.context());
      REQUIRE(shadow.findings.problem.empty());
      CHECK(trace.size() == 32);

      const uint32_t index = wide ? rig.registers.dst.wide(3) : 3;
      const auto excursions = [&](uint32_t column) {
        return shadow.in_dst(rig.registers.dst, index, column, wide).excursions;
      };
      CHECK(trace[{index, 1}].overflow == 2);
      CHECK(trace[{index, 3}].overflow == 4);
      CHECK(trace[{index, 5}].overflow == 5);
      CHECK(trace[{index, 7}].flush == 4);
      CHECK((!trace[{index, 9}].overflow && !trace[{index, 9}].flush && trace[{index, 9}].store == 6));
      CHECK((excursions(5) == 1 << overflow && excursions(7) == 1 << flush && excursions(9) == 0));
    }
  }
}

TEST_CASE("an exponent that does not fit its field is found") {
  for (const uint32_t exponent : {130, 386}) {
    BlockCache cache(Arch::wormhole, false);
    SfpuRig rig(cache, Arch::wormhole, true);
    rig.fill(0, 1.5F);
    const std::string text =
        fmt::format("SFPLOAD L0, 0, 0, 0\nSFPLOADI L1, {}, 2\nSFPSETEXP L1, L0, 0, 0\nSFPSTORE 0, L1, 0, 0", exponent);
    RangeTrace trace = trace_range(rig.unit, pushed(text, Arch::wormhole), true, rig.context());
    CHECK(rig.at(0) == 12);
    CHECK(trace[{0, 0}].wrap.value_or(0) == (exponent > 255 ? 3 : 0));
  }
}

}  // namespace sfpusim::tensix::shadow
