// Finding the brackets that hold values, in a text that may also hold prose, code and a log.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "io/number.hpp"
#include "io/text/source.hpp"

namespace sfpusim::text_input {

/// How likely brackets are to be the tensor that is meant, from the least.
enum class Standing : uint8_t {
  tuple,        ///< "(2, 3)", which is mostly a shape or a place.
  in_sentence,  ///< "for x in [0, 1]", "torch.rand([2, 3])"
  scalar,       ///< "tensor(1.5)"
  alone,        ///< "x = [1, 2]", or a list that starts its line.
  named,        ///< "tensor([1, 2])"
};

struct Opening {
  size_t at;
  size_t end;  ///< Past the closing bracket, or the end of the text.
  Standing standing;
};

/// The outermost brackets that open values, in order.
std::vector<Opening> find_openings(std::string_view text);

/// Whether the bracket at `at` opens values, and not a shape, a subscript, a unit or a prompt.
bool opens_values(std::string_view text, size_t at);

/// The line that `at` is on, up to there. A long one loses its start.
std::string_view line_before(std::string_view text, size_t at);

/// "torch.tensor", "np.array" and their kin.
bool ends_with_array_call(std::string_view text);

/// The length of "tensor(" or "np.float32(" at the front of `text`; 0 if no call that only gives a type is there.
size_t call_length(std::string_view text);

/// Takes the ")" or ", dtype=...)" that ends such a call.
std::optional<std::string_view> take_call_end(std::string_view& rest);

/// Takes a number from the front of `rest`, bare or in such a call.
std::optional<Number> take_number(std::string_view& rest);

inline std::string_view first_word(std::string_view text) {
  return text.substr(0, text.find_first_of(" \t\n,;[]{}()"));
}

inline std::string_view skip(std::string_view text, std::string_view padding) {
  const size_t first = text.find_first_not_of(padding);
  return text.substr(first == npos ? text.size() : first);
}

inline bool starts_with_any(std::string_view text, std::string_view characters) {
  return !text.empty() && characters.find(text[0]) != npos;
}

}  // namespace sfpusim::text_input
