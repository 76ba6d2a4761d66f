#include "base/expression.hpp"
#include "base/names.hpp"
#include "verify/sweep/part.hpp"

namespace sfpusim {
namespace {

/// What parts must agree on, by the name that an error gives it. The op's name is not among them: a kernel may have
/// another path on each machine.
std::vector<std::pair<std::string_view, std::string>> identity(const Sweep& part) {
  const SweepSubject& subject = part.subject;
  std::vector<std::string> dtypes;
  std::vector<std::string> ranges;
  for (const SweepOperand& operand : subject.operands) {
    dtypes.emplace_back(name(operand.dtype));
    ranges.push_back(operand.range ? to_string(*operand.range) : "all");
  }
  std::vector<std::string> params;
  params.reserve(subject.params.size());
  for (const auto& [key, value] : subject.params) params.push_back(key + "=" + number_text(value));
  return {{"chip", std::string(name(subject.arch))},
          {"dtype", join(dtypes)},
          {"output dtype", std::string(name(subject.output_dtype))},
          {"range", join(ranges)},
          {"golden", subject.golden},
          {"parameters", join(params)},
          {"ULP limit", subject.ulp_limit ? number_text(*subject.ulp_limit) : "none"},
          {"kernels, settings or version of sfpusim", subject.fingerprint},
          {"number of shards", std::to_string(part.shard.count)}};
}

void require_same_sweep(const Sweep& first, const std::string& first_name, const Sweep& other,
                        const std::string& other_name) {
  const auto ours = identity(first);
  const auto theirs = identity(other);
  for (size_t i = 0; i < ours.size(); ++i) {
    if (ours[i] == theirs[i]) continue;
    fail(ErrorKind::input, "mismatched parts: {} and {} differ in {} ('{}' and '{}')", first_name, other_name,
         ours[i].first, ours[i].second, theirs[i].second);
  }
}

/// Shards are named as the user numbered them.
void require_all(const std::map<uint32_t, std::string>& given, uint32_t count, bool from_zero) {
  constexpr size_t most_named = 8;
  const size_t missing = count - given.size();
  if (missing == 0) return;
  std::vector<std::string> names;
  for (uint32_t index = from_zero ? 0 : 1; names.size() < std::min(missing, most_named); ++index) {
    if (!given.contains(index % count)) names.push_back(to_string(Shard{index, count}));
  }
  fail(ErrorKind::input, "missing {} of the {} parts: {}{}", missing, count, join(names),
       missing > most_named ? " and more" : "");
}

}  // namespace

Sweep merge_parts(const std::vector<PartFile>& parts) {
  if (parts.empty()) fail(ErrorKind::usage, "there are no parts to merge");
  Sweep whole;
  std::map<uint32_t, std::string> given;
  bool from_zero = false;
  for (const PartFile& file : parts) {
    const Sweep part = parse_part(file);
    if (given.empty()) whole = Sweep{part.subject, part.shard, {}, part.specials};
    require_same_sweep(whole, parts[0].name, part, file.name);
    const auto [earlier, added] = given.emplace(part.shard.index % part.shard.count, file.name);
    if (!added) {
      fail(ErrorKind::input, "repeated part: {} and {} both hold shard {}", earlier->second, file.name,
           to_string(part.shard));
    }
    from_zero = from_zero || part.shard.index == 0;
    // Paths are taken from the lowest shard, so that the order of the parts does not matter.
    if (earlier == given.begin()) whole.subject = part.subject;
    whole.tally.merge(part.tally);
  }
  require_all(given, whole.shard.count, from_zero);
  whole.shard = {};
  return whole;
}

}  // namespace sfpusim
