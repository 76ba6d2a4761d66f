// RISC-V blocks as the host's instructions.
#pragma once

#include <cstdint>
#include <memory>
#include <span>

#include "sim/riscv/hart.hpp"

namespace sfpusim::riscv {

class HostCode {
 public:
  /// Null if this host has none.
  static std::unique_ptr<HostCode> create(size_t capacity);
  virtual ~HostCode() = default;

  [[nodiscard]] virtual bool has_room_for(size_t words) const = 0;
  virtual void clear() = 0;

  /// Only the last word may be a branch or a jump. Gives the block's entry.
  virtual const void* translate(const Hart& hart, uint32_t pc, std::span<const uint32_t> words) = 0;
  /// Makes that the block which jumps to `pc` try.
  virtual void link(uint32_t pc, const void* entry) = 0;

  /// It leaves as `untranslated` where the linked block is of another address or of other words.
  Hart::Exit run(Hart& hart, uint32_t pc) const {
    return enter_ != nullptr ? enter_(&hart, pc) : Hart::Exit{pc, Hart::Exit::untranslated};
  }

 protected:
  Hart::Exit (*enter_)(Hart*, uint32_t) = nullptr;
};

}  // namespace sfpusim::riscv
