// The card behind the C interface of ttsim's library, which is how tt-metal loads a simulator. docs/card.md has both it
// and the functions that sfpusim adds.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <thread>
#include <utility>

#include "base/files.hpp"
#include "base/float_mode.hpp"
#include "base/names.hpp"
#include "sim/card/card.hpp"

namespace sfpusim::card {
namespace {

namespace fs = std::filesystem;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// The word after `key`, in a file beside the path by which this library was opened.
std::string word_beside(const char* file, std::string_view key) {
  Dl_info own;
  dladdr(reinterpret_cast<void*>(&variable), &own);
  const fs::path path = fs::path(own.dli_fname).replace_filename(file);
  const std::string text = fs::exists(path) ? read_file(path) : "";
  const size_t at = text.find(key);
  const size_t first = at == std::string::npos ? at : text.find_first_not_of(" \"'", at + key.size());
  return first == std::string::npos ? "" : text.substr(first, text.find_first_of(" \"'\r\n", first) - first);
}

Board board_beside() {
  std::string name = word_beside("board", "");
  if (name.empty()) name = word_beside("soc_descriptor.yaml", "arch_name:");
  if (name.empty())
    fail(ErrorKind::usage, "the card's library needs soc_descriptor.yaml beside it: use `sfpusim card`");
  return parse_board(name);
}

void print(const std::string& text) { std::fprintf(stderr, "sfpusim: %s\n", text.c_str()); }

nlohmann::json json_of(const CardDiagnostic& diagnostic) {
  const auto& [kind, message, core, processor, pc, line, related, count] = diagnostic;
  return {{"kind", name(kind)},
          {"message", message},
          {"core", core},
          {"processor", name(processor)},
          {"file", line.innermost.file},
          {"line", line.innermost.line},
          {"kernel_file", line.in_kernel.file},
          {"kernel_line", line.in_kernel.line},
          {"related_file", related.innermost.file},
          {"related_line", related.innermost.line},
          {"count", count}};
}

nlohmann::json json_of(const CardTiming& timing, const Grid& grid, Arch arch) {
  nlohmann::json all{{"cycles", timing.cycles}};
  if (timing.launches != 0) all["bound"] = name(timing.bound());
  nlohmann::json& more = all["timing"] = {{"launches", timing.launches}, {"clock_ghz", chip(arch).clock_ghz}};
  for (size_t stage = 0; stage < stage_count; ++stage)
    more["stages"][name(static_cast<Stage>(stage))] = timing.by_stage[stage];
  for (const auto& [start, end, core, track, stage] : timing.spans) {
    const auto [x, y] = grid.cores[core].logical;
    more["spans"].push_back({x, y, track_names[track], name(stage), start, end});
  }
  return all;
}

/// The driver never makes two calls at once, so this is nearly always free, and then it costs half of what a mutex
/// does.
struct SpinLock {
  std::atomic_flag held;

  void lock() {
    while (held.test_and_set(std::memory_order_acquire)) std::this_thread::yield();
  }
  void unlock() { held.clear(std::memory_order_release); }
};

class Library {
 public:
  /// One call at a time, in the default floating-point mode, and with no exception let out.
  template <class Work>
  void guarded(Work work) noexcept {
    const std::scoped_lock lock(busy_);
    const DefaultFloatMode mode;
    try {
      work();
    } catch (const std::exception& error) {
      if (card_) return card_->journal.add_error(error.what());
      if (!std::exchange(has_failed_, true)) print(error.what());
    }
  }

  const Board& board() { return board_ ? *board_ : board_.emplace(board_beside()); }

  /// The driver starts and stops the library once just to see what is there, so the card is made at its first use.
  Card& card() {
    if (card_) return *card_;
    const std::string cache = variable("TT_METAL_CACHE");
    card_ = std::make_unique<Card>(CardSettings{
        .board = board(),
        .ignore_hazards = variable("SFPUSIM_IGNORE_HAZARDS") == "1",
        .threads = std::clamp<size_t>(std::strtoul(variable("SFPUSIM_THREADS").c_str(), nullptr, 10), 1, 256),
        .kernel_cache = cache.empty() ? fs::path(variable("HOME")) / ".cache/tt-metal-cache" : fs::path(cache),
        // Fast dispatch runs in kernels that never end, so nothing there marks off a launch.
        .counts_cycles = variable("SFPUSIM_CYCLES") == "1" && std::getenv("TT_METAL_SLOW_DISPATCH_MODE") != nullptr,
        .keeps_spans = variable("SFPUSIM_TIMELINE") == "1"});
    card_->set_host_memory(host_);
    card_->journal.listener = [this](const std::string& text) { quiet ? void() : print(text); };
    return *card_;
  }

  /// Only the driver loads cores, and a guard would cost more than such a write does.
  void write(uint64_t address, std::span<const uint8_t> from) {
    if (!card_ || !card_->write_on(address, from)) write_guarded(address, from);
  }

  void set_host_memory(HostMemory host) {
    host_ = host;
    if (card_) card_->set_host_memory(host);
  }

  void close() { card_.reset(); }

