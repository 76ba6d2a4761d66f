#include "sim/riscv/translator.hpp"

#include <algorithm>

namespace sfpusim::riscv {
namespace {

constexpr size_t longest_block = 256;

bool is_translated(Kind kind) { return kind != Kind::illegal && kind != Kind::atomic && kind != Kind::csr; }

/// Up to and with the first branch or jump. It never ends inside a run of Tensix words, since how those are handed over
/// has a small effect on the cycles that a card counts.
std::span<const uint32_t> block_in(std::span<const uint32_t> code) {
  size_t may_end = 0;
  for (size_t i = 0; i < code.size(); ++i) {
    const Kind kind = decode(code[i]).kind;
    if (kind != Kind::tensix) may_end = i;
    if (!is_translated(kind) || i == longest_block) return code.first(may_end);
    if (kind >= Kind::beq) return code.first(i + 1);
    if (kind != Kind::tensix) ++may_end;
  }
  return code;
}

}  // namespace

std::unique_ptr<Translator> Translator::create(size_t capacity, uint8_t visits) {
  std::unique_ptr<HostCode> code = HostCode::create(capacity);
  return code ? std::unique_ptr<Translator>(new Translator(std::move(code), visits)) : nullptr;
}

Translator::Translator(std::unique_ptr<HostCode> code, uint8_t visits)
    : code_(std::move(code)), visits_to_translate_(visits) {}

bool Translator::link(const Hart& hart, uint32_t pc) {
  const void* entry = find(hart, pc);
  if (entry != nullptr) code_->link(pc, entry);
  return entry != nullptr;
}

const void* Translator::find(const Hart& hart, uint32_t pc) {
  const std::span code(reinterpret_cast<const uint32_t*>(hart.code_.at(pc)),
                       (hart.code_.size - (pc - hart.code_.base)) / 4);
  const uint64_t key = uint64_t{pc} << 32 | code[0];
  if (const auto found = blocks_.find(key); found != blocks_.end()) {
    for (const auto& [words, entry] : found->second) {
      if (words.size() <= code.size() && std::equal(words.begin(), words.end(), code.begin())) return entry;
    }
  }
  if (++visits_[(pc / 4 + code[0] * 0x9e37'79b9 / 0x1'0000) % visits_.size()] % visits_to_translate_ != 0)
    return nullptr;
  const std::span<const uint32_t> words = block_in(code);
  if (words.empty()) return nullptr;
  if (!code_->has_room_for(words.size())) {
    code_->clear();
    blocks_.clear();
  }
  return blocks_[key].emplace_back(Block{{words.begin(), words.end()}, code_->translate(hart, pc, words)}).entry;
}

}  // namespace sfpusim::riscv
