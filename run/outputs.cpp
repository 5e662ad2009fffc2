#include <rhodes/run/outputs.hpp>

#include <rhodes/io/figure.hpp>
#include <rhodes/io/input/file_part.hpp>
#include <rhodes/io/results/draft_file.hpp>
#include <rhodes/io/results/file_claim.hpp>

#include <algorithm>

namespace rhodes::run {
namespace {

namespace fs = std::filesystem;
using detail::require;

void spare_inputs(const std::string& output, const description& job) {
  std::vector<std::string> inputs = input_files(job);
  if (output != job.checkpoint) inputs.push_back(job.resumed_file);
  for (const std::string& input : inputs) {
    std::error_code absent;
    require(!fs::equivalent(input, output, absent), "the output would replace the input ", input);
  }
}

bool holds_something(const std::string& path) {
  std::error_code absent;
  return !detail::is_written_directly(path) && fs::file_size(path, absent) > 0 && !absent;
}

}  // namespace

std::vector<std::string> input_words(const description& job) {
  std::vector<std::string> inputs = job.start;
  const bool is_file = job.found ? !job.found->is_built_in() : job.model != "gp";
  inputs.insert(inputs.end(), {is_file ? job.model : "", job.graph, job.grid.mask.value_or(""),
                               job.fitting.data, job.fitting.predict, job.delays, job.past});
  for (const auto* list :
       {&job.settings, &job.start, &job.sweeps, &job.layers, &job.layer_delays, &job.loss_data}) {
    for (const std::string& setting : *list)
      inputs.push_back(setting.substr(setting.find('=') + 1));
  }
  return inputs;
}

std::vector<std::string> input_files(const description& job) {
  if (job.earlier_inputs) return *job.earlier_inputs;
  std::vector<std::string> files;
  for (const std::string& word : input_words(job)) {
    // A checkpoint that lists no inputs was most likely made where they are.
    for (const fs::path& folder : {fs::path(), fs::path(job.resumed_file).parent_path()}) {
      const auto named = word.empty() ? std::nullopt : detail::file_part_in(folder / word);
      if (named && std::ranges::count(files, named->file) == 0) files.push_back(named->file);
    }
  }
  return files;
}

std::vector<std::shared_ptr<void>> claim_outputs(const description& job) {
  if (job.out.empty() && job.plot.empty() && job.checkpoint.empty() && !job.is_command()) return {};
  const bool has_result = !job.out.empty() || job.is_command();
  if (has_result) static_cast<void>(kind_of_result(job.out));
  std::vector<fs::path> outputs;
  std::vector<std::shared_ptr<void>> claims;
  for (const std::string& output : {job.out, job.plot, job.checkpoint}) {
    if (output.empty() || output == "-") continue;
    spare_inputs(output, job);
    std::error_code absent;
    outputs.push_back(fs::weakly_canonical(fs::absolute(output), absent));
    require(std::ranges::count(outputs, outputs.back()) == 1, output,
            " is named as two of the outputs");
    claims.push_back(detail::claim_file(output));
  }
  require(!job.solving.resume || job.checkpoint.empty() || job.checkpoint == job.resumed_file ||
              !job.solving.resume->has("program/spool"),
          "a sweep's checkpoint goes with its file of saves, so ", job.spell("checkpoint"),
          " cannot name another");
  // Before a large graph is read.
  if (has_result) result_writer::check(job.out, {});
  if (!job.plot.empty()) check_figure_path(job.plot);
  return claims;
}

void close_result(result_writer& out, bool is_good, const description& job, supervisor& front) {
  if (is_good) return out.finish();
  if (holds_something(job.out)) {
    front.report("", detail::text(job.out, " stays as it was, and ", out.leave().string(),
                                  " holds the run up to its failure"));
    return;
  }
  out.finish();
  if (job.out != "-") front.report("", job.out + " holds the run up to its failure");
}

bool wants_picture(const description& job, bool is_good) {
  return !job.plot.empty() && (is_good || !holds_something(job.plot));
}

}  // namespace rhodes::run
