#include "verify/trace/record.hpp"

#include <filesystem>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "io/generate.hpp"
#include "io/tensor_file.hpp"
#include "kernels/language/ttnn/op.hpp"
#include "verify/sweep/plan.hpp"
#include "verify/trace/file.hpp"
#include "verify/trace/subjects.hpp"

namespace sfpusim::trace {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_embedded = 1024;

/// A pipe, or a name such as /dev/stdin, will not give the same values again.
bool can_be_read_again(const std::string& spec) {
  std::error_code ignored;
  const std::string file = split_member(spec).first;
  return fs::is_regular_file(file, ignored) && !file.starts_with("/dev/fd/") && file != "/dev/stdin";
}

/// `files` are those that the trace reads.
void make_room(const std::string& path, const std::vector<std::string>& files) {
  std::error_code told_below;
  for (const std::string& file : files) {
    if (fs::equivalent(file, path, told_below)) {
      fail(ErrorKind::usage, "the trace would replace '{}', which it reads", file);
    }
  }
  fs::create_directories(fs::path(path).parent_path(), told_below);
  require_writable(path);
}

Recording saved(const std::string& path, const Trace& trace) {
  Recording recording{path,          {}, trace.budget, over_budget(trace.budget, trace.snapshot, trace.snapshot), {},
                      trace.snapshot};
  save(path, trace);
  return recording;
}

/// A file is named for its contents, so writing it never spoils the trace that is about to be replaced.
void move_to_file(std::optional<Array>& data, std::string& spec, Recording& recording) {
  if (!data || data->size() <= most_embedded) return;
  const std::string key = digest(digest_of(*data) + to_string(data->shape()) + std::string(name(data->element())));
  const std::string file = fmt::format("{}-{}.npy", fs::path(recording.path).stem().string(), key.substr(0, 12));
  spec = fs::path(recording.path).replace_filename(file).string();
  write_npy(spec, *data);
  recording.data_files.push_back(spec);
  data.reset();
}

/// The resolved case, with every value somewhere that a replay will find it.
Case lasting_case(const Case& asked, const Prepared& prepared, Recording& recording) {
  Case c = prepared.resolved;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Input& input = c.inputs[i];
    if (!input.data && is_generated(input.spec)) continue;
    if (!input.data && can_be_read_again(input.spec)) {
      input.shape = asked.inputs.at(i).shape;  // A file that grows is then a difference, not an error.
      continue;
    }
    input.data = prepared.given[i];
    move_to_file(input.data, input.spec, recording);
  }
  if (names_golden_file(c.golden) && !can_be_read_again(c.golden)) c.golden_data = prepared.golden;
  move_to_file(c.golden_data, c.golden, recording);
  return c;
}

}  // namespace

std::vector<std::string> data_files_of(const Case& c) {
  std::vector<std::string> files;
  for (const Input& input : c.inputs) {
    if (!input.data && !is_generated(input.spec)) files.push_back(split_member(input.spec).first);
  }
  if (!c.golden_data && names_golden_file(c.golden)) files.push_back(split_member(c.golden).first);
  return files;
}

Recording record(const Case& c, const std::string& path, const Budget& budget, const Threads& host) {
  const Prepared prepared = prepare(c, host);
  std::vector<std::string> files = data_files_of(prepared.resolved);
  files.insert(files.end(), prepared.op.files.begin(), prepared.op.files.end());
  make_room(path, files);
  auto [result, snapshot] = observe(prepared, host);
  Recording recording{path, std::move(result), budget, over_budget(budget, snapshot, snapshot), {}, snapshot};
  save(path, {lasting_case(c, prepared, recording), budget, std::move(snapshot)});
  return recording;
}

Recording record_sweep(Case c, const std::vector<SweepRange>& ranges, const std::string& path, const Budget& budget,
                       const Threads& host) {
  if (budget.pcc) fail(ErrorKind::usage, "a sweep has no PCC, so its budget is ulp=U or cycles=N");
  if (c.settings.release == Release{}) {
    c.settings.release = comes_from_ttnn(c.op, c.settings) ? ttnn_release : newest_release();
  }
  make_room(path, plan_sweep(c, ranges).op.files);
  return saved(path, {.c = c, .budget = budget, .snapshot = observe_sweep(c, ranges, host), .ranges = ranges});
}

Recording record_program(const ProgramRun& program, const ProgramRunner& runner, const std::string& path,
                         const Budget& budget) {
  make_room(path, {program.path});
  return saved(path, {.budget = budget, .snapshot = observe_program(runner(program)), .program = program});
}

}  // namespace sfpusim::trace
