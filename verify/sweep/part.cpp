// The two stored forms of a sweep: a job that is still to run, and a part of its result.

#include "verify/sweep/part.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/files.hpp"
#include "base/names.hpp"
#include "verify/json.hpp"
#include "verify/sweep/plan.hpp"

namespace sfpusim {
namespace {

constexpr int format_version = 1;

std::string format_name(std::string_view kind) { return fmt::format("sfpusim-sweep-{}", kind); }

std::string document_text(std::string_view kind, const Json& body) {
  Json json{{"format", format_name(kind)}, {"version", format_version}};
  json.update(body);
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

/// `read` takes the document apart, and whatever it throws is reported as damage.
template <class Read>
auto read_document(std::string_view kind, std::string_view text, const std::string& name, Read read) {
  const Json json = parse_json(plain_text(text), name);
  if (!json.is_object() || json.value("format", Json()) != format_name(kind)) {
    fail(ErrorKind::input, "{} is not a sweep {}", name, kind);
  }
  if (json.value("version", Json()) != format_version) {
    fail(ErrorKind::input, "{} is not in version {} of the {} format, which is the one that this sfpusim reads", name,
         format_version, kind);
  }
  try {
    return read(json);
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    fail(ErrorKind::input, "{} is damaged:{}", name, reason.substr(reason.find(']') + 1));
  } catch (const Error& error) {
    fail(ErrorKind::input, "{} is damaged: {}", name, error.what());
  }
}

template <class Range, class Convert>
Json array_of(const Range& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(convert(item));
  return array;
}

template <class Convert>
auto vector_from(const Json& json, Convert convert) {
  std::vector<decltype(convert(json))> items;
  for (const Json& item : json.get_ref<const Json::array_t&>()) items.push_back(convert(item));
  return items;
}

template <class T>
T whole_from(const Json& json) {
  if (!json.is_number_unsigned() || json.get<uint64_t>() > std::numeric_limits<T>::max()) {
    fail(ErrorKind::input, "a count or a word is not a whole number in range");
  }
  return json.get<T>();
}

std::string text_from(const Json& json, const char* key) { return json.at(key).get<std::string>(); }

/// Zeros at the end are left out.
Json counts_json(std::span<const uint64_t> counts) {
  while (!counts.empty() && counts.back() == 0) counts = counts.first(counts.size() - 1);
  return std::vector(counts.begin(), counts.end());
}

void read_counts(const Json& json, std::span<uint64_t> counts) {
  const std::vector<uint64_t> given = vector_from(json, whole_from<uint64_t>);
  if (given.size() > counts.size()) fail(ErrorKind::input, "a list of counts is too long");
  std::ranges::copy(given, counts.begin());
}

Json range_json(const SweepRange& range) { return Json::array({json_number(range.low), json_number(range.high)}); }
SweepRange range_from(const Json& json) { return {number_from(json.at(0)), number_from(json.at(1))}; }

Json tally_json(const Tally& tally) {
  return {{"outcomes", counts_json(tally.outcomes)},
          {"correctly_rounded", tally.correctly_rounded},
          {"max_ulp", json_number(tally.max_ulp)},
          {"ulp_sum", counts_json(tally.misrounded_ulps.limbs)}};
}

Tally tally_from(const Json& json) {
  Tally tally;
  read_counts(json.at("outcomes"), tally.outcomes);
  tally.correctly_rounded = whole_from<uint64_t>(json.at("correctly_rounded"));
  tally.max_ulp = number_from(json.at("max_ulp"));
  read_counts(json.at("ulp_sum"), tally.misrounded_ulps.limbs);
  return tally;
}

Json point_json(const SweepPoint& point) {
  return {{"operands", point.operands},
          {"result", point.result},
          {"golden", json_number(point.golden)},
          {"ulp", json_number(point.ulp)},
          {"outcome", name(point.outcome)}};
}

std::vector<SweepPoint> points_from(const Json& list, size_t operands) {
  return vector_from(list, [&](const Json& json) {
    const auto outcome = std::ranges::find(outcome_names, text_from(json, "outcome")) - outcome_names.begin();
    if (outcome == std::ssize(outcome_names)) fail(ErrorKind::input, "an outcome is unknown");
    if (json.at("operands").size() != operands) fail(ErrorKind::input, "a point has the wrong number of operands");
    return SweepPoint{vector_from(json.at("operands"), whole_from<uint32_t>), whole_from<uint32_t>(json.at("result")),
                      number_from(json.at("golden")), number_from(json.at("ulp")), static_cast<Outcome>(outcome)};
  });
}

Json operand_json(const SweepOperand& operand) {
  return {{"name", operand.name},
          {"dtype", name(operand.dtype)},
          {"range", operand.range ? range_json(*operand.range) : Json()}};
}

SweepOperand operand_from(const Json& json) {
  SweepOperand operand{text_from(json, "name"), parse_dtype(text_from(json, "dtype"))};
  if (!json.at("range").is_null()) operand.range = range_from(json.at("range"));
  return operand;
}

Json diagnostic_json(const Diagnostic& d) {
  return {{"kind", name(d.kind)},           {"message", d.message},           {"file", d.file},   {"line", d.line},
          {"related_file", d.related_file}, {"related_line", d.related_line}, {"count", d.count}, {"site", d.site}};
}

Diagnostic diagnostic_from(const Json& json) {
  using enum Diagnostic::Kind;
  for (const Diagnostic::Kind kind : {hazard, uninitialized, out_of_tile, reserved_bits, undefined, erratum}) {
    if (name(kind) != text_from(json, "kind")) continue;
    return {kind,
            text_from(json, "message"),
            text_from(json, "file"),
            whole_from<uint32_t>(json.at("line")),
            text_from(json, "related_file"),
            whole_from<uint32_t>(json.at("related_line")),
            whole_from<uint32_t>(json.at("count")),
            text_from(json, "site")};
  }
  fail(ErrorKind::input, "a diagnostic's kind is unknown");
}

Json subject_json(const SweepSubject& subject) {
  Json params = Json::object();
  for (const auto& [key, value] : subject.params) params[key] = json_number(value);
  const auto version_json = [](const Provenance& p) {
    return Json{{"op", p.op}, {"release", p.release}, {"note", p.note}};
  };
  return {{"op", subject.name},
          {"arch", name(subject.arch)},
          {"operands", array_of(subject.operands, operand_json)},
          {"output_dtype", name(subject.output_dtype)},
          {"golden", subject.golden},
          {"params", params},
          {"ulp_limit", subject.ulp_limit ? json_number(*subject.ulp_limit) : Json()},
          {"fingerprint", subject.fingerprint},
          {"versions", array_of(subject.provenance, version_json)},
          {"diagnostics", array_of(subject.diagnostics, diagnostic_json)},
          {"cycles_per_tile", json_number(subject.cycles_per_tile)}};
}

SweepSubject subject_from(const Json& json) {
  const auto version_from = [](const Json& p) {
    return Provenance{text_from(p, "op"), text_from(p, "release"), text_from(p, "note")};
  };
  SweepSubject subject{.name = text_from(json, "op"),
                       .arch = parse_arch(text_from(json, "arch")),
                       .operands = vector_from(json.at("operands"), operand_from),
                       .output_dtype = parse_dtype(text_from(json, "output_dtype")),
                       .golden = text_from(json, "golden"),
                       .fingerprint = text_from(json, "fingerprint"),
                       .provenance = vector_from(json.at("versions"), version_from),
                       .diagnostics = vector_from(json.at("diagnostics"), diagnostic_from),
                       .cycles_per_tile = number_from(json.at("cycles_per_tile"))};
  for (const auto& [key, value] : json.at("params").items()) subject.params[key] = number_from(value);
  if (!json.at("ulp_limit").is_null()) subject.ulp_limit = number_from(json.at("ulp_limit"));
  return subject;
}

Sweep part_from(const Json& json) {
  Sweep part{subject_from(json.at("subject")), parse_shard(text_from(json, "shard"))};
  const auto points = [&](const char* key) { return points_from(json.at(key), part.subject.operands.size()); };
  SweepTally& tally = part.tally;
  for (const Json& slice : json.at("slices")) tally.slices[whole_from<uint32_t>(slice.at("start"))] = tally_from(slice);
  read_counts(json.at("histogram"), tally.histogram);
  for (const SweepPoint& point : points("worst")) keep_worst(tally.worst, point);
  for (const SweepPoint& point : points("faults")) tally.add_fault(point);
  tally.group_maxima = tally_from(json.at("group_maxima"));
  for (const SweepPoint& point : points("worst_groups")) keep_worst(tally.worst_groups, point);
  part.specials = points("specials");

  const Tally total = tally.total();
  const uint64_t due = Domain(part.subject.operands).inputs(part.shard);
  if (total.inputs() != due) {
    fail(ErrorKind::input, "it counts {} inputs, and shard {} has {}", total.inputs(), to_string(part.shard), due);
  }
  const double worst = tally.worst.empty() ? 0 : tally.worst[0].ulp;
  if (total.max_ulp != worst || total.correctly_rounded != tally.histogram[0] ||
      total.scored() != std::accumulate(tally.histogram.begin(), tally.histogram.end(), uint64_t{0})) {
    fail(ErrorKind::input, "its figures contradict each other");
  }
  return part;
}

}  // namespace

std::string part_text(const Sweep& part) {
  const SweepTally& tally = part.tally;
  const auto slice_json = [](const auto& slice) {
    Json json{{"start", slice.first}};
    json.update(tally_json(slice.second));
    return json;
  };
  return document_text("part",
                       {{"shard", to_string(part.shard)},
                        {"subject", subject_json(part.subject)},
                        {"histogram", counts_json(tally.histogram)},
                        {"worst", array_of(tally.worst, point_json)},
                        {"faults", array_of(tally.faults, [](const auto& fault) { return point_json(fault.second); })},
                        {"group_maxima", tally_json(tally.group_maxima)},
                        {"worst_groups", array_of(tally.worst_groups, point_json)},
                        {"specials", array_of(part.specials, point_json)},
                        {"slices", array_of(tally.slices, slice_json)}});
}

Sweep parse_part(const PartFile& file) { return read_document("part", file.text, file.name, part_from); }

std::string sweep_job(const Case& c, const std::vector<SweepRange>& ranges) {
  Case bundled = c;
  bundled.op.files = plan_sweep(c, ranges).op.bundle;
  return document_text("job", {{"case", case_to_json(bundled)}, {"ranges", array_of(ranges, range_json)}});
}

Sweep run_sweep_job(std::string_view job, Shard shard, const Threads& host) {
  const auto [c, ranges] = read_document("job", job, "the job", [](const Json& json) {
    return std::pair(case_from_json(json.at("case")), vector_from(json.at("ranges"), range_from));
  });
  return sweep(c, ranges, shard, host);
}

}  // namespace sfpusim
