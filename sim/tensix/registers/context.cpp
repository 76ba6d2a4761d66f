#include "sim/tensix/registers/context.hpp"

#include "base/bit_field.hpp"
#include "base/error.hpp"

namespace sfpusim::tensix {

void Context::set_data_valid(int which) const {
  Src& src = registers.src[which];
  src.for_unpacker().data_valid = true;
  src.unpacker_bank ^= 1;
  thread.src_row[which] = read(which == src_a ? config::src_a_set_base : config::src_b_set_base) << 4;
}

void Context::flip_src(uint32_t flips) const {
  for (const int which : {src_a, src_b}) {
    if (!bit_set(flips, which)) continue;
    Src& src = registers.src[which];
    if (!bit_set(read(config::keeps_data_valid), which)) src.for_matrix_unit().data_valid = false;
    src.matrix_bank ^= 1;
  }
}

void Context::outside_l1(uint64_t address, uint64_t size) const {
  fail(ErrorKind::input, "the {} bytes at {:#x} are outside L1, which ends at {:#x}", size, address, l1.size());
}

}  // namespace sfpusim::tensix
