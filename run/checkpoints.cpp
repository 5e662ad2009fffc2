#include <rhodes/run/checkpoints.hpp>

#include <rhodes/integrators/checkpoint/entries.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/run/outputs.hpp>
#include <rhodes/run/save_spool.hpp>

namespace rhodes::run {
namespace {

namespace fs = std::filesystem;
using detail::require;
using detail::text;

fs::path folder_of(const std::string& file) {
  return fs::weakly_canonical(fs::absolute(file).parent_path());
}

// Relative to the checkpoint, so that a folder can move with all that is in it.
std::string stored_path(const std::string& path, const std::string& checkpoint) {
  if (path.empty() || detail::is_written_directly(path)) return path;
  return fs::path(".") /
         (folder_of(path) / fs::path(path).filename()).lexically_relative(folder_of(checkpoint));
}

std::string restored_path(const std::string& path, const std::string& checkpoint) {
  if (!path.starts_with("./")) return path;
  return (folder_of(checkpoint) / path).lexically_normal().lexically_proximate(fs::current_path());
}

// Empty if the checkpoint, which is in `file`, has none.
std::string path_named(const char* entry, const checkpoint& made, const std::string& file) {
  return made.has(entry) ? restored_path(made.get<std::string>(entry), file) : "";
}

// Whether its run has ended, and written its result.
bool has_delivered(const checkpoint& made, const std::string& file) {
  const std::string out = path_named("program/out", made, file);
  if (!made.is_finished() || out.empty()) return made.is_finished();
  std::error_code absent;
  if (made.has("output/draft"))
    return !fs::exists(
        detail::resolved(out).replace_filename(made.get<std::string>("output/draft")), absent);
  // A sweep writes its result after its last checkpoint.
  return detail::is_written_directly(out) ||
         fs::last_write_time(out, absent) >= fs::last_write_time(file);
}

}  // namespace

checkpoint_writer::checkpoint_writer(const description& job, double bytes, supervisor& front)
    : job_(job), front_(front), stored_(job.stored) {
  if (!job.writes()) return;
  stored_.put("program/t0", job.span.start);
  stored_.put("program/out", stored_path(job.out, job.checkpoint));
  stored_.put("program/plot", stored_path(job.plot, job.checkpoint));
  std::vector<std::string> inputs = input_files(job);
  for (std::string& each : inputs) each = stored_path(each, job.checkpoint);
  stored_.put("program/inputs", std::move(inputs));

  std::error_code ignored;
  const bool exists = fs::exists(job.checkpoint, ignored);
  require(!detail::is_written_directly(job.checkpoint), "the checkpoint ", job.checkpoint,
          " must be a plain file");
  detail::draft_file::remove_abandoned(job.checkpoint);
  detail::draft_file(job.checkpoint).require_room(bytes);
  if (!exists || fs::file_size(job.checkpoint) == 0 ||
      fs::equivalent(job.checkpoint, job.resumed_file, ignored))
    return;
  try {
    const checkpoint earlier = read_checkpoint(job.checkpoint, job.ranks());
    must_set_aside_ = !has_delivered(earlier, job.checkpoint);
    if (!must_set_aside_) stale_saves_ = save_spool::path_in(earlier, job.checkpoint);
  } catch (const input_error& unread) {
    throw input_error(
        text(unread.what(), "; remove it, or give ", job.spell("checkpoint"), " another name"));
  }
}

void checkpoint_writer::set_earlier_aside() {
  std::string aside = job_.checkpoint + ".old";
  for (int number = 2; fs::exists(aside); ++number) aside = text(job_.checkpoint, ".old", number);
  fs::rename(detail::resolved(job_.checkpoint), aside);
  front_.report("note: ", text(job_.checkpoint, " was of an unfinished run, and is now ", aside));
}

void checkpoint_writer::write(checkpoint& made) {
  detail::share_entries(stored_, "", made);
  if (std::exchange(must_set_aside_, false)) set_earlier_aside();
  write_checkpoint(job_.checkpoint, made);
  std::error_code ignored;
  fs::remove(std::exchange(stale_saves_, {}), ignored);
}

void resume_from(description& job, const checkpoint& from, const std::string& file) {
  const double start = from.number(from.has("program/t0") ? "program/t0" : "run/start");
  require(job.span.start == start || job.span.start == from.time(), "the run in ", file,
          " began at t = ", start, " and has reached ", from.time(),
          ", so the interval must start at one of these, not at ", job.span.start);
  job.span.start = start;
  job.solving.resume = from;
  job.resumed_file = file;
  job.earlier_out = path_named("program/out", from, file);
  if (from.has("program/inputs")) {
    for (std::string& each :
         job.earlier_inputs.emplace(from.get<std::vector<std::string>>("program/inputs")))
      each = restored_path(each, file);
  }
  std::error_code absent;
  if (job.checkpoint != file && !fs::equivalent(job.checkpoint, file, absent)) return;
  job.checkpoint = file;
  if (job.out.empty()) job.out = job.earlier_out;
  if (job.plot.empty()) job.plot = path_named("program/plot", from, file);
}

void note_parameters(const std::vector<changed_parameter>& changes, const any_model& model,
                     supervisor& front) {
  std::string names;
  for (const changed_parameter& each : changes)
    names += (names.empty() ? "" : ", ") + detail::in_quotes(each.name);
  if (!names.empty() && !model.events_set_parameters())
    front.report("note: ", "the run went on with the checkpoint's " + names + ", not the model's");
}

}  // namespace rhodes::run
