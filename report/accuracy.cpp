#include "report/accuracy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/expression.hpp"
#include "base/names.hpp"
#include "report/text.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {
namespace {

/// "1e-07" becomes "1e-7".
std::string plain_exponent(const std::string& number) {
  const size_t e = number.find('e');
  return e == std::string::npos ? number : fmt::format("{}e{}", number.substr(0, e), std::stoi(number.substr(e + 1)));
}

std::string value_text(double value, DType dtype) {
  if (std::isnan(value)) return "nan";
  if (is_integer(dtype)) return fmt::format("{:.0f}", value + 0.0);
  return std::abs(value) >= 1e9 ? plain_exponent(fmt::format("{:.8g}", value))
                                : plain_exponent(fmt::format("{}", static_cast<float>(value)));
}

}  // namespace

std::string titled_table(const std::string& title, const TextTable& table) {
  if (table.rows.size() < 2) return {};
  std::string alignment = table.alignment;
  std::ranges::replace(alignment, 'w', 'l');
  return fmt::format("\n{}\n{}", title, table_text(table.rows, alignment, 2));
}

std::string short_number(double value, int digits) {
  if (std::isnan(value)) return "nan";
  if (std::abs(value) >= std::pow(10, digits) && std::abs(value) < 1e5) return fmt::format("{:.0f}", value);
  return plain_exponent(fmt::format("{:.{}g}", value, digits));
}

std::string percentage(double share) {
  if (std::isnan(share)) return "-";
  if (share > 0 && share < 1e-4) return "<0.01%";
  if (share < 1 && share > 1 - 1e-4) return ">99.99%";
  return percent(std::round(share * 1e4) / 1e4, at_most_decimals(2));
}

std::string pcc_text(double pcc) {
  const double decimals = pcc < 1 ? std::ceil(-std::log10(1 - pcc)) + 1 : 0;
  return fmt::format("{:.{}f}", pcc, static_cast<int>(std::clamp(decimals, 6.0, 12.0)));
}

std::string params_text(const std::map<std::string, double>& params) {
  std::vector<std::string> parts;
  parts.reserve(params.size());
  for (const auto& [key, value] : params) parts.push_back(key + "=" + number_text(value));
  return join(parts);
}

std::string word_text(uint32_t word, DType dtype) { return value_text(value_of(word, dtype), dtype); }

std::string bits_text(uint32_t word, DType dtype) {
  if (is_32_bit(dtype)) return fmt::format("0x{:08x}", word);
  return fmt::format("0x{:04x}", is_integer(dtype) ? word : word >> 16);
}

std::vector<DType> input_dtypes(const Case& resolved) {
  std::vector<DType> dtypes;
  dtypes.reserve(resolved.inputs.size());
  for (const Input& input : resolved.inputs) dtypes.push_back(input.dtype.value_or(DType::bfloat16));
  return dtypes;
}

std::string operands_text(const SweepPoint& point, const std::vector<DType>& dtypes) {
  std::vector<std::string> parts;
  for (size_t i = 0; i < dtypes.size(); ++i) parts.push_back(word_text(point.operands.at(i), dtypes[i]));
  return join(parts);
}

std::string reference_text(const SweepPoint& point, DType dtype) {
  return value_text(round_to(point.golden, dtype), dtype);
}

Json points_json(const std::vector<SweepPoint>& points, const std::vector<DType>& dtypes, DType output_dtype) {
  Json list = Json::array();
  for (const SweepPoint& point : points) {
    Json json;
    const auto add_word = [&](const std::string& key, uint32_t word, DType dtype) {
      json[key] = json_number(value_of(word, dtype));
      json[key + "_bits"] = bits_text(word, dtype);
    };
    for (size_t i = 0; i < dtypes.size(); ++i) {
      add_word(i < 3 ? std::string(1, "xyz"[i]) : fmt::format("operand{}", i + 1), point.operands.at(i), dtypes[i]);
    }
    add_word("device", point.result, output_dtype);
    json["reference"] = json_number(round_to(point.golden, output_dtype));
    json["golden"] = json_number(point.golden);
    if (point.outcome == Outcome::special) {
      json["agrees"] = special_agrees(point, output_dtype);
    } else {
      json["ulp"] = json_number(point.ulp);
      json["outcome"] = name(point.outcome);
    }
    list.push_back(json);
  }
  return list;
}

size_t bins_used(const UlpHistogram& histogram) {
  return std::find_if(histogram.rbegin(), histogram.rend(), [](uint64_t n) { return n > 0; }).base() -
         histogram.begin();
}

Json histogram_json(const UlpHistogram& histogram) {
  Json bins = Json::array();
  for (size_t bin = 0; bin < bins_used(histogram); ++bin) {
    const double limit = bin + 1 < histogram.size() ? ulp_bin_limit(bin) : HUGE_VAL;
    bins.push_back({{"up_to_ulp", json_number(limit)}, {"count", histogram[bin]}});
  }
  return bins;
}

}  // namespace sfpusim
