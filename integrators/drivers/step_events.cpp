#include <rhodes/integrators/drivers/step_events.hpp>

#include <algorithm>
#include <bit>
#include <cmath>

namespace rhodes::detail {
namespace {

constexpr index_t bits_in_word = 32;
constexpr index_t max_logged_words = index_t{1} << 22;

}  // namespace

step_events::step_events(const context& ctx, const layout& shape, const kernel_traits& traits,
                         const solve_options& options, double longest_delay)
    : context_(ctx), logs_(options.log_events && traits.actions.events > 0) {
  actions_.are_due = true;
  actions_.events = traits.actions.events;
  actions_.dt = abs(options.dt.value_or(1));
  actions_.site_words =
      divide_up(max(shape.sites, traits.actions.acts_on_edges ? shape.links : 0), bits_in_word);
  if (!traits.actions.sends) return;
  actions_.node_words = divide_up(shape.sites, bits_in_word);
  actions_.link_words = divide_up(traits.links, bits_in_word);
  actions_.ring = static_cast<int>(std::ceil(longest_delay / actions_.dt)) + 2;
}

index_t step_events::bytes_per_member() const {
  return (actions_.ring * actions_.place_words() + actions_.events * actions_.site_words) *
         index_t{sizeof(unsigned)};
}

void step_events::open(index_t members, index_t first_member) {
  actions_.members = members;
  actions_.first_member = first_member;
  start_ = no_number;
  fired_ = {};
  arrivals_ = {};
  arrivals_ = zeroed_buffer<unsigned>(context_, members * actions_.ring * actions_.place_words());
  actions_.arrivals = arrivals_.data();
  if (!logs_ || actions_.row_words() == 0) return;
  actions_.rows = static_cast<int>(std::bit_floor(std::clamp<std::size_t>(
      max_logged_words / actions_.row_words(), 1, tuning::max_steps_per_run)));
  fired_ = {context_, actions_.rows * actions_.row_words()};
  actions_.fired = fired_.data();
}

index_t step_events::longest_run() const {
  return actions_.rows > 0 ? actions_.rows : std::numeric_limits<index_t>::max();
}

void step_events::for_rows(const step_run& steps, const auto& visit) const {
  for (index_t done = 0; actions_.rows > 0 && done < steps.count;) {
    const index_t row = (steps.first + done) % actions_.rows;
    const index_t count = min(steps.count - done, actions_.rows - row);
    visit(fired_.data() + row * actions_.row_words(), count * actions_.row_words(), done);
    done += count;
  }
}

step_actions step_events::on(const step_part& part, const step_run& steps, bool is_aside) {
  if (std::isnan(start_)) start_ = part.origin;
  actions_.first_step = std::llround((part.origin - start_) / actions_.dt) + part.first;
  actions_.tests_events = !is_aside && actions_.events > 0;
  if (actions_.tests_events) {
    for_rows(steps, [this](unsigned* words, index_t count, index_t /*done*/) {
      clear_bytes(context_, words, count * sizeof(unsigned));
    });
  }
  return actions_;
}

void step_events::log(const step_run& steps, std::vector<event_record>& to) const {
  for_rows(steps, [&](const unsigned* words, index_t count, index_t done) {
    if (context_.on_gpu()) {
      void* const on_host = pinned_scratch(context_, count * sizeof(unsigned));
      copy_bytes(context_, words, on_host, count * sizeof(unsigned));
      context_.synchronize();
      words = static_cast<const unsigned*>(on_host);
    }
    const unsigned* word = words;
    for (index_t step = done; word < words + count; ++step) {
      const double t = steps.grid.at(steps.first + step, 1);
      for (index_t list = 0; list < actions_.members * actions_.events; ++list) {
        for (index_t k = 0; k < actions_.site_words; ++k, ++word) {
          for (unsigned left = *word; left != 0; left &= left - 1) {
            to.push_back({actions_.first_member + list / actions_.events,
                          static_cast<int>(list % actions_.events),
                          k * bits_in_word + lowest_bit(left), t});
          }
        }
      }
    }
  });
}

void step_events::serialize(const archive& ar) {
  if (!has_memory()) return;
  ar("start", start_);
  const view<int> words(reinterpret_cast<int*>(arrivals_.data()), arrivals_.size(),
                        space_of(context_));
  std::vector<int> kept = context_.to_host(words);
  ar.list("arrivals", kept);
  if (ar.reads()) ar.upload("arrivals", kept, words);
}

}  // namespace rhodes::detail
