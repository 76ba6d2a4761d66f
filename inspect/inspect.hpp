// One element, through every launch and instruction.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "verify/run.hpp"

namespace sfpusim {

/// One element of a tensor on the device.
struct DeviceElement {
  std::string name;  ///< An operand's name, or the site that made it.
  DType dtype = DType::bfloat16;
  uint32_t word = 0;
  double value = 0;
};

struct InspectedInput {
  DeviceElement uploaded;
  double given = 0;  ///< Before rounding.
};

struct InspectedStep {
  std::string site;
  std::string call;
  std::string description;              ///< Of a step that is not a launch.
  size_t index = 0;                     ///< In this step's own result.
  std::vector<DeviceElement> operands;  ///< None for a step on whole arrays.
  std::vector<Observation> observations;
  DeviceElement result;
  std::optional<double> exact;  ///< The step's meaning on these same operands.
};

struct Inspection {
  Result result;
  size_t index = 0;
  Shape position;   ///< The same, as one coordinate for each dimension.
  size_t tile = 0;  ///< Where the result's element lies on the device.
  size_t face = 0;
  size_t core = 0;
  std::vector<InspectedInput> inputs;
  std::vector<InspectedStep> steps;
  DeviceElement output;
  std::optional<double> golden;
};

/// `where` is a row-major index, or a coordinate for each dimension. If it is empty, the worst element is taken.
Inspection inspect(const Prepared& prepared, const Shape& where, const Threads& host = {});
Inspection inspect(const Case& c, const Shape& where, const Threads& host = {});

}  // namespace sfpusim
