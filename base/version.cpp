#include "base/version.hpp"

namespace sfpusim {

std::string_view version() { return SFPUSIM_VERSION; }

}  // namespace sfpusim
