// Recording and replaying traces, as text, JSON and JUnit XML.
#pragma once

#include <span>
#include <string>

#include "verify/json.hpp"
#include "verify/trace/record.hpp"
#include "verify/trace/replay.hpp"

namespace sfpusim {

std::string recording_text(const trace::Recording& recording);
Json recording_json(const trace::Recording& recording);

std::string replay_text(std::span<const trace::Replay> replays);
Json replay_json(std::span<const trace::Replay> replays);
std::string replay_junit(std::span<const trace::Replay> replays);

}  // namespace sfpusim
