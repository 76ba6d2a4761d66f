#include "kernels/language/catalog.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>
#include <set>

#include "base/names.hpp"
#include "kernels/embedded.hpp"
#include "kernels/exact/functions.hpp"

namespace sfpusim {

namespace {

/// Parsing the whole library would take longer than a small run does, so a file is parsed when it is first needed.
class LibraryFile {
 public:
  explicit LibraryFile(EmbeddedFile file) : file_(file) {}

  /// What follows `keyword` on each line that starts with it, up to any bracket or comment.
  [[nodiscard]] std::vector<std::string_view> skim(std::string_view keyword) const {
    std::vector<std::string_view> found;
    const std::string_view text = file_.text;
    for (size_t at = text.find(keyword); at != std::string_view::npos; at = text.find(keyword, at + 1)) {
      const size_t line = text.rfind('\n', at) + 1;
      if (text.find_first_not_of(' ', line) != at) continue;
      const std::string_view rest = text.substr(at + keyword.size());
      found.push_back(rest.substr(0, rest.find_first_of("(#\n")));
    }
    return found;
  }

  [[nodiscard]] bool may_define(std::string_view name) const {
    const Function* function = find_function(name);
    const auto same = [&](std::string_view op) {
      return op == name || (function != nullptr && find_function(op) == function);
    };
    const auto lists = [&](std::string_view aliases) { return aliases.find(name) != std::string_view::npos; };
    return std::ranges::any_of(skim("op "), same) || std::ranges::any_of(skim("alias "), lists);
  }

  std::span<const Definition> definitions() {
    std::call_once(parsed_, [this] {
      definitions_ = parse_op_file({std::string(builtin_prefix).append(file_.name), std::string(file_.text)});
      inherit_from_first_versions(definitions_);
    });
    return definitions_;
  }

 private:
  EmbeddedFile file_;
  std::once_flag parsed_;
  std::vector<Definition> definitions_;
};

std::deque<LibraryFile>& library() {
  static std::deque<LibraryFile> files = [] {
    std::deque<LibraryFile> graphs;
    for (const EmbeddedFile& file : library_files()) {
      if (file.name.ends_with(".op")) graphs.emplace_back(file);
    }
    return graphs;
  }();
  return files;
}

}  // namespace

std::vector<const Definition*> builtin_versions(std::string_view name) {
  for (LibraryFile& file : library()) {
    if (!file.may_define(name)) continue;
    if (std::vector<const Definition*> found = versions_named(file.definitions(), name); !found.empty()) return found;
  }
  return {};
}

std::vector<const Definition*> versions_named(std::span<const Definition> definitions, std::string_view name) {
  std::vector<const Definition*> versions;
  for (const Definition& version : definitions) {
    if (version.name == name || std::count(version.aliases.begin(), version.aliases.end(), name) > 0) {
      versions.push_back(&version);
    }
  }
  const Function* function = versions.empty() ? find_function(name) : nullptr;
  if (function == nullptr) return versions;
  for (const Definition& version : definitions) {
    if (find_function(version.name) == function) return versions_named(definitions, version.name);
  }
  return {};
}

bool runs_on(const Definition& version, Arch arch) {
  return version.chips.empty() || std::count(version.chips.begin(), version.chips.end(), arch) > 0;
}

Release newest_release() {
  Release newest{0};
  for (const LibraryFile& file : library()) {
    for (const std::string_view date : file.skim("release "))
      newest = std::max(newest, parse_release(date.substr(0, 7)));
  }
  return newest;
}

std::vector<std::string> callable_names() {
  std::vector<std::string> names = stand_in_names();
  for (const CatalogEntry& entry : catalog()) {
    names.insert(names.begin(), entry.name);
    names.insert(names.end(), entry.aliases.begin(), entry.aliases.end());
  }
  return names;
}

std::string unknown_op_text(const std::string& name, std::span<const std::string> known) {
  // ttnn's names that are a slip away from one of the library's.
  static const std::set<std::string> not_slips{"mean",    "std",        "var",   "pad",     "sort",  "glu",   "geglu",
                                               "reglu",   "gcd",        "lcm",   "mac",     "lerp",  "tril",  "triu",
                                               "topk",    "fold",       "prelu", "rpow",    "randn", "slice", "split",
                                               "softmax", "logaddexp2", "ldexp", "hardmish"};
  const std::string slip = not_slips.contains(name) ? "" : suggestion(name, known);
  return fmt::format(
      "unknown op '{}'{} sfpusim list shows the library's ops. Run any other of ttnn's with --release ttnn, or from a "
      "program: sfpusim run PROGRAM.py",
      name, slip.empty() ? "." : slip);
}

std::vector<CatalogEntry> catalog() {
  std::map<std::string, std::vector<const Definition*>> ops;
  for (LibraryFile& file : library()) {
    for (const Definition& version : file.definitions()) ops[version.name].push_back(&version);
  }
  std::vector<CatalogEntry> entries;
  for (const auto& [name, versions] : ops) {
    std::set<Release> releases;
    std::set<Arch> chips;
    for (const Definition* version : versions) {
      if (const std::optional<Release> release = version->release) releases.insert(*release);
      std::copy_if(all_archs.begin(), all_archs.end(), std::inserter(chips, chips.end()),
                   [&](Arch arch) { return runs_on(*version, arch); });
    }
    entries.push_back({name,
                       signature_text(*versions.back()),
                       versions[0]->aliases,
                       versions[0]->doc,
                       {releases.begin(), releases.end()},
                       {chips.begin(), chips.end()}});
  }
  return entries;
}

std::vector<std::string> stand_in_names() {
  std::vector<std::string> names;
  for (const Function& function : all_functions()) {
    if (builtin_versions(function.name).empty()) names.emplace_back(function.name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace sfpusim
