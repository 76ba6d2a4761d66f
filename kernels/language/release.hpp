// The month of tt-metal whose kernels and graphs are used.
#pragma once

#include <compare>
#include <string>
#include <string_view>

namespace sfpusim {

struct Release {
  int yyyymm = 999912;  ///< By default later than every version, so the newest.

  friend constexpr auto operator<=>(Release a, Release b) { return a.yyyymm <=> b.yyyymm; }
  friend constexpr bool operator==(Release, Release) = default;
};

/// Whichever ttnn is installed, on the card.
inline constexpr Release ttnn_release{999913};

/// "2025-06", a date in that month, "newest" or "ttnn".
Release parse_release(std::string_view text);
std::string to_string(Release release);

/// The date of the newest version in the library.
Release newest_release();

}  // namespace sfpusim
