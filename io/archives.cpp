#include "io/archives.hpp"

#include <algorithm>

#include "base/names.hpp"

namespace sfpusim {

size_t choose_member(std::span<const std::string> names, std::string_view member) {
  if (names.empty()) fail(ErrorKind::input, "it holds no tensor");
  if (member.empty() && names.size() == 1) return 0;
  const auto found = std::ranges::find(names, member);
  if (found != names.end()) return found - names.begin();

  constexpr size_t listed = 20;
  const std::string list = join(names.first(std::min(names.size(), listed))) + (names.size() > listed ? ", ..." : "");
  if (member.empty()) fail(ErrorKind::input, "it holds {} tensors; pick one as FILE:NAME, from {}", names.size(), list);
  fail(ErrorKind::input, "it has no tensor '{}', only {}{}", member, list, suggestion(member, names));
}

}  // namespace sfpusim
