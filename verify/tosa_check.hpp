// The `tosa` check of a run: which of TOSA's rules a golden falls under, and its verdict.
#pragma once

#include "verify/run.hpp"

namespace sfpusim {

/// Whether the golden, or the op if the golden is a file, ends in a product. TOSA's bound is then the default check.
bool is_product(const Prepared& prepared);

/// Adds the check and its warnings. Refuses a golden for which TOSA has no rule.
void add_tosa_check(const Prepared& prepared, const Array& output, const Threads& host, Verdict& verdict);

}  // namespace sfpusim
