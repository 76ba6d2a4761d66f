// The part of a hart that translated blocks call.
#include "sim/riscv/hart.hpp"

namespace sfpusim::riscv {

Access Hart::keep_failure() noexcept {
  failure_ = std::current_exception();
  return Access::blocked;
}

Hart::BlockAccess* Hart::access_for_block(Kind kind) {
  constexpr auto through = []<Access (Hart::*access)(uint32_t, uint32_t)>() -> BlockAccess* {
    return [](Hart* hart, uint32_t address, uint32_t rd_or_value) {
      return hart->guarded([&] { return (hart->*access)(address, rd_or_value); });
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

Access Hart::push_for_block(Hart* hart, uint32_t length) {
  return hart->guarded([&] {
    for (;;) {
      const auto* words = reinterpret_cast<const uint32_t*>(hart->code_.at(hart->pc));
      const uint32_t pushed = hart->device_->push({words, std::min(length, longest_push)});
      if (pushed == length) return Access::active;
      if (pushed == 0) return Access::blocked;
      length -= pushed;
      hart->pc += 4 * pushed;
      hart->instructions += pushed;
    }
  });
}

uint32_t Hart::jump_for_block(Hart* hart, uint32_t target, uint32_t word) {
  hart->note_jump(word, target);
  return target;
}

}  // namespace sfpusim::riscv
