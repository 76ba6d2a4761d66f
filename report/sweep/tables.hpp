// What the text and the page of a sweep both show.
#pragma once

#include "report/accuracy.hpp"
#include "verify/sweep/sweep.hpp"

namespace sfpusim {

std::vector<DType> operand_dtypes(const SweepSubject& subject);

/// "log on wormhole, bfloat16, 65,536 inputs"
std::string sweep_headline(const Sweep& sweep);

/// The golden, the ranges and the parameters.
std::string sweep_scope(const SweepSubject& subject);

/// One sentence for each way in which results are wrong without having a ULP error.
std::vector<std::string> sweep_faults(const Sweep& sweep);

/// Empty unless the sweep has group maxima.
std::string group_maxima_text(const SweepTally& tally);

TextTable outcome_table(const Tally& total);
TextTable worst_table(const std::vector<SweepPoint>& points, const SweepSubject& subject);

/// Neighbours that behave alike share a row, until there are no more than `most_rows`.
TextTable binade_table(const Sweep& sweep, size_t most_rows);

/// With several operands, only the rows that disagree.
TextTable special_table(const Sweep& sweep);

/// "3 of 7 differ from the golden"
std::string special_summary(const Sweep& sweep);

}  // namespace sfpusim
