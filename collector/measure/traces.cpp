#include "collector/measure/traces.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <fstream>
#include <map>

#include "collector/import/batch.h"
#include "collector/import/import.h"
#include "collector/profile/calls.h"
#include "collector/record/journal_reader.h"
#include "collector/record/temporary_folder.h"
#include "compiler_core/model/error.h"

namespace perfdiff {
namespace {

namespace fs = std::filesystem;
using importers::InputFile;

constexpr int no_place = -1;

fs::path written(const fs::path& path, const std::string& content) {
  std::ofstream file(path, std::ios::binary);
  if (file << content << std::flush) return path;
  throw InputError(
      fmt::format("cannot write {}. Set TMPDIR to a folder with room.", path.string()));
}

// A worker's names are not trusted as paths, so the files are numbered.
std::vector<fs::path> write_files(const protocol::Trace& trace, const fs::path& folder) {
  std::vector<fs::path> paths;
  paths.reserve(trace.files.size());
  for (const auto& [name, content] : trace.files) {
    paths.push_back(written(folder / std::to_string(paths.size()), content));
  }
  return paths;
}

Profile profile_of_journal(const fs::path& folder, int64_t epoch_ns) {
  record::Journal journal = record::read_journal(folder, epoch_ns);
  Profile profile = trace::profile_of(journal.trace);
  profile.environment = {.runtime = "nvtx", .gpu = std::move(journal.gpu)};
  profile.losses = std::move(journal.losses);
  profile.format = "NVTX recording";
  return profile;
}

// A further file of the same format holds further calls.
void add_calls(const InputFile& file, Profile& profile) {
  const importers::Importer* importer = importers::importer_of(file);
  if (importer == nullptr || (!profile.ops.empty() && importer->format != profile.format)) return;
  Profile more = importer->read(file);
  more.format = importer->format;
  if (profile.ops.empty()) {
    profile = std::move(more);
    return;
  }
  Launch launch = adopt_launch(std::move(more), profile);
  std::vector<Iteration>& calls = profile.launches.front().iterations;
  for (Iteration& call : launch.iterations) {
    move_in_time(call, end_of(calls.back().span) - call.span.start_ns);
    calls.push_back(std::move(call));
  }
}

void add_as_companion(const InputFile& file, Profile& profile) {
  for (const importers::Companion* companion : importers::all_companions()) {
    if (companion->recognises(file)) companion->add_to(profile, file);
  }
}

// A runtime may number the copies that it inserts in another way in each process.
std::string key_of(const Op& op, bool by_name) {
  const auto shape_of = [](const std::vector<Operand>& operands) {
    return operands.empty() ? "" : fmt::to_string(fmt::join(operands.front().shape, "x"));
  };
  return fmt::format("{}\n{}\n{}\n{}", by_name || op.type.empty() ? op.name : "", op.type,
                     shape_of(op.inputs), by_name ? shape_of(op.outputs) : "");
}

std::vector<int> places_among(const std::vector<Op>& known, const std::vector<Op>& ops) {
  std::vector<int> places(ops.size(), no_place);
  std::vector<bool> is_taken(known.size());
  for (const bool by_name : {true, false}) {
    std::map<std::string, std::deque<int>> free;
    for (int place = 0; place < std::ssize(known); ++place) {
      if (!is_taken[place]) free[key_of(known[place], by_name)].push_back(place);
    }
    for (size_t op = 0; op < ops.size(); ++op) {
      if (places[op] != no_place) continue;
      std::deque<int>& twins = free[key_of(ops[op], by_name)];
      if (twins.empty()) continue;
      places[op] = twins.front();
      is_taken[twins.front()] = true;
      twins.pop_front();
    }
  }
  return places;
}

}  // namespace

Profile read_trace(const protocol::Trace& trace) {
  const TemporaryFolder folder;
  const std::vector<fs::path> paths = write_files(trace, folder.path());
  Profile profile;
  std::vector<InputFile> files;
  if (trace.journal_epoch_ns) {
    profile = profile_of_journal(folder.path(), *trace.journal_epoch_ns);
  } else {
    files = {paths.begin(), paths.end()};
    for (const InputFile& file : files) add_calls(file, profile);
  }
  files.emplace_back(written(folder.path() / "log", trace.log));
  if (profile.ops.empty()) add_calls(files.back(), profile);
  if (profile.ops.empty() || profile.launches.front().iterations.empty()) {
    throw InputError("it left no op times that perfdiff can read.");
  }
  for (const InputFile& file : files) add_as_companion(file, profile);
  if (!profile.batch) profile.batch = importers::batch_from_shapes(profile.ops);
  return profile;
}

void add_provenance(Profile& traced, const std::string& file, const std::string& bytes) {
  // Once it is open, the copy can go.
  const InputFile model = bytes.empty()
                              ? InputFile(file)
                              : InputFile(written(TemporaryFolder().path() / "model", bytes));
  if (importers::onnx_model_file.recognises(model))
    importers::onnx_model_file.add_to(traced, model);
}

Launch adopt_launch(Profile traced, Profile& profile) {
  std::vector<int> places = places_among(profile.ops, traced.ops);
  for (size_t op = 0; op < places.size(); ++op) {
    if (places[op] != no_place) continue;
    places[op] = static_cast<int>(profile.ops.size());
    profile.ops.push_back(std::move(traced.ops[op]));
  }
  for (Launch& earlier : profile.launches) {
    if (!earlier.choices.empty()) earlier.choices.resize(profile.ops.size());
  }
  Launch launch = std::move(traced.launches.front());
  if (launch.first_call) renumber_ops(*launch.first_call, places);
  for (Iteration& call : launch.iterations) renumber_ops(call, places);
  std::vector<Choice> choices(profile.ops.size());
  for (size_t op = 0; op < launch.choices.size(); ++op) {
    choices[places[op]] = std::move(launch.choices[op]);
  }
  launch.choices = std::move(choices);
  return launch;
}

}  // namespace perfdiff
