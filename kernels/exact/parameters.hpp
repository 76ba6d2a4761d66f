// Reading the keywords of a builtin's call.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "arch/format.hpp"
#include "sim/tensor/tensor.hpp"

namespace sfpusim {

class Parameters {
 public:
  /// Refuses a keyword that is not among `known`. `owner` is the name of the call, for messages.
  Parameters(std::string_view owner, std::map<std::string, double> given, std::initializer_list<std::string> known);

  [[nodiscard]] bool flag(const std::string& name) const;
  [[nodiscard]] std::optional<double> number(const std::string& name) const;
  [[nodiscard]] std::optional<int> whole(const std::string& name, int least, int most) const;
  [[nodiscard]] DType float_dtype(const std::string& name, DType fallback) const;
  /// `dim` as an index into `shape`; a negative one counts from the end. A scalar takes 0 and -1, as in PyTorch.
  [[nodiscard]] std::optional<size_t> dimension(const Shape& shape) const;

  void require_float(DType operand) const;

 private:
  std::string owner_;
  std::map<std::string, double> given_;
};

}  // namespace sfpusim
