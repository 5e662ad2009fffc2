#include <rhodes/rhs/stencil/trips/trips.hpp>

#include <rhodes/rhs/stencil/trips/deep_halo.hpp>

#include <algorithm>
#include <span>
#include <utility>

namespace rhodes::detail {
namespace {

constexpr double seconds_per_run = 0.25;
// Bytes for each thread: the frame of a library's function, and what a hurried compiler leaves only
// if whole arrays stay in memory.
constexpr std::size_t harmless_spill = 48;
constexpr std::size_t max_hurried_spill = 448;
// Unhurried, a kernel takes three times as long to compile.
constexpr std::size_t spill_worth_a_slow_compile = 160;

std::string braced(const auto* first, int count) {
  std::string listed;
  for (int i = 0; i < count; ++i) listed += text(first[i], ",");
  return "{" + listed + "}";
}

std::string source_of(const stage_group& group) {
  std::string rows;
  for (int row = 0; row <= group.rough_row(); ++row)
    rows += braced(group.rows[row], group.stages) + ",";
  return text("{", group.stages, ",", group.first, ",", group.end, ",", group.first_same_as_last,
              ",", braced(group.fractions, group.stages), ",{", rows, "}}");
}

std::string source_of(const trip_form& form) {
  std::string spreading;
  for (const field_set each : form.spreading) spreading += text(each, "U,");
  return text("{", source_of(form.group), ",", form.summing_stage, ",", form.is_attempt, ",",
              form.is_noisy, ",", form.has_one_tolerance, ",", braced(form.patch, 3), ",",
              form.threads, ",", form.blocks, ",", form.streamed_steps, ",", form.unroll, ",",
              form.prefetches, ",wall_kind(", static_cast<int>(form.walls), "),", form.wall_axes,
              ",", form.has_mask, ",", form.is_split, ",{", spreading, "},", form.with_halo, "U,",
              form.materials, ",", braced(form.material_offsets, form.materials), ",",
              form.fills_taps, "}");
}

template <real T>
std::string describe(const step_trips<T>& trips) {
  if (trips.groups.size() > 1)
    return text("a step in ", trips.groups.size(), " trips through memory");
  if (trips.steps_per_turn == 1) return "a whole step in each trip through memory";
  return text(trips.steps_per_turn, " steps in each trip through memory");
}

}  // namespace

template <real T>
class stencil_trips<T>::launcher final : public step_trips<T> {
 public:
  launcher(const stencil_trips& owner, const trip_choice& choice, bool is_hurried)
      : owner_(owner), first_form_(choice.trips.front().form), is_hurried_(is_hurried) {
    this->steps_per_turn = choice.steps;
    this->error_sums = choice.trips.back().shape.tiles();
    const auto steps = static_cast<index_t>(seconds_per_run / choice.seconds_per_step);
    this->longest_run =
        choice.steps *
        std::max<index_t>(std::min(steps, tuning::max_blocked_steps) / choice.steps, 1);
    // No rank may overwrite the start of a turn that another refuses.
    if (owner.part_ != nullptr) this->longest_run = choice.steps;
    gpu_backend& gpu = gpu_of(owner.context_);
    index_t most_resident = 0;
    for (const chosen_trip& each : choice.trips) {
      this->groups.push_back(each.form.group);
      trip& made = trips_.emplace_back(
          each.shape, owner.program_.trip_kernel(source_of(each.form), is_hurried),
          launch_shape{each.shape.tiles(), each.shape.warps() * warp_lanes, each.shared_bytes});
      made.resident = gpu.resident_blocks(made.kernel, made.launch);
      spilled = std::max(spilled, gpu.spilled_bytes(made.kernel));
      made.ghost_planes = each.halo[owner.problem_.dimensions - 1];
      fits = fits && made.resident >= (tiles_meet(made) ? made.launch.blocks : 1);
      if (tiles_meet(made)) most_resident = std::max(most_resident, made.resident);
    }
    totals_ = {owner.context_, 2 * most_resident};
    arrivals_ = zeroed_buffer<unsigned>(owner.context_, most_resident);
  }

  /// False if the ranks have not all chosen the same trips, as on GPUs of different kinds.
  bool open_halos() {
    const stencil_trips& all = owner_;
    const auto is_shared = [&all](int own) {
      return std::ranges::count(all.context_.ranks().from_each(own), own) ==
             all.context_.ranks().size();
    };
    if (!is_shared(this->steps_per_turn) || !is_shared(static_cast<int>(trips_.size())))
      return false;
    for (std::size_t k = 0; k < trips_.size(); ++k) {
      trips_[k].ghosts = std::make_unique<deep_halo<T>>(
          all.context_, *all.part_, all.problem_.dimensions - 1, trips_[k].ghost_planes,
          this->groups[k], all.problem_.fields);
    }
    return true;
  }

