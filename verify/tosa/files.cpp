#include "verify/tosa/files.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "io/errors.hpp"
#include "io/npy.hpp"
#include "verify/tosa/stored.hpp"

namespace sfpusim::tosa {
namespace {

/// The result points into `bytes`.
StoredTensor open_npy(const std::string& path, std::string& bytes) {
  bytes = read_file(path);
  return naming_errors(path, [&] {
    StoredTensor tensor = parse_npy(bytes);
    require_size(tensor, tensor.bytes.size());
    return tensor;
  });
}

DataType type_of(const StoredTensor& implementation) {
  const auto found = std::ranges::find(data_types(), implementation.type, &DataType::stored);
  if (found == data_types().end()) {
    fail(ErrorKind::input, "the implementation is {}, which is not a TOSA type, and the config has no data_type",
         name(implementation.type));
  }
  return *found;
}

}  // namespace

FileVerdict verify_files(const Files& files) {
  const Json document = parse_json(read_text(files.config), files.config);
  const Config config = naming_errors(files.config, [&] { return parse_config(document, files.tensor); });
  std::string bytes[3];
  const StoredTensor reference = open_npy(files.reference, bytes[0]);
  const StoredTensor implementation = open_npy(files.implementation, bytes[1]);
  const auto bounds = files.bounds.empty() ? std::nullopt : std::optional(open_npy(files.bounds, bytes[2]));
  if (config.shape && element_count(*config.shape) != element_count(reference.shape)) {
    fail(ErrorKind::input, "{} gives shape {}, but {} has shape {}", files.config, sfpusim::to_string(*config.shape),
         files.reference, sfpusim::to_string(reference.shape));
  }
  const DataType type = config.type ? *config.type : type_of(implementation);
  return {config.tensor, config.mode, std::string(type.name),
          verify_stored(config.rule, type, reference, implementation, bounds)};
}

}  // namespace sfpusim::tosa