  const char* report() {
    nlohmann::json all{{"errors", nlohmann::json::array()},
                       {"diagnostics", nlohmann::json::array()},
                       {"cycles", nullptr},
                       {"bound", nullptr}};
    if (card_) {
      if (const std::optional<CardTiming> timing = card_->take_timing())
        all.update(json_of(*timing, card_->grid(), board().arch));
      all["errors"] = std::exchange(card_->journal.errors, {});
      for (const CardDiagnostic& each : std::exchange(card_->journal.diagnostics, {}))
        all["diagnostics"].push_back(json_of(each));
    }
    report_ = all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return report_.c_str();
  }

  Replay& replay() {
    std::optional<Replay>& running = card().replay();
    if (!running) fail(ErrorKind::usage, "no replay has been started");
    return *running;
  }

  const char* replayed() {
    const Replay& found = replay();
    nlohmann::json all{{"problem", found.problem},
                       {"matrix_instructions", found.matrix_instructions},
                       {"narrow_vector_dst", found.narrow_vector_dst}};
    for (const Replay::Worst& each : found.excursions) all["excursions"].push_back(each.source);
    all["vector_code"] = found.vector_code;
    for (size_t rung = 0; rung < found.worst.size(); ++rung) {
      all["rungs"].push_back({{"kind", tensix::shadow::rung_names[rung]},
                              {"source", found.worst[rung].source},
                              {"acted", found.worst[rung].coarseness > 0}});
    }
    report_ = all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    return report_.c_str();
  }

  bool quiet = false;

 private:
  [[gnu::noinline]] void write_guarded(uint64_t address, std::span<const uint8_t> from) {
    guarded([&] { card().write(address, from); });
  }

  SpinLock busy_;
  std::optional<Board> board_;
  HostMemory host_;
  std::unique_ptr<Card> card_;
  bool has_failed_ = false;
  std::string report_;
};

/// Never destroyed: the host's own static destructors close the device, and may run after this library's would.
Library& library = *new Library;

}  // namespace
}  // namespace sfpusim::card

using sfpusim::card::library;

#pragma GCC visibility push(default)
extern "C" {

void libttsim_init() {}

void libttsim_exit() {
  library.guarded([] { library.close(); });
}

void libttsim_set_pci_dma_mem_callbacks(void (*read)(uint64_t, void*, uint32_t),
                                        void (*write)(uint64_t, const void*, uint32_t)) {
  library.guarded([&] { library.set_host_memory({read, write}); });
}

uint32_t libttsim_pci_config_rd32(uint32_t device, uint32_t offset) {
  uint32_t value = ~0U;
  library.guarded([&] { value = sfpusim::card::pci_config(library.board().arch, device, offset); });
  return value;
}

void libttsim_pci_config_wr32(uint32_t /*device*/, uint32_t /*offset*/, uint32_t /*value*/) {}

void libttsim_pci_mem_rd_bytes(uint64_t address, void* to, uint32_t size) {
  library.guarded([&] { library.card().read(address, {static_cast<uint8_t*>(to), size}); });
}

void libttsim_pci_mem_wr_bytes(uint64_t address, const void* from, uint32_t size) {
  library.write(address, {static_cast<const uint8_t*>(from), size});
}

void libttsim_clock(uint32_t /*clocks*/) {
  library.guarded([] { library.card().advance(); });
}

// The driver wants these two to exist, and calls them only for Quasar.

void libttsim_tile_rd_bytes(uint32_t /*x*/, uint32_t /*y*/, uint64_t /*address*/, void* /*to*/, uint32_t /*size*/) {
  library.guarded(
      [] { library.card().journal.add_error("libttsim_tile_rd_bytes is for Quasar, which is not simulated"); });
}

void libttsim_tile_wr_bytes(uint32_t /*x*/, uint32_t /*y*/, uint64_t /*address*/, const void* /*from*/,
                            uint32_t /*size*/) {
  library.guarded(
      [] { library.card().journal.add_error("libttsim_tile_wr_bytes is for Quasar, which is not simulated"); });
}

const char* sfpusim_card_report() {
  const char* text = "{}";
  library.guarded([&] { text = library.report(); });
  return text;
}

// For python/sfpusim/program/inside.py alone.

void sfpusim_card_replay(int on) {
  library.guarded([&] { library.card().set_replay(on != 0); });
}

const char* sfpusim_card_replayed() {
  const char* text = "{}";
  library.guarded([&] { text = library.replayed(); });
  return text;
}

void sfpusim_card_label(uint32_t bit) {
  library.guarded([&] { library.replay().label(bit); });
}

/// Gives the number of cells, and writes up to `most`: each as its rungs, and then its excursions.
size_t sfpusim_card_labelled(double* to, size_t most) {
  size_t count = 0;
  library.guarded([&] {
    for (const auto& cell : library.replay().numbered) {
      if (++count > most) continue;
      to = std::ranges::copy(cell.rungs, to).out;
      *to++ = cell.excursions;
    }
  });
  return count;
}

void sfpusim_card_quiet() {
  library.guarded([] { library.quiet = true; });
}
}
#pragma GCC visibility pop
