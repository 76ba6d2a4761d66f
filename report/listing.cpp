#include "report/listing.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <tuple>

#include "arch/isa.hpp"
#include "base/names.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// Bounds the search for repeats, so that a long stream without any is still listed promptly.
constexpr int most_periods_tried = 256;

struct Repeat {
  size_t period = 1;
  size_t times = 1;
};

std::string source_text(const Program& program, SourcePos source) {
  if (source.line == 0) return "";
  const std::string& path = program.files.at(source.file);
  return fmt::format("{}:{}", path.substr(path.rfind('/') + 1), source.line);
}

std::string note_text(const ListedIssue& issue) {
  std::vector<std::string> notes;
  if (issue.hazard) notes.emplace_back("HAZARD");
  if (issue.stall != 0) {
    const char* why = issue.reason == Issue::Stall::operand ? "its operand is not ready" : "the unit is busy";
    notes.push_back(fmt::format("stalls {}: {}", issue.stall, why));
  }
  if (issue.starved != 0) notes.push_back(fmt::format("waits {} for RISC-V", issue.starved));
  if (issue.replayed) notes.emplace_back("replayed");
  if (issue.recorded_only && opcode_of(issue.word) != Opcode::replay) notes.emplace_back("recorded, not run");
  return join(notes, "; ");
}

class Folder {
 public:
  explicit Folder(const KernelCycles& kernel) : kernel_(kernel), next_alike_(kernel.listing.size(), SIZE_MAX) {
    // Issues that would print alike share the index of the first as their key.
    std::map<std::tuple<uint32_t, uint32_t, uint32_t, uint32_t, uint32_t, bool, bool>, size_t> latest;
    for (const ListedIssue& issue : kernel.listing) {
      const size_t index = keys_.size();
      const auto [found, is_new] = latest.try_emplace({issue.word, issue.source.file, issue.source.line, issue.stall,
                                                       issue.starved, issue.replayed, issue.recorded_only},
                                                      index);
      keys_.push_back(is_new ? index : keys_[found->second]);
      if (!is_new) next_alike_[std::exchange(found->second, index)] = index;
    }
  }

  void add_rows(size_t first, size_t end, const std::string& indent, Rows& rows) const {
    while (first < end) {
      const ListedIssue& issue = kernel_.listing[first];
      const Repeat repeat = longest_repeat(first, end);
      if (repeat.times == 1) {
        rows.push_back({std::to_string(issue.cycle), indent + disassemble(issue.word, kernel_.program->arch),
                        source_text(*kernel_.program, issue.source), note_text(issue)});
      } else {
        const uint32_t each = kernel_.listing[first + repeat.period].cycle - issue.cycle;
        rows.push_back({"", fmt::format("{}{} times, {} each:", indent, repeat.times, counted(each, "cycle")), "", ""});
        add_rows(first, first + repeat.period, indent + "  ", rows);
      }
      first += repeat.period * repeat.times;
    }
  }

 private:
  /// The repeat from `first` on that saves the most rows.
  [[nodiscard]] Repeat longest_repeat(size_t first, size_t end) const {
    Repeat best;
    size_t most_saved = 1;  // The heading takes a row.
    size_t second = next_alike_[first];
    for (int tried = 0; tried < most_periods_tried && second < end && end - second > most_saved; ++tried) {
      const size_t period = second - first;
      const size_t* keys = keys_.data();
      const size_t alike = std::mismatch(keys + second, keys + end, keys + first).first - (keys + second);
      if (const size_t saved = alike - alike % period; saved > most_saved) {
        best = {period, saved / period + 1};
        most_saved = saved;
      }
      second = next_alike_[second];
    }
    return best;
  }

  const KernelCycles& kernel_;
  std::vector<size_t> keys_;
  std::vector<size_t> next_alike_;
};

}  // namespace

std::string_view name(Issue::Stall reason) {
  if (reason == Issue::Stall::none) return {};
  return reason == Issue::Stall::operand ? "operand" : "unit-busy";
}

std::string listing_text(const KernelCycles& kernel) {
  Rows rows{{"cycle", "instruction", "source", ""}};
  Folder(kernel).add_rows(0, kernel.listing.size(), "", rows);
  return table_text(rows, "r", 2);
}

}  // namespace sfpusim
