#include "sim/typed_number.hpp"

#include "arch/names.hpp"
#include "sim/expression.hpp"

namespace sfpusim {

std::optional<double> typed_number(std::string_view text) {
  refuse_caret(text);
  try {
    return evaluate_scalar(parse_expression(lower_case(text), {}), {});
  } catch (const Error&) {
    return std::nullopt;
  }
}

void refuse_caret(std::string_view text) {
  if (text.find('^') == std::string_view::npos) return;
  fail(ErrorKind::usage, "in '{}', ^ is the XOR of integers; write ** for a power", text);
}

}  // namespace sfpusim
