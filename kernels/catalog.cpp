#include "kernels/catalog.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/embedded.hpp"
#include "kernels/functions.hpp"

namespace sfpusim {

std::span<const Definition> builtin_definitions() {
  static const std::vector<Definition> all = [] {
    std::vector<Definition> definitions;
    for (const auto& [name, text] : library_files()) {
      if (!name.ends_with(".op")) continue;
      for (Definition& definition : parse_op_file({std::string(builtin_prefix).append(name), std::string(text)})) {
        definitions.push_back(std::move(definition));
      }
    }
    inherit_from_first_versions(definitions);
    return definitions;
  }();
  return all;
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
  for (const Definition& version : builtin_definitions()) newest = std::max(newest, version.release.value_or(newest));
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

std::vector<CatalogEntry> catalog() {
  std::map<std::string, std::vector<const Definition*>> ops;
  for (const Definition& version : builtin_definitions()) ops[version.name].push_back(&version);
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
    if (versions_named(builtin_definitions(), function.name).empty()) names.emplace_back(function.name);
  }
  std::sort(names.begin(), names.end());
  return names;
}

}  // namespace sfpusim
