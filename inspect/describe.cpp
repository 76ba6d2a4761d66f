#include "inspect/describe.hpp"

#include "base/error.hpp"
#include "verify/run.hpp"

namespace sfpusim {

Description describe(const Case& c) {
  Description description{.operands = op_signature(c.op, c.settings).operands};
  const std::vector<const Definition*> versions = builtin_versions(plain_name(c.op.name));
  for (CatalogEntry& entry : catalog()) {
    if (!versions.empty() && entry.name == versions[0]->name) description.entry = std::move(entry);
  }
  try {
    Op op = prepare(c).op;
    description.sources = op.sources;
    description.op = std::move(op);
  } catch (const Error& error) {
    if (versions.empty() || !c.settings.params.empty()) throw;
    description.obstacle = error.what();
    for (const Definition* version : versions) description.sources.push_back({version->where.file, version->text});
  }
  return description;
}

}  // namespace sfpusim
