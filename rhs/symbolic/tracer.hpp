// What the tracing of every family shares: the model that is being filled in, and its parameters.
#pragma once

#include <rhodes/expressions/trace.hpp>
#include <rhodes/rhs/symbolic/programs.hpp>

/// Ends the message for what cannot be traced.
#define RHODES_OR_UNTRACED \
  "system_rhs, network_rhs and stencil_rhs take it, since they do not trace"

namespace rhodes::detail::symbolic {

class tracer {
 public:
  /// `own` is the user's struct. Throws `input_error` if it holds more than its parameters.
  tracer(family kind, equations_image own, bool is_empty);
  tracer(const tracer&) = delete;
  tracer& operator=(const tracer&) = delete;

  [[nodiscard]] written_model& model() const { return *model_; }
  [[nodiscard]] traced name(symbol meaning) const {
    return {model_->all, model_->all.name(meaning)};
  }
  /// Throws `input_error` for one that is not a member of the struct.
  [[nodiscard]] traced parameter(const site_values& member, end at = end::none) const;

  /// The names of a role, as a scalar or a `vec`.
  template <class Value>
  [[nodiscard]] Value names(role which, end at = end::none) const {
    Value all;
    for (int k = 0; k < width<Value>; ++k) part(all, k) = name({which, k, at});
    return all;
  }

  /// The terms of one of the equations' results.
  template <class Value>
  std::vector<id> terms_of(Value result) {
    std::vector<id> found(width<Value>);
    for (int k = 0; k < width<Value>; ++k) {
      found[k] = part(result, k).in(model_->all);
      model_->used |= model_->all[found[k]].uses;
    }
    return found;
  }

  /// Of model_calls.hpp.
  [[nodiscard]] traced reduced(std::string_view name, const traced& term) const;
  [[nodiscard]] traced earlier(const traced& value, const traced& delay) const;

  /// Throws `input_error` if noise or an event has such names.
  void require_only_in_derivatives(uses names, const char* what) const;

  static std::vector<variable> variables(const std::vector<std::string>& names,
                                         const std::vector<id>& derivatives);

  /// Once the model is whole. Gives a program's equations the user's values, angles and
  /// populations.
  void adopt(equations_image& generated) const;
  [[nodiscard]] std::shared_ptr<const written_model> shared() const { return model_; }

 protected:
  /// For each member, in the order of `parameters`.
  void bind(traced& member);
  void bind(series& member);
  void bind(const site_values& member) { members_.push_back(&member); }

  std::vector<const void*> members_;

 private:
  std::shared_ptr<written_model> model_ = std::make_shared<written_model>();
  equations_image own_;
};

struct untraceable_names {
  int after_step, after_edge_step, sent, bounded, shared_noise, reduced_terms;
};
/// A name that both have is ambiguous here.
template <class Equations>
struct with_untraceable_names : Equations, untraceable_names {};

template <class Equations>
constexpr bool has_untraceable_name() {
  if constexpr (std::is_final_v<Equations>) {
    return false;
  } else {
    return !requires(with_untraceable_names<Equations> both) {
      both.after_step + both.after_edge_step + both.sent + both.bounded + both.shared_noise +
          both.reduced_terms;
    };
  }
}

/// The user's struct with traced parameters.
template <template <class> class Equations>
class tracing : public tracer {
 public:
  using type = Equations<traced>;
  static_assert(!has_untraceable_name<type>(),
                "after_step, after_edge_step, sent, bounded, shared_noise and reduced_terms cannot "
                "be traced; " RHODES_OR_UNTRACED);

  tracing(family kind, const Equations<double>& given)
      : tracer(kind, detail::image_of(given), std::is_empty_v<type>) {
    for_each_parameter(equations, [this](auto& member) { this->bind(member); });
  }

  template <class Body>
  static void for_each_parameter([[maybe_unused]] type& all, const Body& body) {
    auto visit = [&]<class Member>(std::string_view /*name*/, Member& member) {
      constexpr bool suits = std::is_same_v<Member, traced> || std::is_same_v<Member, series> ||
                             std::is_base_of_v<site_values, Member>;
      static_assert(suits,
                    "give each plain parameter of traced equations the type of the struct's "
                    "template parameter");
      if constexpr (suits) body(member);
    };
    if constexpr (requires { all.parameters(visit); }) all.parameters(visit);
  }

  template <class Value, class Site>
  void trace_noise(const Value& state, const Site& site) {
    if constexpr (noise_kind_of<type, traced, Value, Site>() != noise_kind::none)
      model().noise = terms_of(amplitude_at<traced>(equations, state, site));
  }

  type equations{};
};

/// What the site of every family has.
class traced_site {
 public:
  explicit traced_site(const tracer& owner) : owner_(&owner) {}

  [[nodiscard]] traced time() const { return owner_->name({role::time}); }

 protected:
  const tracer* owner_;
};

/// A node or a cell, which may fold a term over all of its kind.
struct reducing_site : traced_site {
  using traced_site::traced_site;

  [[nodiscard]] traced sum(const traced& term) const { return owner_->reduced("sum", term); }
  [[nodiscard]] traced mean(const traced& term) const { return owner_->reduced("mean", term); }
  [[nodiscard]] traced minimum(const traced& term) const {
    return owner_->reduced("minimum", term);
  }
  [[nodiscard]] traced maximum(const traced& term) const {
    return owner_->reduced("maximum", term);
  }
};

}  // namespace rhodes::detail::symbolic
