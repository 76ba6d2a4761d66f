#include "sim/tensix/registers/rwc.hpp"

#include "arch/config/thread.hpp"
#include "base/bit_field.hpp"

namespace sfpusim::tensix {

void Rwc::set(uint32_t word) {
  for (int i = 0; i < 2; ++i) {
    if (bit_set(word, i))
      src[i].set(bit_field(word >> 4 * i, 9, 6) + (bit_set(word, 18 + i) ? src[i].carriage_return : 0));
  }
  if (bit_set(word, 21)) {
    dst.set(bit_field(word, 17, 14) + dst.value);
  } else if (bit_set(word, 2)) {
    dst.set(bit_field(word, 17, 14) + (bit_set(word, 20) ? dst.carriage_return : 0));
  }
  if (bit_set(word, 3)) fidelity = 0;
}

void Rwc::increment(uint32_t word) {
  for (int i = 0; i < 2; ++i) src[i].add(bit_field(word >> 4 * i, 9, 6), bit_set(word, 18 + i));
  dst.add(bit_field(word, 17, 14), bit_set(word, 20));
}

void Rwc::modify(uint32_t addr_mod, const ThreadConfig& config, Arch arch, bool steps_fidelity) {
  const bool wormhole = arch != Arch::blackhole;
  const bool upper = wormhole && (bias || (config[config::upper_address_modifiers.wormhole.word] & 1) != 0);
  const uint32_t index = addr_mod % 8 | (upper ? 4 : 0);

  const uint32_t for_src = config[config::src_modifier.on(arch).word + (wormhole ? 2 * index : index)];
  for (int i = 0; i < 2; ++i) {
    const uint32_t byte = for_src >> 8 * i;
    bit_set(byte, 7) ? src[i].set(0) : src[i].add(byte & 63, bit_set(byte, 6));
  }

  const uint32_t for_dst = config[config::dst_modifier.on(arch).word + index];
  if (bit_set(for_dst, 11)) {
    dst.set(0);
  } else if (bit_set(for_dst, 12)) {
    dst.set(dst.value + for_dst);
  } else {
    dst.add(for_dst, bit_set(for_dst, 10));
  }
  if (steps_fidelity) fidelity = bit_set(for_dst, 15) ? 0 : (fidelity + bit_field(for_dst, 14, 13)) % 4;

  const uint32_t for_bias = wormhole ? config[config::bias_modifier.wormhole.word + index] : 0;
  bias = !bit_set(for_bias, 4) && bias != ((for_bias & 3) != 0);
}

}  // namespace sfpusim::tensix
