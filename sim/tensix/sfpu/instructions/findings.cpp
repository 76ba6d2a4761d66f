#include "sim/tensix/sfpu/instructions/findings.hpp"

#include "arch/isa.hpp"
#include "base/error.hpp"

namespace sfpusim::sfpu {
namespace {

std::string position(const Site& site) {
  return site.line == 0 || site.file.empty() ? std::string(site.file) : fmt::format("{}:{}", site.file, site.line);
}

}  // namespace

std::string describe(const Site& site) {
  const std::string_view mnemonic = name(opcode_of(site.word));
  if (site.line == 0 || site.file.empty()) return fmt::format("{} (word {:#010x})", mnemonic, site.word);
  return fmt::format("{} at {}", mnemonic, position(site));
}

void refuse(const Site& site, std::string_view reason) {
  throw Refusal(fmt::format("{}{}{}", position(site), site.file.empty() ? "" : ": ", reason), site.line);
}

void Findings::add(Diagnostic::Kind kind, const Site& site, std::string_view subject, std::string message,
                   const Site& related) {
  if (mode == Mode::ignore) return;
  const auto [entry, is_new] = seen_.try_emplace(
      {kind, site.file, site.line, site.word >> 24, related.line, std::string(subject)}, diagnostics_.size());
  if (is_new) {
    diagnostics_.push_back(
        {kind, std::move(message), std::string(site.file), site.line, std::string(related.file), related.line});
  } else if (mode == Mode::count) {
    ++diagnostics_[entry->second].count;
  }
}

uint32_t Findings::suspect(const Site& site, std::string subject, std::string_view advice) {
  reads_.push_back({site, std::move(subject), advice, mode});
  return static_cast<uint32_t>(reads_.size() - 1);
}

void Findings::confirm(uint32_t read, bool in_every_lane) {
  const auto& [site, subject, advice, mode_then] = reads_[read];
  mode = mode_then;
  add(Diagnostic::Kind::uninitialized, site, subject.starts_with("Dst") ? "Dst" : subject,
      fmt::format("{} reads {}, which {}; {}", describe(site), subject,
                  in_every_lane ? "the kernel never set" : "the kernel may have set in only some lanes", advice));
}

}  // namespace sfpusim::sfpu
