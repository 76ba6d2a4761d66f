#include "verify/trace/file.hpp"

#include <filesystem>
#include <nlohmann/json.hpp>
#include <sstream>

#include "base/files.hpp"
#include "base/names.hpp"
#include "io/errors.hpp"
#include "verify/json.hpp"

namespace sfpusim::trace {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

/// The folder that the file really lies in, so that a link to a trace finds the same inputs.
std::string folder_of(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  const fs::path near = fs::proximate(real.parent_path(), error);
  return error ? "." : near.string();
}

Json to_json(const Fingerprint& tensor, Subject subject) {
  if (subject == Subject::sweep) return {{"site", tensor.site}, {"digest", tensor.digest}};
  if (subject == Subject::program) {
    return {{"site", tensor.site}, {"cycles", tensor.cycles_per_tile}, {"sha256", tensor.digest}};
  }
  Json json{{"site", tensor.site}, {"dtype", tensor.dtype}, {"shape", tensor.shape}};
  if (tensor.cycles_per_tile != 0) json["cycles_per_tile"] = tensor.cycles_per_tile;
  json["digest"] = tensor.digest;
  json["samples"] = join(tensor.samples, " ");
  return json;
}

Json to_json(const std::vector<Fingerprint>& tensors, Subject subject) {
  Json list = Json::array();
  for (const Fingerprint& tensor : tensors) list.push_back(to_json(tensor, subject));
  return list;
}

const char* steps_key(Subject subject) {
  return subject == Subject::program ? "ops" : subject == Subject::sweep ? "stretches" : "launches";
}

Json program_json(const ProgramRun& program, const std::string& folder) {
  Json json{
      {"path", fs::proximate(program.path, folder).string()}, {"arguments", program.arguments}, {"arch", program.arch}};
  if (program.checks.pcc) json["pcc"] = json_number(*program.checks.pcc);
  if (program.checks.max_ulp) json["max_ulp"] = json_number(*program.checks.max_ulp);
  if (program.round_inputs) json["round_inputs"] = true;
  if (program.ignore_hazards) json["ignore_hazards"] = true;
  if (!program.dispatch.empty()) json["dispatch"] = program.dispatch;
  return json;
}

ProgramRun program_from(const Json& json, const std::string& folder) {
  const auto limit = [&](const char* key) {
    return json.contains(key) ? std::optional(number_from(json[key])) : std::nullopt;
  };
  return {(fs::path(folder) / json.at("path").get<std::string>()).lexically_normal(),
          json.at("arguments"),
          json.at("arch"),
          {limit("pcc"), limit("max_ulp")},
          json.value("round_inputs", false),
          json.value("ignore_hazards", false),
          json.value("dispatch", "")};
}

Json to_json(const Trace& trace, const std::string& folder) {
  Json json{{"format", format_name}, {"version", format_version}, {"corrections", trace.corrections}};
  const Subject subject = trace.snapshot.subject;
  if (subject == Subject::program) {
    json["program"] = program_json(trace.program, folder);
  } else {
    json["case"] = case_to_json(trace.c, folder);
  }
  if (subject == Subject::sweep) json["sweep"] = Json::array();
  for (const SweepRange& range : trace.ranges)
    json["sweep"].push_back({json_number(range.low), json_number(range.high)});
  if (trace.budget.pcc) json["budget"]["pcc"] = json_number(*trace.budget.pcc);
  if (trace.budget.ulp) json["budget"]["ulp"] = json_number(*trace.budget.ulp);
  if (trace.budget.cycles) json["budget"]["cycles"] = json_number(*trace.budget.cycles);
  const Snapshot& snapshot = trace.snapshot;
  json["passed"] = snapshot.passed;
  json["metrics"] = Json::object();
  for (const Figure& figure : snapshot.metrics) json["metrics"][figure.name] = json_number(figure.value);
  json[std::string(cycles_name(subject))] = snapshot.cycles_per_tile;
  json["diagnostics"] = snapshot.diagnostics;
  if (subject != Subject::program) json["kernels"] = snapshot.kernels;
  if (!snapshot.tools.empty()) json["tools"] = snapshot.tools;
  if (subject == Subject::op) json["inputs"] = to_json(snapshot.inputs, subject);
  json[steps_key(subject)] = to_json(snapshot.launches, subject);
  json["output"] = to_json(snapshot.output, subject);
  return json;
}

/// One line for each launch, so that a trace is short and a change to it reads well in a diff.
std::string laid_out(const Json& json, size_t depth = 0) {
  const auto compact = [](const Json& part) { return part.dump(-1, ' ', false, Json::error_handler_t::replace); };
  if (depth == 2 || !json.is_structured() || json.empty()) return compact(json);
  std::vector<std::string> lines;
  for (const auto& item : json.items()) {
    const std::string key = json.is_object() ? compact(item.key()) + ": " : "";
    lines.push_back(std::string(2 * depth + 2, ' ') + key + laid_out(item.value(), depth + 1));
  }
  const std::string_view brackets = json.is_object() ? "{}" : "[]";
  return fmt::format("{}\n{}\n{}{}", brackets[0], join(lines, ",\n"), std::string(2 * depth, ' '), brackets[1]);
}

Fingerprint fingerprint_from(const Json& json, Subject subject) {
  if (subject == Subject::sweep) return {.site = json.at("site"), .digest = json.at("digest")};
  if (subject == Subject::program) {
    return {.site = json.at("site"), .digest = json.at("sha256"), .cycles_per_tile = json.at("cycles")};
  }
  Fingerprint tensor;
  json.at("site").get_to(tensor.site);
  json.at("dtype").get_to(tensor.dtype);
  json.at("shape").get_to(tensor.shape);
  json.at("digest").get_to(tensor.digest);
  tensor.cycles_per_tile = json.value("cycles_per_tile", 0.0);
  std::istringstream samples(json.at("samples").get<std::string>());
  for (std::string sample; samples >> sample;) tensor.samples.push_back(sample);
  return tensor;
}

std::vector<Fingerprint> fingerprints_from(const Json& json, Subject subject) {
  std::vector<Fingerprint> tensors;
  for (const Json& item : json.get_ref<const Json::array_t&>()) tensors.push_back(fingerprint_from(item, subject));
  return tensors;
}

Snapshot snapshot_from(const Json& json) {
  const Subject subject = json.contains("program") ? Subject::program
                          : json.contains("sweep") ? Subject::sweep
                                                   : Subject::op;
  Snapshot snapshot{subject};
  json.at("passed").get_to(snapshot.passed);
  for (const auto& [name, value] : json.at("metrics").get_ref<const Json::object_t&>()) {
    snapshot.metrics.push_back({name, number_from(value)});
  }
  json.at(std::string(cycles_name(subject))).get_to(snapshot.cycles_per_tile);
  json.at("diagnostics").get_to(snapshot.diagnostics);
  if (subject != Subject::program) json.at("kernels").get_to(snapshot.kernels);
  if (json.contains("tools")) json["tools"].get_to(snapshot.tools);
  if (subject == Subject::op) snapshot.inputs = fingerprints_from(json.at("inputs"), subject);
  snapshot.launches = fingerprints_from(json.at(steps_key(subject)), subject);
  snapshot.output = fingerprint_from(json.at("output"), subject);
  return snapshot;
}

Trace trace_from(const Json& json, const std::string& folder) {
  if (!json.contains("format") || json["format"] != std::string(format_name)) {
    fail(ErrorKind::input, R"(it is not a trace: it lacks "format": "{}")", format_name);
  }
  try {
    if (json.at("version") != format_version) {
      fail(ErrorKind::input, "the trace has format version {}; this sfpusim reads version {}", json["version"].dump(),
           format_version);
    }
    Trace trace{{}, {}, snapshot_from(json), json.value("corrections", size_t{0})};
    if (trace.snapshot.subject == Subject::program) {
      trace.program = program_from(json["program"], folder);
      trace.c.checks = trace.program.checks;
    } else {
      trace.c = case_from_json(json.at("case"), folder);
    }
    for (const Json& range : json.value("sweep", Json::array())) {
      trace.ranges.push_back({number_from(range.at(0)), number_from(range.at(1))});
    }
    if (!json.contains("budget")) return trace;
    for (const auto& [name, limit] : json["budget"].get_ref<const Json::object_t&>()) {
      trace.budget.set(name, number_from(limit));
    }
    return trace;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    fail(ErrorKind::input, "the trace is damaged: {}", message.substr(message.find("] ") + 2));
  }
}

}  // namespace

Trace load(const std::string& path) {
  const Json json = parse_json(read_text(path), path);
  return naming_errors(path, [&] { return trace_from(json, folder_of(path)); });
}

void save(const std::string& path, const Trace& trace) {
  write_file(path, {laid_out(to_json(trace, folder_of(path))), "\n"});
}

}  // namespace sfpusim::trace
