// Reading graphs and writing results, in the folder that TMPDIR names.
#include "workloads.hpp"

#include <rhodes/core/random.hpp>
#include <rhodes/integrators/solve.hpp>
#include <rhodes/io/read_graph.hpp>
#include <rhodes/io/result_writer.hpp>
#include <rhodes/io/results/draft_file.hpp>
#include <rhodes/models/heat.hpp>

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <fstream>

namespace rhodes::bench {
namespace {

namespace fs = std::filesystem;
using detail::text;

fs::path scratch_file(const std::string& ending) {
  return fs::temp_directory_path() / text("rhodes-bench-", getpid(), ending);
}

double seconds_for(const std::function<void()>& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

double status_bytes(const std::string& key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(key)) return 1024 * std::stod(line.substr(key.size()));
  }
  return 0;
}

// Ten edges for each node, between random ends.
void load_edges(benchmark::State& timer, index_t edges, const std::string& kind) {
  const fs::path path = scratch_file(".txt");
  const index_t nodes = edges / 10;
  const random_sequence random{1};
  const auto node = [&](index_t k) {
    return static_cast<index_t>(random.uniform(k) * static_cast<double>(nodes));
  };
  const char* prefix = kind == "named" ? "node" : "";
  std::ofstream out(path);
  out << "source target" << (kind == "weighted" ? " weight\n" : "\n");
  for (index_t e = 0; e < edges; ++e) {
    out << prefix << node(3 * e) << ' ' << prefix << node(3 * e + 1);
    if (kind == "weighted") out << ' ' << random.uniform(3 * e + 2);
    out << '\n';
  }
  out.close();
  malloc_trim(0);
  const double before = status_bytes("VmRSS:");
  std::ofstream("/proc/self/clear_refs") << 5;
  std::vector<double> times;
  for ([[maybe_unused]] auto iteration : timer) {
    times.push_back(seconds_for([&] {
      benchmark::DoNotOptimize(read_graph(path, {.direction = direction::directed}).edges());
    }));
    timer.SetIterationTime(times.back());
    if (times.size() > 1) continue;
    const index_t graph_bytes =
        edges * (kind == "weighted" ? 16 : 8) + nodes * (kind == "named" ? 32 : 8);
    timer.counters["peak_over_graph"] =
        (status_bytes("VmHWM:") - before) / static_cast<double>(graph_bytes);
  }
  timer.counters["MB_per_s"] = static_cast<double>(fs::file_size(path)) / 1e6 / median(times);
  fs::remove(path);
}

// `compute` is the solve with no saves, and `disk` a plain write and sync of as many bytes.
void save_heat(benchmark::State& timer, const std::string& ending) {
  const grid cells{.x = {1000}, .y = {1000}};
  const time_span span{0, 100'000};
  const solve_options plain{.method = method::euler, .dt = 1};
  solve_options saving = plain;
  saving.save_every = 1000;
  models::heat<double> model(context(device::gpu), cells, {.diffusivity = 0.1});
  const state<double> start(model.context(), uniform(1, model.size()));
  const std::vector<double> noise = start.to_host();
  const fs::path path = scratch_file(ending);
  std::vector<double> compute;
  std::vector<double> disk;
  std::vector<double> both;
  for ([[maybe_unused]] auto iteration : timer) {
    state<double> x = start;
    compute.push_back(seconds_for([&] { solve(model, x, span, plain); }));
    x = start;
    both.push_back(seconds_for([&] {
      result_writer out(path, layout_of_result(model, span, saving));
      solve(model, x, span, saving, [&out](const snapshot<double>& saved) { out.write(saved); });
      out.finish();
    }));
    timer.SetIterationTime(both.back());
    const auto bytes = static_cast<index_t>(fs::file_size(path));
    fs::remove(path);
    disk.push_back(seconds_for([&] {
      detail::draft_file file(path);
      const std::string_view piece = detail::bytes_of(noise.data(), noise.size());
      for (index_t at = 0; at < bytes; at += std::ssize(piece))
        file.write_at(at, piece.substr(0, bytes - at));
      file.publish();
    }));
    fs::remove(path);
  }
  timer.counters["compute_s"] = median(compute);
  timer.counters["disk_s"] = median(disk);
  timer.counters["both_s"] = median(both);
  timer.counters["added"] = median(both) / std::max(median(compute), median(disk)) - 1;
}

}  // namespace

void add_file_benchmarks() {
  for (const std::string kind : {"plain", "weighted", "named"}) {
    for (const int millions : {1, 10}) {
      add(
          text("files/load-", kind, "-", millions, "m"),
          [=](benchmark::State& timer) { load_edges(timer, millions * 1'000'000, kind); }, 3);
    }
  }
  for (const std::string ending : {".h5", ".npy", ".csv"})
    add(
        "files/save-heat-1000" + ending, [=](benchmark::State& timer) { save_heat(timer, ending); },
        5);
}

}  // namespace rhodes::bench
