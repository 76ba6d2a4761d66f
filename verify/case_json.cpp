// A Case as JSON. docs/command-line.md describes the format; a key that is left out has its default.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "arch/board.hpp"
#include "base/names.hpp"
#include "io/generate.hpp"
#include "verify/json.hpp"
#include "verify/run.hpp"

namespace sfpusim {
namespace {

namespace fs = std::filesystem;

constexpr int format_version = 1;

/// Applies `convert` to each path in the case.
template <class Convert>
Case with_paths(Case c, Convert convert) {
  // A bundle is keyed by the paths as they stand.
  if (c.op.files.empty()) {
    if (c.op.text.empty() && names_op_file(c.op.name)) convert(c.op.name);
    if (names_op_file(c.settings.after)) convert(c.settings.after);
  }
  for (std::string& folder : c.op.sfpi.include_dirs) convert(folder);
  for (Input& input : c.inputs) {
    if (!input.data && !is_generated(input.spec)) convert(input.spec);
  }
  if (!c.golden_data && names_golden_file(c.golden)) convert(c.golden);
  return c;
}

Json array_to_json(const Array& array) {
  std::string hex;
  for (const uint32_t word : array.words()) fmt::format_to(std::back_inserter(hex), "{:08x}", word);
  for (const double value : array.doubles()) {
    fmt::format_to(std::back_inserter(hex), "{:016x}", std::bit_cast<uint64_t>(value));
  }
  return {{"element", name(array.element())}, {"shape", array.shape()}, {"bits", std::move(hex)}};
}

template <class Buffer, class Bits>
Buffer from_hex(const std::string& hex) {
  constexpr size_t digits = 2 * sizeof(Bits);
  if (hex.size() % digits != 0) fail(ErrorKind::input, "expected {} hex digits for each element", digits);
  Buffer values(hex.size() / digits);
  for (size_t i = 0; i < values.size(); ++i) {
    Bits bits = 0;
    const char* first = &hex[i * digits];
    if (std::from_chars(first, first + digits, bits, 16).ptr != first + digits) {
      fail(ErrorKind::input, "element {} is not hex", i);
    }
    values[i] = std::bit_cast<typename Buffer::value_type>(bits);
  }
  return values;
}

uint64_t whole_from(const Json& json, uint64_t most = UINT64_MAX) {
  if (!json.is_number_integer() || (!json.is_number_unsigned() && json < 0) || json.get<uint64_t>() > most) {
    fail(ErrorKind::input, "expected a whole number from 0 to {}", most);
  }
  return json.get<uint64_t>();
}

Shape shape_from(const Json& json) {
  if (!json.is_array()) fail(ErrorKind::input, "expected a list of whole numbers");
  Shape shape;
  for (const Json& extent : json) shape.push_back(whole_from(extent));
  element_count(shape);
  return shape;
}

Array array_from(const Json& json) {
  const auto element = parse_name<Element>(json.at("element").get<std::string>(), "element",
                                           "float64, float32, bfloat16, int32, uint32, uint16",
                                           {{"float64", Element::float64},
                                            {"float32", Element::float32},
                                            {"bfloat16", Element::bfloat16},
                                            {"int32", Element::int32},
                                            {"uint32", Element::uint32},
                                            {"uint16", Element::uint16}});
  const auto& hex = json.at("bits").get_ref<const std::string&>();
  if (element == Element::float64) return {shape_from(json.at("shape")), from_hex<Doubles, uint64_t>(hex)};
  return {shape_from(json.at("shape")), element, from_hex<Words, uint32_t>(hex)};
}

using Value = const Json&;
using Fields = std::map<std::string, std::function<void(Value)>>;

/// An unknown key is refused: ignoring it would run another case than the one that was meant.
void read_fields(const Json& object, const Fields& fields) {
  if (!object.is_object()) fail(ErrorKind::input, "expected an object, but found {}", object.type_name());
  for (auto item = object.begin(); item != object.end(); ++item) {
    const auto field = fields.find(item.key());
    if (field == fields.end()) {
      std::vector<std::string> known;
      for (const auto& entry : fields) known.push_back(entry.first);
      fail(ErrorKind::input, "unknown key '{}'{}", item.key(), suggestion(item.key(), known));
    }
    try {
      if (!item->is_null()) field->second(*item);
    } catch (const Json::exception& error) {
      const std::string_view message = error.what();
      fail(ErrorKind::input, "in '{}': {}", item.key(), message.substr(message.find("] ") + 2));
    } catch (const Error& error) {
      fail(ErrorKind::input, "in '{}': {}", item.key(), error.what());
    }
  }
}

template <class T>
std::function<void(Value)> into(T& target) {
  return [&target](Value v) { v.get_to(target); };
}

Input input_from(const Json& json) {
  Input input;
  if (json.is_string()) return {json.get<std::string>()};
  read_fields(json, {{"spec", into(input.spec)},
                     {"data", [&](Value v) { input.data = array_from(v); }},
                     {"shape", [&](Value v) { input.shape = shape_from(v); }},
                     {"dtype", [&](Value v) { input.dtype = parse_dtype(v.get<std::string>()); }}});
  return input;
}

Json input_to_json(const Input& input) {
  Json json{{"spec", input.spec}};
  if (input.shape) json["shape"] = *input.shape;
  if (input.dtype) json["dtype"] = name(*input.dtype);
  if (input.data) json["data"] = array_to_json(*input.data);
  return json;
}

Json to_json(const Case& c) {
  const OpSettings& settings = c.settings;
  Json json{{"version", format_version},
            {"op", c.op.name},
            {"arch", name(settings.arch)},
            {"release", to_string(settings.release)}};
  const auto put = [&](const char* key, const auto& value) {
    if (!value.empty()) json[key] = value;
  };
  if (c.dtype) json["dtype"] = name(*c.dtype);
  if (settings.output_dtype) json["output_dtype"] = name(*settings.output_dtype);
  if (settings.fp32_dest) json["fp32_dest"] = *settings.fp32_dest;
  if (settings.fidelity) json["fidelity"] = name(*settings.fidelity);
  if (settings.approx) json["approx"] = true;
  if (settings.raw) json["raw"] = true;
  for (const auto& [key, value] : settings.params) json["params"][key] = json_number(value);
  for (const Input& input : c.inputs) json["inputs"].push_back(input_to_json(input));
  if (c.shape) json["shape"] = *c.shape;
  json["seed"] = settings.seed;
  if (c.cores != 0) json["cores"] = c.cores;
  if (c.round_inputs) json["round_inputs"] = true;
  put("golden", c.golden);
  if (c.golden_data) json["golden_data"] = array_to_json(*c.golden_data);
  if (c.checks.pcc) json["checks"]["pcc"] = json_number(*c.checks.pcc);
  if (c.checks.max_ulp) json["checks"]["max_ulp"] = json_number(*c.checks.max_ulp);
  if (c.checks.tosa) json["checks"]["tosa"] = true;
  put("after", settings.after);
  put("rounded", settings.rounded);
  put("init", c.op.sfpi.init);
  put("call", c.op.sfpi.call);
  put("include_dirs", c.op.sfpi.include_dirs);
  put("defines", c.op.sfpi.defines);
  put("op_text", c.op.text);
  put("files", c.op.files);
  return json;
}

Case from_json(const Json& json) {
  Case c;
  OpSettings& settings = c.settings;
  const auto text = [](Value v) { return v.get<std::string>(); };
  const Fields checks{{"pcc", [&](Value v) { c.checks.pcc = number_from(v); }},
                      {"max_ulp", [&](Value v) { c.checks.max_ulp = number_from(v); }},
                      {"tosa", into(c.checks.tosa)}};
  const auto read_params = [&](Value v) {
    for (const auto& [key, value] : v.get_ref<const Json::object_t&>()) settings.params[key] = number_from(value);
  };
  const auto read_inputs = [&](Value v) {
    for (const Json& input : v.get_ref<const Json::array_t&>()) c.inputs.push_back(input_from(input));
  };
  if (json.is_object() && json.contains("version") && json["version"] != format_version) {
    fail(ErrorKind::input, "the case has format version {}; this sfpusim reads version {}", json["version"].dump(),
         format_version);
  }
  read_fields(json, {{"version", [](Value) {}},
                     {"op", into(c.op.name)},
                     {"arch", [&](Value v) { settings.arch = parse_arch(text(v)); }},
                     {"release", [&](Value v) { settings.release = parse_release(text(v)); }},
                     {"dtype", [&](Value v) { c.dtype = parse_dtype(text(v)); }},
                     {"output_dtype", [&](Value v) { settings.output_dtype = parse_dtype(text(v)); }},
                     {"fp32_dest", [&](Value v) { settings.fp32_dest = v.get<bool>(); }},
                     {"fidelity", [&](Value v) { settings.fidelity = parse_fidelity(text(v)); }},
                     {"approx", into(settings.approx)},
                     {"raw", into(settings.raw)},
                     {"params", read_params},
                     {"inputs", read_inputs},
                     {"shape", [&](Value v) { c.shape = shape_from(v); }},
                     {"seed", [&](Value v) { settings.seed = whole_from(v); }},
                     {"cores", [&](Value v) { c.cores = static_cast<int>(whole_from(v, max_cores)); }},
                     {"round_inputs", into(c.round_inputs)},
                     {"golden", into(c.golden)},
                     {"golden_data", [&](Value v) { c.golden_data = array_from(v); }},
                     {"checks", [&](Value v) { read_fields(v, checks); }},
                     {"after", into(settings.after)},
                     {"rounded", into(settings.rounded)},
                     {"init", into(c.op.sfpi.init)},
                     {"call", into(c.op.sfpi.call)},
                     {"include_dirs", into(c.op.sfpi.include_dirs)},
                     {"defines", into(c.op.sfpi.defines)},
                     {"op_text", into(c.op.text)},
                     {"files", into(c.op.files)}});
  if (c.cores == 0 && json.contains("arch") && json["arch"].is_string()) c.cores = board_cores(text(json["arch"]));
  if (c.op.name.empty()) fail(ErrorKind::input, "the case names no 'op'");
  return c;
}

}  // namespace

Json case_to_json(const Case& c, const std::string& folder) {
  if (folder.empty()) return to_json(c);
  return to_json(with_paths(
      c, [&](std::string& path) { path = fs::proximate(fs::absolute(path), fs::absolute(folder)).generic_string(); }));
}

Case case_from_json(const Json& json, const std::string& folder) {
  if (folder.empty()) return from_json(json);
  return with_paths(from_json(json), [&](std::string& path) { path = (fs::path(folder) / path).string(); });
}

}  // namespace sfpusim
