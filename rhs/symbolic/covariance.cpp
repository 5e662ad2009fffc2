#include <rhodes/rhs/symbolic/programs.hpp>

#include <rhodes/rhs/gaussian/kernel_list.hpp>
#include <rhodes/rhs/symbolic/source.hpp>

namespace rhodes::detail::symbolic {
namespace {

std::string at_pair(symbol name) {
  switch (name.is) {
    case role::parameter:
      return text("theta[", name.index, "]");
    case role::input:
      return text(name.at == end::own ? "a[" : "b[", name.index, "]");
    case role::same:
      return "a == b";
    default:
      return "distance(a, b)";
  }
}

}  // namespace

template <real T>
covariance_program<T> covariance_program_of(const written_model& model, jit_modules& modules,
                                            const context& ctx, const gaussian_data& data) {
  const bool sees_all = (model.used & roles(role::distance)) != 0 || model.axes == 0;
  require(model.axes == data.dimensions() || (sees_all && model.axes < data.dimensions()),
          "the covariance names ", model.axes, model.axes == 1 ? " input" : " inputs",
          ", but the data have ", data.dimensions());

  struct_source source(model, std::is_same_v<T, float>);
  source.add_names("hyperparameters", model.parameters.size());
  source.add(
      "RHODES_INLINE static R distance(point<R> a, point<R> b) {\n"
      "    R sum = 0;\n"
      "    for (int k = 0; k < a.size(); ++k) sum += (a[k] - b[k]) * (a[k] - b[k]);\n"
      "    return rhodes::sqrt(sum);\n  }");
  source.add_function("covariance(point<R> a, point<R> b, auto theta)",
                      {.of_name = at_pair, .varying = roles(role::parameter)},
                      {&model.covariance, 1});
  jit_module& code = modules.of(ctx, source.finish({"rhs/gaussian/jobs.hpp"}));

  covariance_program<T> program{
      .covariance = std::vector<std::byte>(1),
      .directions = tuning::directions_per_pass(static_cast<int>(model.parameters.size())),
      .is_stationary = model.axes == 0};
  for (const parameter& each : model.parameters) {
    hyperparameter made{each.name, model.all[each.value.expression].value};
    made.low = std::min(made.low, made.start);
    made.high = std::max(made.high, made.start);
    program.hyperparameters.push_back(made);
  }
  list_covariance_kernels<generated_equations>(program, std::ssize(data.y),
                                               generated_compiler(&code));
  return program;
}

template covariance_program<float> covariance_program_of(const written_model&, jit_modules&,
                                                         const context&, const gaussian_data&);
template covariance_program<double> covariance_program_of(const written_model&, jit_modules&,
                                                          const context&, const gaussian_data&);

}  // namespace rhodes::detail::symbolic
