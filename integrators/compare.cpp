#include <rhodes/integrators/compare.hpp>

#include <rhodes/core/names.hpp>
#include <rhodes/core/random.hpp>
#include <rhodes/integrators/sweep.hpp>

#include <algorithm>
#include <chrono>
#include <cstdio>

namespace rhodes {
namespace detail {
namespace {

template <class Work>
double seconds_for(const Work& work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

// The time of one of `repeat(count)`'s turns: the best of three runs, or of fewer that are long.
template <class Repeat>
double seconds_per_turn(double budget, double guess, const Repeat& repeat) {
  constexpr double max_turns = 2000;
  const auto count = static_cast<index_t>(std::clamp(budget / 3 / guess, 1.0, max_turns));
  double best = HUGE_VAL;
  double spent = 0;
  for (int run = 0; run < 3 && spent < 10 * budget; ++run) {
    const double seconds = seconds_for([&] { repeat(count); });
    best = std::min(best, seconds);
    spent += seconds;
  }
  return best / static_cast<double>(count);
}

template <real T>
class comparer {
 public:
  using builder = std::function<built_network<T>(const network_options&)>;

  comparer(const builder& build, const compare_options& options)
      : build_(build), options_(options) {}

  comparison run() {
    require(options_.seconds > 0 && options_.seconds <= 3600,
            "seconds must be above 0 and at most 3600, not ", options_.seconds);
    require(options_.members > 0, "there cannot be ", options_.members, " members to compare");
    result_.members = options_.members;
    choose_state();
    find_reference();
    double best = HUGE_VAL;
    for (const formulation which : all_formulations) {
      const comparison_row& row = result_.rows.emplace_back(try_out(which));
      if (!row.obstacle.empty() || row.step_seconds >= best) continue;
      best = row.step_seconds;
      result_.fastest = which;
    }
    return result_;
  }

 private:
  void choose_state() {
    const auto [model, report] = build_({.separate = options_.separate});
    result_.device = model->context().describe();
    result_.automatic = report;
    start_.assign(options_.state.begin(), options_.state.end());
    for (index_t i = 0; options_.state.empty() && i < model->size(); ++i) {
      start_.push_back(static_cast<T>(random_sequence{}.uniform(i)));
    }
    expected_ = evaluate(*model);
    result_.reference = report;
    const auto is_finite = [](T value) { return std::isfinite(value); };
    require(
        std::all_of(expected_.begin(), expected_.end(), is_finite),
        "f is not finite where it is to be compared: check the parameters, or give another state");
    if (options_.members == 1) return;
    const std::string shared = sweep_steps(*model, 0).formulation;
    if (shared.empty() || shared == name_of(report.formulation)) return;
    result_.automatic.formulation =
        choice_named<formulation>(shared, "formulation", all_formulations);
    result_.automatic.reason = text("it suits ", options_.members, " members");
  }

  sweep_result<T> sweep_steps(rhs<T>& model, index_t count) const {
    return sweep(model, members(options_.members), state<T>(model.context(), start_),
                 {0, dt * static_cast<double>(count)}, rk4(), {.keep_final_states = false});
  }

  // So short that no model leaves its domain; a step's cost does not depend on its length.
  static constexpr double dt = 0x1p-40;
  static solve_options rk4() {
    return {.method = method::rk4, .dt = dt, .on_warning = [](const auto&) {}};
  }

  void find_reference() {
    constexpr std::size_t max_nodes_for_all_pairs = 20'000;
    const formulation chosen = result_.reference.formulation;
    const bool complete = chosen == formulation::all_to_all;
    if (complete && start_.size() > max_nodes_for_all_pairs) return;
    try {
      const auto [model, report] = build_({complete ? chosen : formulation::gather, false});
      expected_ = evaluate(*model);
      result_.reference = report;
    } catch (const memory_error&) {
      return;  // The automatic choice stays the reference.
    }
  }

  std::vector<T> evaluate(rhs<T>& model) const {
    const state<T> x(model.context(), start_);
    state<T> dxdt(model.context(), model.size());
    model(x, dxdt, 0);
    return dxdt.to_host();
  }

  comparison_row try_out(formulation which) const {
    comparison_row row{.formulation = which};
    try {
      built_network<T> built;
      row.set_up_seconds = seconds_for([&] {
        built = build_({which, options_.separate});
        built.model->context().synchronize();
      });
      if (options_.on_progress) options_.on_progress(text("timing ", name_of(which)));
      row.separated = built.report.separated;
      row.bytes = built.report.bytes;
      row.difference = difference(evaluate(*built.model));
      time(*built.model, row);
      row.steps_separated =
          row.path == path::resident ? built.report.separated_when_resident : row.separated;
    } catch (const solve_error&) {
      throw;
    } catch (const error& refused) {
      if (which == result_.automatic.formulation) throw;
      return {.formulation = which, .obstacle = refused.what()};
    }
    return row;
  }

  double difference(const std::vector<T>& found) const {
    double largest = 0;
    double apart = 0;
    for (std::size_t i = 0; i < found.size(); ++i) {
      largest = max(largest, abs(double{expected_[i]}));
      apart = max(apart, abs(double{found[i]} - expected_[i]));
    }
    return apart == 0 ? 0 : apart / largest;
  }

  void time(rhs<T>& model, comparison_row& row) const {
    const context& ctx = model.context();
    state<T> x(ctx, start_);
    state<T> dxdt(ctx, model.size());
    const auto evaluations = [&](index_t count) {
      for (index_t i = 0; i < count; ++i) model.evaluate(x, dxdt, 0);
      ctx.synchronize();
    };
    row.evaluation_seconds =
        seconds_per_turn(options_.seconds, seconds_for([&] { evaluations(1); }), evaluations);
    dxdt = {};

    const auto steps = [&](index_t count) {
      if (options_.members == 1) {
        row.path = solve(model, x, {0, dt * static_cast<double>(count)}, rk4()).path;
        return;
      }
      const sweep_result<T> swept = sweep_steps(model, count);
      require(swept.formulation.empty() || swept.formulation == name_of(row.formulation), "the ",
              name_of(row.formulation), " formulation takes one member at a time");
      row.path = swept.path;
    };
    double guess = 4 * row.evaluation_seconds;
    if (options_.members > 1) {
      steps(1);
      guess = seconds_for([&] { steps(8); }) / 8;
    }
    row.step_seconds = seconds_per_turn(options_.seconds, guess, steps);
  }

  const builder& build_;
  const compare_options& options_;
  std::vector<T> start_;
  std::vector<T> expected_;
  comparison result_;
};

template <class... Values>
std::string printed(const char* format, Values... values) {
  char line[200];
  std::snprintf(line, sizeof line, format, values...);
  return line;
}

std::string duration_text(double seconds) {
  if (seconds < 0.9995e-3) return printed("%.3g us", seconds * 1e6);
  return seconds < 0.9995 ? printed("%.3g ms", seconds * 1e3) : printed("%.3g s", seconds);
}

const char* coupling_text(bool separated) { return separated ? "separated" : "by edge"; }

}  // namespace

template <real T>
comparison compare(const std::function<built_network<T>(const network_options&)>& build,
                   const compare_options& options) {
  return comparer<T>(build, options).run();
}

template comparison compare(const std::function<built_network<float>(const network_options&)>&,
                            const compare_options&);
template comparison compare(const std::function<built_network<double>(const network_options&)>&,
                            const compare_options&);

}  // namespace detail

const comparison_row& comparison::row(formulation which) const {
  const formulation wanted = which == formulation::automatic ? automatic.formulation : which;
  const auto found = std::ranges::find(rows, wanted, &comparison_row::formulation);
  detail::require(found != rows.end(), "the comparison has no row for ", name_of(wanted));
  return *found;
}

std::string comparison::table() const {
  using namespace detail;
  constexpr const char* format = "%c %-11s %-9s %10s %10s %-8s %10s %9s %10s\n";
  std::string lines = printed(format, ' ', "formulation", "coupling", "evaluation", "RK4 step",
                              "path", "memory", "set-up", "difference");
  std::string left_out;
  std::string mixed;
  for (const comparison_row& row : rows) {
    if (!row.obstacle.empty()) {
      left_out += text("Not run: ", row.obstacle, ".\n");
      continue;
    }
    if (row.steps_separated != row.separated) mixed = "The resident steps are separated.\n";
    lines += printed(
        format, row.formulation == fastest ? '*' : ' ',
        std::string(name_of(row.formulation)).c_str(), coupling_text(row.separated),
        duration_text(row.evaluation_seconds).c_str(), duration_text(row.step_seconds).c_str(),
        std::string(name_of(row.path)).c_str(), bytes_text(static_cast<double>(row.bytes)).c_str(),
        duration_text(row.set_up_seconds).c_str(), printed("%.1e", row.difference).c_str());
  }
  return text(lines, "\n* is the fastest per step",
              members > 1 ? text(" of ", members, " members") : "", " on the ", device,
              ".\nThe automatic choice is ", name_of(automatic.formulation), ": ", automatic.reason,
              ".\nThe reference is ", name_of(reference.formulation), ", ",
              coupling_text(reference.separated), ".\n", mixed, left_out);
}

}  // namespace rhodes
