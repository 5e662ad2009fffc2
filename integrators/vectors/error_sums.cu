#include <rhodes/integrators/vectors/error_sums.hpp>

#include <rhodes/integrators/vectors/segments.hpp>

namespace rhodes::detail {
namespace {

class lanes_of_powers {
 public:
  template <class Term>
  void add(index_t first, index_t end, const Term& term) {
    for (; first + lanes <= end; first += lanes) {
#pragma GCC unroll 1
      for (int l = 0; l < lanes; ++l) add_to_lane(l, term(first + l));
    }
    for (int l = 0; l < end - first; ++l) add_to_lane(l, term(first + l));
  }

  [[nodiscard]] error_powers total() const {
    error_powers sum{};
    for (int l = 0; l < lanes; ++l) sum += load_fields<error_powers>(sums_, lanes, l);
    return sum;
  }

 private:
  static constexpr int lanes = tuning::cpu_lanes;

  void add_to_lane(int l, const error_powers& term) {
    store_fields(sums_, lanes, l, load_fields<error_powers>(sums_, lanes, l) + term);
  }

  double sums_[width<error_powers> * lanes] = {};
};

/// Of one in so many `parts` of each field.
template <real T>
error_powers sum_part(const weighed_error<T> terms, index_t member, index_t part, index_t parts) {
  const field_map& fields = terms.allowed.fields;
  lanes_of_powers sums;
  const index_t offset = member * terms.size;
  const T* const error = terms.estimate.error;
  const T* const second = terms.estimate.second;
  const bool is_plain =
      error != nullptr && terms.allowed.is_uniform() && terms.allowed.absolutes == nullptr;
  for (int field = 0; field < fields.count; ++field) {
    const index_t start = offset + fields.first(field);
    const index_t first = start + fields.size(field) * part / parts;
    const index_t end = start + fields.size(field) * (part + 1) / parts;
    if (first == end) continue;
    const double atol = terms.allowed.absolute_at(first - offset, member);
    const auto weight = [&](index_t i) {
      return terms.allowed.template weight<true>(0, atol, terms.before[i], terms.after[i]);
    };
    if (!is_plain)
      sums.add(first, end, [&](index_t i) { return terms(member, i); });
    else if (second == nullptr)
      sums.add(first, end, [&](index_t i) { return powers_of(error[i] * weight(i), 0); });
    else
      sums.add(first, end,
               [&](index_t i) { return powers_of(error[i] * weight(i), second[i] * weight(i)); });
  }
  return sums.total();
}

// A thread takes the same sites of every field, as it does in a stage.
template <real T>
std::vector<error_powers> sum_on_cpu(const context& ctx, const weighed_error<T>& terms,
                                     index_t members) {
  const field_map& fields = terms.allowed.fields;
  constexpr index_t sites_in_part = 1024;
  constexpr index_t max_parts = 1024;
  const index_t parts = min(max(max(fields.sites, fields.links) / sites_in_part, 1), max_parts);
  std::vector<error_powers> of_parts(members * parts);
  const index_t grain = even_grain(ctx, members * parts, members * terms.size);
  for_each_range(ctx, members * parts, grain, [&](index_t first, index_t last) {
    for (index_t k = first; k < last; ++k)
      of_parts[k] = sum_part(terms, k / parts, k % parts, parts);
  });
  std::vector<error_powers> sums(members);
  for (index_t k = 0; k < members * parts; ++k) sums[k / parts] += of_parts[k];
  for (error_powers& each : sums) each = ctx.ranks().combine(each, merged());
  return sums;
}

}  // namespace

template <real T>
std::vector<error_powers> sum_errors(const context& ctx, const weighed_error<T>& terms,
                                     view<error_powers> room) {
  if (!ctx.on_gpu()) return sum_on_cpu(ctx, terms, room.size());
  if (const error_estimate<T>& given = terms.estimate; given.sums != nullptr)
    sum_segments(ctx, whole_members(room.size(), given.sum_count),
                 piece_sum<error_powers>{given.sums}, room.data());
  else
    sum_segments(ctx, whole_members(room.size(), terms.size), terms, room.data());
  return ctx.to_host(room);
}

template std::vector<error_powers> sum_errors(const context&, const weighed_error<float>&,
                                              view<error_powers>);
template std::vector<error_powers> sum_errors(const context&, const weighed_error<double>&,
                                              view<error_powers>);

}  // namespace rhodes::detail
