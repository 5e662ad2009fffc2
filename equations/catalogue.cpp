// The built-in models, by name.
#include <rhodes/core/names.hpp>
#include <rhodes/equations/definition_parts.hpp>

#include <rhodes/models/adaptive_kuramoto.hpp>
#include <rhodes/models/brusselator.hpp>
#include <rhodes/models/burgers.hpp>
#include <rhodes/models/cahn_hilliard.hpp>
#include <rhodes/models/consensus.hpp>
#include <rhodes/models/diffusion.hpp>
#include <rhodes/models/fitzhugh_nagumo.hpp>
#include <rhodes/models/ginzburg_landau.hpp>
#include <rhodes/models/gray_scott.hpp>
#include <rhodes/models/heat.hpp>
#include <rhodes/models/kuramoto.hpp>
#include <rhodes/models/lorenz.hpp>
#include <rhodes/models/robertson.hpp>
#include <rhodes/models/shallow_water.hpp>
#include <rhodes/models/sis.hpp>
#include <rhodes/models/stuart_landau.hpp>
#include <rhodes/models/swing.hpp>
#include <rhodes/models/van_der_pol.hpp>
#include <rhodes/models/wave.hpp>
#include <rhodes/models/wilson_cowan.hpp>

namespace rhodes {
namespace {

using detail::definition_parts;
using detail::phases;
using catalogue_entry = std::shared_ptr<const definition_parts>;

template <class Equations, family Family, real T>
detail::model_makers<T> makers_for() {
  if constexpr (Family == family::system) {
    return {.system = [](const context& ctx) {
      return std::make_unique<models::built_in_system<Equations, T>>(ctx);
    }};
  } else if constexpr (Family == family::network) {
    return {
        .network = [](const context& ctx, const graph& topology, const network_options& options) {
          return std::make_unique<models::built_in_network<Equations, T>>(ctx, topology,
                                                                          Equations{}, options);
        }};
  } else {
    return {.stencil = [](const context& ctx, const grid& cells, const stencil_options& options) {
      return std::make_unique<models::built_in_stencil<Equations, T>>(ctx, cells, Equations{},
                                                                      options);
    }};
  }
}

template <class Equations, family Family = family::network>
catalogue_entry entry(const char* name, const char* equation,
                      std::initializer_list<const char*> start, phases where = phases::none) {
  definition_parts parts{name, equation, Family, where};
  for (const char* each : start) parts.starts.push_back({each});
  parts.makers = {makers_for<Equations, Family, float>(), makers_for<Equations, Family, double>()};
  return std::make_shared<const definition_parts>(std::move(parts));
}

const std::vector<catalogue_entry>& catalogue() {
  using namespace models;
  constexpr const char* any_phase = "uniform:0,6.283185307179586";
  static const std::vector entries{
      entry<kuramoto_equations>("kuramoto",
                                "x_i' = omega_i + coupling * sum_j A_ij sin(x_j - x_i - lag)",
                                {any_phase}, phases::first_field),
      entry<adaptive_kuramoto_equations>(
          "adaptive-kuramoto",
          "x_i' = omega_i + coupling * sum_j A_ij k_ij sin(x_j - x_i - lag)\n"
          "  k_ij' = rate * (cos(x_j - x_i - shift) - k_ij)",
          {any_phase, "1"}, phases::first_field),
      entry<swing_equations>("swing",
                             "angle_i' = speed_i\n"
                             "  inertia_i speed_i' = power_i - damping_i speed_i"
                             " + coupling * sum_j A_ij sin(angle_j - angle_i)",
                             {"0", "0"}, phases::first_field),
      entry<stuart_landau_equations>("stuart-landau",
                                     "z_i' = (growth_i + i omega_i - |z_i|^2) z_i"
                                     " + coupling * sum_j A_ij (z_j - z_i), with z = x + i y",
                                     {"uniform:-1,1", "uniform:-1,1"}, phases::x_and_y),
      entry<fitzhugh_nagumo_equations>(
          "fitzhugh-nagumo",
          "v_i' = v_i - v_i^3 / 3 - w_i + current_i + coupling * sum_j A_ij (v_j - v_i)\n"
          "  w_i' = epsilon * (v_i + a - b w_i)",
          {"uniform:-2,2", "uniform:-0.5,1.5"}),
      entry<wilson_cowan_equations>(
          "wilson-cowan",
          "tau_e e_i' = -e_i + (1 - e_i) S_e(c_ee e_i - c_ei i_i + p_i + coupling * sum_j A_ij "
          "e_j)\n"
          "  tau_i i_i' = -i_i + (1 - i_i) S_i(c_ie e_i - c_ii i_i + q_i)\n"
          "  S(u) = 1 / (1 + exp(gain (theta - u))) - 1 / (1 + exp(gain theta))",
          {"uniform:0,0.5", "uniform:0,0.5"}),
      entry<diffusion_equations>(
          "diffusion", "x_i' = source_i + diffusivity * sum_j A_ij (x_j - x_i)", {"uniform:0,1"}),
      entry<consensus_equations>(
          "consensus", "x_i' = drift_i + coupling * sum_j A_ij tanh(x_j - x_i)", {"uniform:-1,1"}),
      entry<sis_equations>("sis", "x_i' = infection * (1 - x_i) sum_j A_ij x_j - recovery_i x_i",
                           {"0.01"}),
      entry<heat_equations, family::stencil>("heat", "u' = diffusivity lap u + source",
                                             {"uniform:0,1"}),
      entry<gray_scott_equations, family::stencil>("gray-scott",
                                                   "u' = du lap u - u v^2 + feed (1 - u)\n"
                                                   "  v' = dv lap v + u v^2 - (feed + kill) v",
                                                   {"uniform:0,1", "uniform:0,0.5"}),
      entry<brusselator_equations, family::stencil>("brusselator",
                                                    "u' = du lap u + a + u^2 v - (b + 1) u\n"
                                                    "  v' = dv lap v + b u - u^2 v",
                                                    {"uniform:0.5,1.5", "3"}),
      entry<wave_equations, family::stencil>("wave", "u' = v\n  v' = speed^2 lap u - damping v",
                                             {"uniform:-1,1", "0"}),
      entry<burgers_equations, family::stencil>(
          "burgers", "u' = viscosity lap u - the sum over the axes of d(u^2 / 2)/dx",
          {"uniform:-1,1"}),
      entry<cahn_hilliard_equations, family::stencil>(
          "cahn-hilliard", "c' = mobility lap mu, with mu = c^3 - c - gamma lap c",
          {"uniform:-0.1,0.1"}),
      entry<ginzburg_landau_equations, family::stencil>(
          "ginzburg-landau", "A' = A + (1 + i b) lap A - (1 + i c) |A|^2 A, with A = re + i im",
          {"uniform:-0.1,0.1", "uniform:-0.1,0.1"}),
      entry<shallow_water_equations, family::stencil>(
          "shallow-water",
          "h' = -div(h w), with h w = (hu, hv) and bed' = 0\n"
          "  (h w)' = -div(h w w) - gravity h grad(h + bed) + "
          "viscosity lap(h w) - coriolis k x h w",
          {"uniform:0.99,1.01", "0", "0", "0"}),
      entry<lorenz_equations, family::system>(
          "lorenz", "x' = sigma (y - x), y' = x (rho - z) - y, z' = x y - beta z", {"1", "0", "0"}),
      entry<van_der_pol_equations, family::system>(
          "van-der-pol", "x' = v, epsilon v' = mu (1 - x^2) v - x", {"2", "0"}),
      entry<robertson_equations, family::system>(
          "robertson", "a' = -k1 a + k3 b c, b' = k1 a - k3 b c - k2 b^2, c' = k2 b^2",
          {"1", "0", "0"})};
  return entries;
}

}  // namespace

std::vector<model_definition> model_definition::all_built_in() {
  std::vector<model_definition> all;
  // NOLINTNEXTLINE(modernize-use-emplace): the constructor is private
  for (const catalogue_entry& each : catalogue()) all.push_back(model_definition(each));
  return all;
}

model_definition model_definition::from(const std::string& given, const note_taker& on_note) {
  std::error_code absent;
  const bool is_text = given.find_first_of("=\n") != std::string::npos;
  if (is_text && !std::filesystem::exists(given, absent)) return parse(given, "the model", on_note);
  return is_text || given.find_first_of("./") != std::string::npos ? read(given, on_note)
                                                                   : built_in(given);
}

model_definition model_definition::built_in(std::string_view name) {
  std::string wanted = detail::hyphenated(std::string(name));
  if (wanted == "kuramoto-sakaguchi") wanted = "kuramoto";
  std::string known;
  for (const catalogue_entry& each : catalogue()) {
    if (each->name == wanted) return model_definition(each);
    known += each->name + ", ";
  }
  throw input_error(detail::text("there is no model ", detail::in_quotes(name), "; use ", known,
                                 "or your own in a .toml file"));
}

}  // namespace rhodes
