#include "report/library_report.hpp"

#include <nlohmann/json.hpp>

#include "base/names.hpp"
#include "report/text.hpp"

namespace sfpusim {
namespace {

std::vector<std::string> release_names(const CatalogEntry& entry) {
  std::vector<std::string> names;
  names.reserve(entry.releases.size());
  for (const Release release : entry.releases) names.push_back(to_string(release));
  return names;
}

std::vector<std::string> chip_names(const CatalogEntry& entry) {
  std::vector<std::string> names;
  names.reserve(entry.chips.size());
  for (const Arch arch : entry.chips) names.emplace_back(name(arch));
  return names;
}

Json entry_json(const CatalogEntry& entry) {
  return {{"name", entry.name},         {"signature", entry.signature},
          {"aliases", entry.aliases},   {"releases", release_names(entry)},
          {"chips", chip_names(entry)}, {"doc", join(entry.doc, "\n")}};
}

std::string value_name(const Description& description, const Op& op, ValueId id) {
  const size_t inputs = op.graph.inputs.size();
  if (id >= inputs) return fmt::format("t{}", id - inputs + 1);
  return id < description.operands.size() ? description.operands[id] : std::string(1, "xyz"[id % 3]);
}

std::string action_text(const Node& node) {
  const auto* executable = std::get_if<Executable>(&node.action);
  if (executable == nullptr) return std::get<std::shared_ptr<const Procedure>>(node.action)->description();
  std::vector<std::string> steps;
  for (const LaunchStep& step : executable->launch().steps) {
    switch (step.kind) {
      case LaunchStep::Kind::add: steps.emplace_back("FPU add"); break;
      case LaunchStep::Kind::sub: steps.emplace_back("FPU subtract"); break;
      case LaunchStep::Kind::mul:
        steps.push_back(fmt::format("FPU multiply ({})", name(executable->launch().fidelity)));
        break;
      case LaunchStep::Kind::sfpu:
        steps.push_back("SFPU " + (step.program->files.empty() ? "" : step.program->files[0]));
        break;
      default: steps.emplace_back("copy");
    }
  }
  return join(steps);
}

/// For each node: its value, what it computes, its site, and how.
std::vector<std::vector<std::string>> step_rows(const Description& description, const Op& op) {
  std::vector<std::vector<std::string>> rows;
  for (size_t i = 0; i < op.nodes.size(); ++i) {
    const Node& node = op.graph.nodes[i];
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) inputs.push_back(value_name(description, op, input));
    const std::optional<Meaning>& meaning = op.nodes[i].meaning;
    rows.push_back({value_name(description, op, op.graph.inputs.size() + i),
                    meaning ? to_string(*meaning, inputs) : fmt::format("{}({})", op.nodes[i].op, join(inputs)),
                    node.site, action_text(node)});
  }
  return rows;
}

/// The `doc` lines are printed once, at the top.
std::string without_doc(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    const std::string_view content = line.substr(std::min(line.find_first_not_of(' '), line.size()));
    if (!content.starts_with("doc ") && content != "doc\n") result += line;
    text.remove_prefix(line.size());
  }
  return result;
}

}  // namespace

std::string list_text() {
  constexpr size_t indent = 16;
  std::string text;
  for (const CatalogEntry& entry : catalog()) {
    std::vector<std::string> where;
    if (!entry.releases.empty()) where.push_back(join(release_names(entry)));
    if (entry.chips.size() != all_archs.size()) where.push_back(join(chip_names(entry)));
    const std::string& summary = entry.doc.empty() ? entry.signature : entry.doc[0];
    text += hanging(entry.name, where.empty() ? summary : fmt::format("{} [{}]", summary, join(where, "; ")), indent);
  }
  return text + "\nThese have a golden but no kernel, and run as correctly rounded stand-ins:\n" +
         hanging("", join(stand_in_names()), 2);
}

Json list_json() {
  Json json{{"ops", Json::array()}, {"stand_ins", stand_in_names()}};
  for (const CatalogEntry& entry : catalog()) json["ops"].push_back(entry_json(entry));
  return json;
}

std::string description_text(const Description& description) {
  constexpr size_t indent = 10;
  std::string text;
  if (const std::optional<CatalogEntry>& entry = description.entry) {
    text += entry->signature + "\n\n";
    for (const std::string& line : entry->doc) text += line.empty() ? "\n" : hanging("", line, 2);
    text += "\n" + hanging("Chips", join(chip_names(*entry)), indent);
    if (!entry->releases.empty()) text += hanging("Releases", join(release_names(*entry)), indent);
    if (!entry->aliases.empty()) text += hanging("Also", join(entry->aliases), indent);
  }
  if (const std::optional<Op>& op = description.op) {
    if (op->meaning) text += hanging("Means", to_string(*op->meaning, description.operands), indent);
    const std::string release = op->provenance.empty() || !description.entry ? "" : op->provenance[0].release;
    text += fmt::format("\nThe graph on {}{}\n", name(op->graph.arch), release.empty() ? "" : ", release " + release);
    text += table_text(step_rows(description, *op), {}, 2);
  } else {
    text += "\n" + hanging("No graph", description.obstacle, indent);
  }
  for (const SourceFile& source : description.sources) {
    text += fmt::format("\n# ---- {}\n{}", source.name, without_doc(source.text));
  }
  return text;
}

Json description_json(const Description& description) {
  Json json = description.entry ? entry_json(*description.entry) : Json::object();
  json["operands"] = description.operands;
  json["steps"] = Json::array();
  if (const std::optional<Op>& op = description.op) {
    json["name"] = op->name;
    json["arch"] = name(op->graph.arch);
    json["meaning"] = op->meaning ? Json(to_string(*op->meaning, description.operands)) : Json();
    for (const std::vector<std::string>& row : step_rows(description, *op)) {
      json["steps"].push_back({{"value", row[0]}, {"meaning", row[1]}, {"site", row[2]}, {"action", row[3]}});
    }
  }
  json["sources"] = Json::array();
  for (const SourceFile& source : description.sources) {
    json["sources"].push_back({{"name", source.name}, {"text", source.text}});
  }
  return json;
}

}  // namespace sfpusim
