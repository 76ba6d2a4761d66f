#include "base/names.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

namespace sfpusim {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 0; j < b.size(); ++j) {
      const size_t replaced = diagonal + (letter == b[j] ? 0 : 1);
      diagonal = row[j + 1];
      row[j + 1] = std::min({replaced, row[j] + 1, row[j + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return result;
}

std::string join(std::span<const std::string> parts, std::string_view separator) {
  std::string result;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) result += separator;
    result += parts[i];
  }
  return result;
}

std::string suggestion(std::string_view name, std::span<const std::string> known) {
  const std::string key = lower_case(name);
  size_t best = std::min<size_t>(3, (key.size() + 1) / 2 + 1);
  std::string result;
  for (const std::string& candidate : known) {
    const std::string other = lower_case(candidate);
    // Letters typed in the wrong order count as one slip.
    const bool shuffled = std::is_permutation(key.begin(), key.end(), other.begin(), other.end());
    const size_t distance = std::min(edit_distance(key, other), shuffled ? 1 : SIZE_MAX);
    if (distance < best && distance < key.size()) {
      best = distance;
      result = fmt::format("; did you mean '{}'?", candidate);
    }
  }
  return result;
}

}  // namespace sfpusim
