// The document of `diff`, which python/sfpusim/program/diff.py makes, for a terminal, a pull request and CI.
#pragma once

#include <string>

#include "verify/json.hpp"

namespace sfpusim::program {

std::string diff_text(const Json& document);
std::string diff_markdown(const Json& document);
std::string diff_junit(const Json& document);

}  // namespace sfpusim::program
