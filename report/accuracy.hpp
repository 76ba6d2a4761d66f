// Words and tables that the reports of sweeps, comparisons and explanations share.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "verify/json.hpp"
#include "verify/sweep/tally.hpp"

namespace sfpusim {

/// The first row is the heading. `alignment` has an 'l' or an 'r' for each column, or a 'w' for prose.
struct TextTable {
  std::vector<std::vector<std::string>> rows;
  std::string alignment;
};

/// Indented, and under `title` after a blank line. Empty if the table has no rows.
std::string titled_table(const std::string& title, const TextTable& table);

/// "0.25", "1500", "2e-7": `digits` significant digits, with no padding in the exponent.
std::string short_number(double value, int digits = 4);

/// "99.81%". A share that is not quite none or all never prints as 0% or 100%.
std::string percentage(double share);

/// Six decimals, or as many more as it takes to tell it from 1.
std::string pcc_text(double pcc);

/// "eps=0.25, dim=1"
std::string params_text(const std::map<std::string, double>& params);

/// The shortest text that names this value of the dtype.
std::string word_text(uint32_t word, DType dtype);

/// "0x3fa2": as many digits as the dtype has.
std::string bits_text(uint32_t word, DType dtype);

std::vector<DType> input_dtypes(const Case& resolved);

/// A point's operands, as in "1.5, -inf".
std::string operands_text(const SweepPoint& point, const std::vector<DType>& dtypes);

/// A point's golden, rounded to the dtype.
std::string reference_text(const SweepPoint& point, DType dtype);

/// The operands (`x`, `x_bits`, `y`...), `device`, `reference`, `golden`, and `ulp` and `outcome` or else `agrees`.
Json points_json(const std::vector<SweepPoint>& points, const std::vector<DType>& dtypes, DType output_dtype);

/// Up to the last bin that is not empty.
Json histogram_json(const UlpHistogram& histogram);
size_t bins_used(const UlpHistogram& histogram);

}  // namespace sfpusim
