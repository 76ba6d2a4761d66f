#include "sim/card/journal.hpp"

#include <algorithm>

namespace sfpusim::card {
namespace {

/// Nobody may ever come to take them.
constexpr size_t most_entries = 256;

}  // namespace

void Journal::add_error(const std::string& message) {
  if (errors.size() >= most_entries || std::ranges::find(errors, message) != errors.end()) return;
  errors.push_back(message);
  if (listener) listener("error: " + message);
}

std::string Journal::place_of(const Core& core, const Notice& notice) {
  const KernelLine line = sources_.find(core.kernel_of(notice.processor), notice.processor, notice.pc);
  return fmt::format("{} at {}", name(notice.processor), describe(line, notice.pc));
}

void Journal::add_warning(const Core& core, const Notice& notice) {
  const auto line_at = [&](uint32_t pc) {
    return sources_.find(core.kernel_of(notice.processor), notice.processor, pc);
  };
  const KernelLine line = line_at(notice.pc);
  const auto same = std::ranges::find_if(diagnostics, [&](const CardDiagnostic& other) {
    const riscv::SourceLine& at = other.line.innermost;
    return other.kind == notice.kind && at.line == line.innermost.line && at.file == line.innermost.file &&
           (at.line != 0 || other.pc == notice.pc);
  });
  if (same != diagnostics.end()) return void(same->count += notice.count);
  if (diagnostics.size() >= most_entries) return;
  const KernelLine related = notice.related_pc != 0 ? line_at(notice.related_pc) : KernelLine{};
  diagnostics.push_back(
      {notice.kind, notice.message, core.name(), notice.processor, notice.pc, line, related, notice.count});
  if (!listener) return;
  listener(fmt::format("{}: {}, {}: {}{}", name(notice.kind), core.name(), place_of(core, notice), notice.message,
                       notice.related_pc != 0 ? fmt::format(" (see {})", describe(related, notice.related_pc)) : ""));
}

}  // namespace sfpusim::card
