// A solve that streams its saves to HDF5, and goes on from its checkpoint if there is one.
#include <rhodes/integrators/solve.hpp>
#include <rhodes/io/checkpoint_file.hpp>
#include <rhodes/io/read_values.hpp>
#include <rhodes/io/result_writer.hpp>
#include <rhodes/models/lorenz.hpp>

#include <cstdio>
#include <cstdlib>

namespace fs = std::filesystem;

namespace {

// Gives the last save that the file holds, or nothing if it is cancelled at `cancel_at`.
std::vector<double> run(const fs::path& result, const fs::path& restart, double cancel_at) {
  const rhodes::context ctx;
  rhodes::models::lorenz<double> model(ctx);
  rhodes::state<double> x(ctx, std::vector<double>{1, 0, 0});
  const rhodes::time_span span{0, 2000};
  rhodes::solve_options options{.save_every = 0.1};
  if (fs::exists(restart)) options.resume = rhodes::read_checkpoint(restart);

  rhodes::result_writer out(result, rhodes::layout_of_result(model, span, options), options.resume);
  options.on_checkpoint = [&](rhodes::checkpoint& made) {
    out.keep(made);
    rhodes::write_checkpoint(restart, made);
  };
  options.on_progress = [=](const rhodes::progress& now) { return now.time < cancel_at; };
  const auto done =
      rhodes::solve(model, x, span, options, [&](const auto& saved) { out.write(saved); });
  if (done.ending == rhodes::ending::cancelled) return {};
  out.finish();
  return rhodes::read_values(result, {.names = {"x", "y", "z"}});
}

}  // namespace

int main() try {
  std::string pattern = fs::temp_directory_path() / "rhodes-XXXXXX";
  const fs::path folder = mkdtemp(pattern.data());
  const bool was_cancelled = run(folder / "a.h5", folder / "a.checkpoint", 700).empty();
  const std::vector<double> resumed = run(folder / "a.h5", folder / "a.checkpoint", 1e9);
  const std::vector<double> unbroken = run(folder / "b.h5", folder / "b.checkpoint", 1e9);
  fs::remove_all(folder);
  std::printf("x(2000) = %.17g resumed, and %.17g unbroken\n", resumed.at(0), unbroken.at(0));
  return was_cancelled && resumed == unbroken ? 0 : 1;
} catch (const std::exception& failed) {
  std::fprintf(stderr, "%s\n", failed.what());
  return 2;
}