  void run(const trip_work<T>& work) const override {
    const gpu_backend& gpu = gpu_of(owner_.context_);
    trip_arguments<T> arguments = owner_.arguments_;
    arguments.totals.terms = totals_.data();
    arguments.totals.arrivals = arrivals_.data();
    arguments.work = work;
    arguments.work.members.equations = work.members.equations_or(owner_.parameters_.equations());
    const trip& first = work.taps.rows != nullptr ? tapped_ : trips_.front();
    const bool may_stay = trips_.size() == 1 && !first.shape.streams && !first.ghosts &&
                          gpu.properties().cooperative_launch &&
                          first.launch.blocks * work.members.count <= first.resident;
    for (index_t left = work.steps.count; left > 0;) {
      arguments.steps_per_turn = static_cast<int>(std::min<index_t>(left, this->steps_per_turn));
      arguments.turns = may_stay ? static_cast<int>(left / arguments.steps_per_turn) : 1;
      if (work.first_in_result) arguments.work.derivatives[0] = arguments.work.to;
      launch(first, arguments);
      for (const trip& each : std::span(trips_).subspan(1)) launch(each, arguments);
      const index_t taken = index_t{arguments.turns} * arguments.steps_per_turn;
      left -= taken;
      arguments.work.steps.first += taken;
      arguments.work.taps.first -= static_cast<int>(taken);
      if (arguments.turns % 2 == 1) std::swap(arguments.work.from, arguments.work.to);
    }
  }

  [[nodiscard]] bool fills_taps() const override {
    const trip& plain = trips_.front();
    if (trips_.size() > 1 || plain.shape.streams || plain.ghosts) return false;
    if (tapped_.kernel == nullptr) {
      trip_form form = first_form_;
      form.fills_taps = true;
      tapped_ = {plain.shape, owner_.program_.trip_kernel(source_of(form), is_hurried_),
                 plain.launch};
      tapped_.resident = gpu_of(owner_.context_).resident_blocks(tapped_.kernel, plain.launch);
    }
    return tapped_.resident >= (tiles_meet(plain) ? plain.launch.blocks : 1);
  }

  std::size_t spilled = 0;
  bool fits = true;

 private:
  struct trip {
    trip_shape shape;
    kernel_handle kernel = nullptr;
    launch_shape launch;  ///< For one member.
    index_t resident = 0;
    int ghost_planes = 0;
    std::unique_ptr<deep_halo<T>> ghosts{};
  };

  [[nodiscard]] bool tiles_meet(const trip& each) const {
    return !owner_.problem_.reduced.empty() && each.launch.blocks > 1;
  }

  // Where tiles meet, a launch takes only as many members as the GPU holds at once.
  void launch(const trip& each, trip_arguments<T>& arguments) const {
    if (each.ghosts) each.ghosts->prepare(arguments);
    std::copy_n(each.shape.axes, 3, arguments.axes);
    const index_t tiles = each.launch.blocks;
    const index_t members = arguments.work.members.count;
    const index_t at_once = tiles_meet(each) ? each.resident / tiles : members;
    launch_shape shape = each.launch;
    shape.cooperative = arguments.turns > 1 || tiles_meet(each);
    shape.starts_early = !shape.cooperative && arguments.work.marks == nullptr;
    for (index_t first = 0; first < members; first += at_once) {
      arguments.first_block = static_cast<unsigned>(first * tiles);
      shape.blocks = tiles * std::min(at_once, members - first);
      gpu_of(owner_.context_).launch(each.kernel, shape, arguments);
    }
  }

