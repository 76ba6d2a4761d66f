// The part of a hart that translated blocks call.
#include "sim/riscv/hart.hpp"

namespace sfpusim::riscv {

template <class Work>
Access Hart::for_block(uint32_t at, uint64_t before, Work work) {
  pc = at;
  instructions = before;
  try {
    return work();
  } catch (...) {
    failure_ = std::current_exception();
    return Access::blocked;
  }
}

Hart::BlockAccess* Hart::access_for_block(Kind kind) {
  constexpr auto through = []<Access (Hart::*access)(uint32_t, uint32_t)>() -> BlockAccess* {
    return [](Hart* hart, uint32_t address, uint32_t at, uint64_t before, uint32_t rd_or_value) {
      return hart->for_block(at, before, [&] { return (hart->*access)(address, rd_or_value); });
    };
  };
  switch (kind) {
    case Kind::lb: return through.operator()<&Hart::load<int8_t>>();
    case Kind::lh: return through.operator()<&Hart::load<int16_t>>();
    case Kind::lw: return through.operator()<&Hart::load<uint32_t>>();
    case Kind::lbu: return through.operator()<&Hart::load<uint8_t>>();
    case Kind::lhu: return through.operator()<&Hart::load<uint16_t>>();
    case Kind::sb: return through.operator()<&Hart::store<uint8_t>>();
    case Kind::sh: return through.operator()<&Hart::store<uint16_t>>();
    default: return through.operator()<&Hart::store<uint32_t>>();
  }
}

Access Hart::push_for_block(Hart* hart, uint32_t length, uint32_t at, uint64_t before) {
  const auto* words = reinterpret_cast<const uint32_t*>(hart->code_.at(at));
  for (uint32_t done = 0, pushed = 0; done < length; done += pushed) {
    const Access access = hart->for_block(at + 4 * done, before + done, [&] {
      pushed = hart->device_->push({words + done, std::min(length - done, longest_push)});
      return pushed == 0 ? Access::blocked : Access::active;
    });
    if (access == Access::blocked) return access;
  }
  return Access::active;
}

uint32_t Hart::jump_for_block(Hart* hart, uint32_t target, uint32_t at, uint64_t before, uint32_t word) {
  hart->for_block(at, before, [&] { return hart->note_jump(word, target), Access::passive; });
  return target;
}

}  // namespace sfpusim::riscv
