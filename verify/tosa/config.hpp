// TOSA's compliance config: which rule and type each result has.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/binary.hpp"
#include "verify/json.hpp"
#include "verify/tosa/rules.hpp"

namespace sfpusim::tosa {

struct DataType {
  std::string_view name;  ///< As `data_type` spells it.
  int32_t code = 0;       ///< In the C interface.
  Stored stored = Stored::float32;
  int bits = 32;
  std::optional<FloatFormat> format;
};

std::span<const DataType> data_types();

struct Config {
  std::string tensor;
  std::string mode;
  Rule rule;
  std::optional<DataType> type;  ///< The configs of 2023 have none, and the implementation's type is taken.
  std::optional<Shape> shape;
};

/// `document` is a config, or a desc.json that holds one. An empty `tensor` picks the only one.
Config parse_config(const Json& document, std::string tensor);

}  // namespace sfpusim::tosa
