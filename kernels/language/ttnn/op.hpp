// An op as the installed ttnn computes it, on the card.
#pragma once

#include "kernels/language/op.hpp"
#include "kernels/language/ttnn/session.hpp"

namespace sfpusim {

/// Whether it is ttnn's that runs: for a built-in or an expression under `--release ttnn`, and with no release if the
/// library has only a stand-in for some part of it and ttnn is installed.
bool comes_from_ttnn(const OpSource& source, const OpSettings& settings);

/// A name for ttnn that the library does not know. Like a bare kernel, it has no meaning of its own.
bool only_ttnn_may_know(const OpSource& source, const OpSettings& settings);

/// `op`, which the library resolved, with its graph replaced by one step on the card.
Op on_the_card(Op op, const OpSource& source, const OpSettings& settings);

/// Those of the board that has as many as were asked for, or else those of the card's own grid.
int cores_on_card(Arch arch, int asked);

/// Whether these are the versions of an op from `on_the_card`, whose steps cannot be looked into from here.
bool ran_on_card(const std::vector<Provenance>& provenance);

/// Of the last run of an op from `on_the_card`.
language::CardCount last_card_count(const Op& op);

/// What python/sfpusim/program/op.py is asked for an op from `on_the_card`: one line, of fields with tabs between.
std::string ttnn_request(const Op& op);

}  // namespace sfpusim