  const stencil_trips& owner_;
  trip_form first_form_;
  bool is_hurried_;
  std::vector<trip> trips_;
  mutable trip tapped_{};
  buffer<double> totals_;
  buffer<unsigned> arrivals_;
};

template <real T>
stencil_trips<T>::stencil_trips(const context& ctx, const stencil_program<T>& program,
                                const domain<T>& where, const parameter_store<T>& parameters,
                                const apply_arguments<T>& walls, const slab<T>* part)
    : context_(ctx),
      program_(program),
      parameters_(parameters),
      part_(part),
      problem_(ctx, program, where, part),
      arguments_{.grid = where.grid,
                 .totals = {.open_cells = static_cast<double>(where.open_cells)},
                 .rules = walls.rules,
                 .mask = walls.mask,
                 .shares = walls.shares} {
  const index_t listed =
      part != nullptr ? ctx.ranks().sum(part->listed_cells()) : walls.boundary_count;
  problem_.listed_share = static_cast<double>(listed) / static_cast<double>(where.grid.size);
  if (problem_.form.walls != wall_kind::mirrors) return;
  const field_set spreading = problem_.form.all_spreading();
  for (int field = 0; field < where.fields(); ++field) {
    // An obstacle's rule differs between axes only for a flux, which is not of this kind.
    for (int wall = 0; wall <= obstacle_number(0) && has_field(spreading, field); ++wall) {
      const ghost_rule<T>& rule = where.rule(field, wall, 0);
      T* const mirror = arguments_.mirrors[rank_in(spreading, field)][wall];
      mirror[0] = rule.weights[0];
      mirror[1] = rule.of_value * rule.value;
    }
  }
}

// The estimate of registers knows little of the equations, so the compiler has the last word.
template <real T>
auto stencil_trips<T>::build(const trip_problem& problem, const trip_request& request) const
    -> std::unique_ptr<launcher> {
  double seconds = request.is_asked ? infinity : fused_seconds(problem, request);
  // Its calls have frames that would count as spills.
  const bool has_calls = problem.form.walls == wall_kind::any;
  const trip_choice usual = choose_trips(problem, request, 0);
  std::unique_ptr<launcher> best;
  bool is_hurried = true;
  for (const int spare : {-24, 0, 24, 64}) {
    const trip_choice choice = spare == 0 ? usual : choose_trips(problem, request, spare);
    if (spare < 0 && (has_calls || 1.15 * choice.seconds_per_step > usual.seconds_per_step))
      continue;
    if (!(choice.seconds_per_step < seconds)) break;
    auto made = std::make_unique<launcher>(*this, choice, is_hurried);
    if (made->spilled > max_hurried_spill * (has_calls ? 2 : 1) && spare >= 0 &&
        std::exchange(is_hurried, false))
      made = std::make_unique<launcher>(*this, choice, false);
    const std::size_t spilled = has_calls || made->spilled <= harmless_spill ? 0 : made->spilled;
    const double likely =
        choice.seconds_per_step * (1 + static_cast<double>(spilled) / spill_that_doubles_time);
    if (!made->fits || likely >= seconds) continue;
    best = std::move(made);
    // A further compile must promise more than this.
    seconds = 0.95 * likely;
    if (spilled <= (is_hurried ? 0 : spill_worth_a_slow_compile)) break;
  }
  return best;
}

template <real T>
planned_trips<T> stencil_trips<T>::plan(const trip_request& request) const {
  trip_problem problem = problem_;
  trip_form& form = problem.form;
  // Either way of reading a material is right, so it may cease to be an array.
  for (const parameter_info& each : parameters_.list()) {
    if (each.kind == parameter_kind::per_cell && !each.value && problem.may_hold_materials &&
        form.materials < max_held_materials)
      form.material_offsets[form.materials++] =
          static_cast<int>(parameters_.member(each.name).offset);
  }
  form.group = request.step;
  const auto [found, is_new] =
      planned_.try_emplace(text(source_of(form), request.is_attempt, request.is_noisy,
                                request.has_one_tolerance, request.is_asked, request.members));
  try {
    if (is_new) {
      std::unique_ptr<launcher> made = build(problem, request);
      if (part_ == nullptr || (!context_.ranks().any(!made) && made->open_halos()))
        found->second = std::move(made);
    }
  } catch (...) {
    planned_.erase(found);
    throw;
  }
  if (!found->second) {
    return {.reason = problem.reduced.empty() ? "no tile fits, or none would be faster"
                                              : "a reduction needs the whole grid at each stage, "
                                                "and tiles cannot hold it, or would be no faster"};
  }
  return {found->second.get(), describe(*found->second)};
}

// Measured on an H100. The kernels for Euler and RK4 exchange by shuffles, draw noise for four
// cells at once, and mirror wide stencils in registers. They lose on small grids and with many
// fields.
template <real T>
bool stencil_trips<T>::yields_to_temporal_blocks(const trip_request& request) const {
  if (request.is_attempt || request.members > 1) return false;
  if (request.is_noisy || problem_.form.walls == wall_kind::any) return problem_.size() >= 0x1p17;
  if (parameters_.has_arrays() || problem_.dimensions == 1) return false;
  return problem_.dimensions == 2 ? problem_.fields <= 2 && problem_.size() >= 0x1p19
                                  : problem_.fields == 1 && problem_.size() >= 0x1p26;
}

template class stencil_trips<float>;
template class stencil_trips<double>;

}  // namespace rhodes::detail
