// A ttnn program's document, which python/sfpusim/program makes, as text and as a page.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/json.hpp"

namespace sfpusim::program {

std::string text(const Json& document);
std::string page(const Json& document);

/// Empty for null, and for a key that is not there.
std::string text_at(const Json& object, const char* key);
std::optional<double> number_at(const Json& object, const char* key);

/// "model.py on wormhole, ttnn 0.81.1, 9 ops"
std::string title(const Json& document);

/// "fidelity in ttnn.matmul, line 15 (llk_math_matmul.h:120)"
std::string cause_title(const Json& cause);

/// A heading, the program as it is, and each remedy that changes something.
std::vector<std::vector<std::string>> remedy_rows(const Json& document);

/// The card's diagnostics, each with its op and core.
std::vector<std::string> diagnostic_texts(const Json& document);

}  // namespace sfpusim::program
