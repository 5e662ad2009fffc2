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

  static std::vector<variable> variables(const std::vector<std::string>& names,
                                         const std::vector<id>& derivatives);

  /// Once the model is whole. Gives a program's equations the user's values, angles and
  /// populations.
  void adopt(equations_image& generated) const;
  [[nodiscard]] std::shared_ptr<const written_model> shared() const { return model_; }

 protected:
  /// For each member, in the order of `parameters`.
  void bind(traced& member);
  void bind(const site_values& member) { members_.push_back(&member); }

  std::vector<const void*> members_;

 private:
  std::shared_ptr<written_model> model_ = std::make_shared<written_model>();
  equations_image own_;
};

/// The user's struct with traced parameters.
template <template <class> class Equations>
class tracing : public tracer {
 public:
  using type = Equations<traced>;

  tracing(family kind, const Equations<double>& given)
      : tracer(kind, detail::image_of(given), std::is_empty_v<type>) {
    for_each_parameter(equations, [this](auto& member) { this->bind(member); });
  }

  template <class Body>
  static void for_each_parameter([[maybe_unused]] type& all, const Body& body) {
    auto visit = [&]<class Member>(std::string_view /*name*/, Member& member) {
      constexpr bool suits =
          std::is_same_v<Member, traced> || std::is_base_of_v<site_values, Member>;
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

}  // namespace rhodes::detail::symbolic
