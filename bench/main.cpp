// sfpusim-bench: the engine's speed, beside ttsim's if the user has it.
#include <CLI/CLI.hpp>
#include <cstdio>
#include <filesystem>

#include "base/error.hpp"
#include "bench/report.hpp"

namespace sfpusim::bench {
namespace {

struct Options {
  std::string arch = "wormhole";
  std::string ttsim;
  std::string inputs = "ordinary";
  std::vector<std::string> ops;
  SfpiOptions sfpi;
  std::string list;
  std::vector<std::string> picked;
  Effort effort;
  int threads = 0;
  bool product = false;
  bool json = false;
};

void declare(CLI::App& app, Options& o) {
  app.add_option("OP", o.ops, "Built-in ops or kernel files to time beside the log kernel (default: ten built-in ops)");
  app.add_option("--ttsim", o.ttsim, "A libttsim.so to run the same instructions on")->type_name("PATH");
  app.add_option("--arch", o.arch, "wormhole (default) or blackhole");
  app.add_option("--inputs", o.inputs, "Values in (-4, 4), or of every exponent")
      ->check(CLI::IsMember({"ordinary", "all"}));
  app.add_option("--init", o.sfpi.init, "For SFPI source: the expression that runs once")->type_name("EXPR");
  app.add_option("--call", o.sfpi.call, "For SFPI source: the expression that runs on each face")->type_name("EXPR");
  app.add_option("--tt-metal", o.sfpi.tt_metal, "Where the headers and the SFPI compiler are")->type_name("DIR");
  auto* list = app.add_option("--list", o.list, "JSON lines that name tt-metal's kernels")->type_name("FILE");
  app.add_option("--pick", o.picked, "Only these of the list's kernels: a,b,c")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->needs(list);
  app.add_option("--rounds", o.effort.rounds, "Each figure is the median of this many (7)")->check(CLI::Range(1, 1000));
  app.add_option("--seconds", o.effort.seconds, "For each side of a round (0.05)")->check(CLI::Range(0.0, 60.0));
  app.add_option("--threads", o.threads, "Host threads (default: one for each processor)")->check(CLI::Range(1, 1024));
  app.add_flag("--product", o.product, "Also time whole commands, a sweep of all fp32 among them");
  app.add_flag("--json", o.json, "Print one JSON document");
}

std::vector<Kernel> chosen_kernels(const Options& o, Arch arch) {
  if (o.ops.empty() && o.list.empty()) return built_in_kernels(arch);
  std::vector<Kernel> kernels;
  if (!o.list.empty()) kernels = listed_kernels(o.list, o.picked, o.sfpi.tt_metal, arch);
  for (const std::string& op : o.ops) kernels.push_back(kernel_of({.name = op, .sfpi = o.sfpi}, arch));
  return kernels;
}

Figures figures_for(const Options& o) {
  Figures figures{.arch = parse_arch(o.arch), .inputs = o.inputs};
  if (figures.arch == Arch::grayskull) fail(ErrorKind::usage, "the benchmark's kernels need wormhole or blackhole");
  const int threads = thread_count({.count = o.threads});
  const Kernel log = log_kernel(figures.arch);
  const std::vector<Kernel> kernels = chosen_kernels(o, figures.arch);
  const std::vector<uint32_t> inputs = input_words(o.inputs == "all" ? Inputs::all : Inputs::ordinary);

  std::optional<Ttsim> ttsim;
  std::vector<bool> accepted(kernels.size());
  if (!o.ttsim.empty()) {
    const bool runs_log = Ttsim::accepts(o.ttsim, *log.program);
    for (size_t i = 0; runs_log && i < kernels.size(); ++i) accepted[i] = Ttsim::accepts(o.ttsim, *kernels[i].program);
    ttsim.emplace(o.ttsim, figures.arch);
    if (!runs_log) fail(ErrorKind::input, "{} cannot run the log kernel; ttsim v1.10.0 can", o.ttsim);
  }

  figures.log = measure(log, inputs, ttsim ? &*ttsim : nullptr, o.effort);
  figures.scaling = measure_scaling(log, inputs, threads, o.effort);
  for (size_t i = 0; i < kernels.size(); ++i) {
    figures.kernels.push_back(measure(kernels[i], inputs, ttsim && accepted[i] ? &*ttsim : nullptr, o.effort));
  }
  if (o.product) {
    const std::filesystem::path folder = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    figures.commands = time_commands(folder / "sfpusim", threads, o.effort.rounds);
  }
  return figures;
}

int run(int argc, char** argv) {
  CLI::App app("Times sfpusim's engine, and ttsim beside it. The status is 1 if their outputs differ.",
               "sfpusim-bench");
  Options options;
  declare(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  }
  const Figures figures = figures_for(options);
  std::fputs((options.json ? figures_json(figures) : figures_text(figures)).c_str(), stdout);
  return outputs_agree(figures) ? 0 : 1;
}

}  // namespace
}  // namespace sfpusim::bench

int main(int argc, char** argv) {
  try {
    return sfpusim::bench::run(argc, argv);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sfpusim-bench: %s\n", error.what());
    return 2;
  }
}
