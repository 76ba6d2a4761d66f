#include "report/program/comparison.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "base/names.hpp"
#include "base/wording.hpp"
#include "report/compare/ranking.hpp"
#include "report/explain_report.hpp"
#include "report/program/comparison_tables.hpp"
#include "report/program/report.hpp"

namespace sfpusim::program {
namespace {

double clock_of(const Json& row) { return chip(parse_arch(text_at(row, "arch"))).clock_ghz; }

/// The board, and as much of the installation as tells the rows apart.
void add_labels(Json& rows) {
  std::set<std::string> boards;
  std::set<std::string> pythons;
  std::set<std::string> versions;
  for (const Json& row : rows) {
    boards.insert(text_at(row, "board"));
    pythons.insert(text_at(row, "python"));
    versions.insert(text_at(row, "ttnn"));
  }
  const bool by_version = versions.size() == pythons.size() && !versions.contains("");
  for (Json& row : rows) {
    std::vector<std::string> parts;
    if (boards.size() > 1 || pythons.size() == 1) {
      std::string& board = parts.emplace_back(text_at(row, "board"));
      if (board == text_at(row, "arch")) board[0] = static_cast<char>(std::toupper(board[0]));
    }
    if (pythons.size() > 1) parts.push_back(by_version ? "ttnn " + text_at(row, "ttnn") : text_at(row, "python"));
    row["label"] = join(parts, " with ");
  }
}

const Json& row_named(const std::vector<const Json*>& rows, const std::string& label) {
  return **std::ranges::find(rows, label, [](const Json* row) { return text_at(*row, "label"); });
}

/// The op whose kind of work makes up most of the difference in `amount`.
template <class Amount>
std::pair<std::string, double> op_behind_gap(const Json& better, const Json& worse, Amount amount) {
  std::map<std::string, double> gaps;
  for (const auto& [op, total] : totals_by_op(worse)) gaps[op] += amount(worse, total);
  for (const auto& [op, total] : totals_by_op(better)) gaps[op] -= amount(better, total);
  if (gaps.empty()) return {};
  return *std::ranges::max_element(gaps, {}, [](const auto& gap) { return gap.second; });
}

std::string accuracy_paragraph(const std::vector<const Json*>& rows, const Ranking& groups) {
  const Json& best = row_named(rows, groups[0][0].name);
  const Json& worst = row_named(rows, groups.back().back().name);
  std::string text = accuracy_sentence(groups);
  const bool same_bits = std::ranges::all_of(rows, [&](const Json* row) {
    return std::ranges::equal(row->at("ops"), best.at("ops"),
                              [](const Json& a, const Json& b) { return a.at("sha256") == b.at("sha256"); });
  });
  if (same_bits) text += " Every op gives the same bits.";
  if (groups.size() > 1) {
    const auto [op, gap] = op_behind_gap(best, worst, [](const Json& row, const OpTotal& total) {
      return total.share * std::pow(number_at(row, "relative_error").value_or(0), 2);
    });
    if (gap > 0) text += fmt::format(" The gap comes most from {}.", op);
  }
  if (const Json causes = worst.value("causes", Json::array()); !causes.empty()) {
    text += fmt::format(" The leading cause{} is {}, with {} of the loss.",
                        same_bits ? "" : " on " + text_at(worst, "label"), cause_title(causes[0]),
                        share_text(number_from(causes[0].at("share"))));
  }
  return text;
}

std::string bounds_sentence(const Json& row) {
  double moving = 0;
  for (const Json& op : row.at("ops")) {
    const std::string bound = text_at(op, "bound");
    if (bound == "reading" || bound == "writing") moving += number_from(op.at("cycles"));
  }
  return fmt::format(" On {}, ops that are bound by reading or writing take {} of the time.", text_at(row, "label"),
                     moving == 0 ? "none" : share_text(moving / number_from(row.at("cycles"))));
}

std::string speed_paragraph(const std::vector<const Json*>& rows, const Ranking& groups) {
  if (groups.size() == 1) return speed_sentence(groups);
  const Json& fast = row_named(rows, groups[0][0].name);
  const Json& slow = row_named(rows, groups.back().back().name);
  const auto cycles = [](const Json& row) { return with_commas(std::llround(number_at(row, "cycles").value_or(0))); };
  const std::string clocks = clock_of(fast) == clock_of(slow)
                                 ? ""
                                 : fmt::format(", at {:.3g} GHz against {:.3g}", clock_of(fast), clock_of(slow));
  const std::string text =
      fmt::format("{} It takes {} cycles against {}{}", speed_sentence(groups), cycles(fast), cycles(slow), clocks);
  const double few = number_from(fast.at("cycles"));
  const double many = number_from(slow.at("cycles"));
  if (many <= few * tie_ratio) return text + ", so the gain is the clock's." + bounds_sentence(fast);
  const auto [op, gap] =
      op_behind_gap(fast, slow, [](const Json& /*row*/, const OpTotal& total) { return total.cycles; });
  return text + fmt::format(". {} saves the most: {} cycles.", op, with_commas(std::llround(gap))) +
         bounds_sentence(fast);
}

std::vector<std::string> conclusion_of(const Json& all) {
  const std::vector<const Json*> rows = rows_that_ran(all);
  std::vector<Contender> contenders;
  std::vector<std::string> failing;
  std::vector<std::string> versions;
  for (const Json* row : rows) {
    const double error = row->at("judged") ? number_at(*row, "relative_error").value_or(std::nan("")) : std::nan("");
    contenders.push_back({text_at(*row, "label"), {}, error, number_at(*row, "device_seconds").value_or(0)});
    if (!row->at("passed")) failing.push_back(contenders.back().name);
    add_once(versions, text_at(*row, "ttnn"));
  }
  std::vector<std::string> paragraphs;
  if (const Ranking groups = ranked(contenders, &Contender::error); !groups.empty()) {
    paragraphs.push_back(accuracy_paragraph(rows, groups));
  }
  if (const Ranking groups = ranked(contenders, &Contender::seconds); !groups.empty()) {
    paragraphs.push_back(speed_paragraph(rows, groups));
  } else if (std::ranges::any_of(rows, [](const Json* row) { return row->at("cycles").is_null(); })) {
    paragraphs.emplace_back(
        "Speed is not compared. Cycles are counted only on sfpusim's own card, under slow dispatch.");
  }
  paragraphs.push_back(failing.empty() ? "Every run passes." : fmt::format("It fails on {}.", series_text(failing)));
  if (versions.size() > 1) paragraphs.back() += fmt::format(" The runs differ in ttnn: {}.", series_text(versions));
  return paragraphs;
}

Json pair_of(const Json& rows, size_t first, size_t second) {
  const Json& a = rows[first].at("ops");
  const Json& b = rows[second].at("ops");
  Json pair{{"rows", {first, second}}, {"ops", std::max(a.size(), b.size())}, {"differing", 0}, {"first_op", nullptr}};
  for (size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    if (i < a.size() && i < b.size() && a[i].at("sha256") == b[i].at("sha256")) continue;
    const Json& op = i < b.size() ? b[i] : a[i];
    pair["differing"] = pair["differing"].get<size_t>() + 1;
    if (pair["first_op"].is_null()) pair["first_op"] = {{"index", i}, {"op", op.at("op")}, {"line", op.at("line")}};
  }
  return pair;
}

}  // namespace

Json comparison_json(Json rows) {
  add_labels(rows);
  Json pairs = Json::array();
  for (size_t i = 0; i < rows.size(); ++i) {
    if (!rows[i].at("unavailable").is_null()) continue;
    const std::optional<double> cycles = number_at(rows[i], "cycles");
    rows[i]["device_seconds"] = cycles ? Json(*cycles / clock_of(rows[i]) / 1e9) : Json();
    for (size_t earlier = 0; earlier < i; ++earlier) {
      if (rows[earlier].at("unavailable").is_null()) pairs.push_back(pair_of(rows, earlier, i));
    }
  }
  return {{"conclusion", conclusion_of(rows)}, {"rows", rows}, {"pairs", pairs}};
}

}  // namespace sfpusim::program
