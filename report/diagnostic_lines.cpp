#include "report/diagnostic_lines.hpp"

#include <algorithm>
#include <cctype>
#include <map>

#include "base/names.hpp"

namespace sfpusim {
namespace {

/// Up to this many of one fault are told in full.
constexpr size_t few = 3;
constexpr size_t most_lines_named = 8;

std::string full_text(const Diagnostic& diagnostic) {
  const std::string place =
      diagnostic.line > 0 ? fmt::format("{}:{}", diagnostic.file, diagnostic.line) : diagnostic.file;
  return fmt::format("{}{}{}: {}", place, place.empty() ? "" : ": ", name(diagnostic.kind), diagnostic.message);
}

/// The file, and the message without its line and row numbers. Digits within a word, as in L3, stay.
std::string likeness(const Diagnostic& diagnostic) {
  std::string text = diagnostic.file + '\n';
  for (const char c : diagnostic.message) {
    if (std::isalnum(text.back() & 0xff) != 0 || std::isdigit(c & 0xff) == 0) text += c;
  }
  return text;
}

std::string recurrence_text(const std::vector<const Diagnostic*>& alike) {
  const size_t others = alike.size() - 1;
  std::vector<std::string> lines;
  for (size_t i = 1; i <= std::min(others, most_lines_named); ++i) lines.push_back(std::to_string(alike[i]->line));
  return fmt::format("{}: {}: the same on lines {}{}", alike[0]->file, name(alike[0]->kind), join(lines),
                     others > lines.size() ? fmt::format(" and {} more", others - lines.size()) : "");
}

}  // namespace

std::vector<std::string> diagnostic_lines(const std::vector<Diagnostic>& diagnostics) {
  std::map<std::string, std::vector<const Diagnostic*>> groups;
  for (const Diagnostic& diagnostic : diagnostics) groups[likeness(diagnostic)].push_back(&diagnostic);
  std::vector<std::string> lines;
  for (const Diagnostic& diagnostic : diagnostics) {
    const std::vector<const Diagnostic*>& alike = groups.at(likeness(diagnostic));
    const bool folded = alike.size() > few;
    if (folded && alike[0] != &diagnostic) continue;
    lines.push_back(full_text(diagnostic));
    if (folded) lines.push_back(recurrence_text(alike));
  }
  return lines;
}

}  // namespace sfpusim
