#include <rhodes/rhs/symbolic/source.hpp>

#include <rhodes/core/tuning.hpp>
#include <rhodes/rhs/symbolic/populations.hpp>

#include <algorithm>
#include <array>
#include <set>

namespace rhodes::detail::symbolic {
namespace {

// A struct is never empty, so that its size is the same to every compiler.
bool holds_count(const written_model& model) {
  return model.parameters.empty() || (model.used & roles(role::nodes)) != 0;
}

std::size_t count_reduced(const written_model& model) {
  return model.family == family::network ? model.auxiliaries.size() : 0;
}

member_type type_of(const parameter& each, family kind) {
  if (each.kind == role::parameter) return member_type::f64;
  if (each.kind == role::series) return member_type::series;
  if (each.kind == role::edge_parameter) return member_type::per_edge;
  return kind == family::network ? member_type::per_node : member_type::per_cell;
}

/// The series that f reads only at its own time, and the same at every site.
std::set<int> shared_series_in(const written_model& model) {
  std::vector<id> roots = derivatives_of(model.variables);
  roots.insert(roots.end(), model.edge_sums.begin(), model.edge_sums.end());
  for (const auxiliary_field& each : model.auxiliaries) roots.push_back(each.value);
  for (const written_boundary& each : model.boundaries) {
    std::ranges::copy_if(std::array{each.value, each.of_field, each.of_slope},
                         std::back_inserter(roots), [](id root) { return root >= 0; });
  }
  std::set<int> shared;
  std::set<int> others;
  for (const id each : model.all.within(roots)) {
    const term& made = model.all[each];
    if (made.kind != operation::lookup) continue;
    const term& place = model.all[made.operands[1]];
    const bool is_now =
        place.kind == operation::name && place.name.is == role::time && place.name.at != end::other;
    (is_now && model.all[made.operands[2]].uses == 0 ? shared : others)
        .insert(model.all[made.operands[0]].name.index);
  }
  for (const int each : others) shared.erase(each);
  return shared;
}

}  // namespace

struct_source::struct_source(const written_model& model, bool in_float)
    : model_(model), in_float_(in_float) {
  if (model.family == family::covariance) return;
  constexpr const char* names[] = {"float",    "double",   "int",   "per_node",
                                   "per_edge", "per_cell", "series"};
  int number = 0;
  for (const parameter& each : model.parameters)
    add(text(names[static_cast<int>(type_of(each, model.family))], " ", member(number++), ";"));
  if (holds_count(model)) add("double nodes;");
  if (count_reduced(model) > 0) add(text("reduced_values<", count_reduced(model), "> reduced;"));
  if (std::ranges::count(model.parameters, role::series, &parameter::kind) > 0)
    include("methods/series_range.hpp");
  if (model.family == family::network) include("rhs/reduction.hpp");
}

void struct_source::add_shared_series() {
  const std::set<int> shared = shared_series_in(model_);
  if (shared.empty()) return;
  std::string lookups;
  std::string members;
  int held = 0;
  for (int k = 0; k < std::ssize(model_.parameters); ++k) {
    members += member(k) + (shared.contains(k) ? text(".held_at(values[", held++, "]), ") : ", ");
    if (shared.contains(k)) {
      lookups += text(member(k), ".at<interpolation(",
                      static_cast<int>(model_.parameters[k].form.how), ")>(time), ");
    }
  }
  if (holds_count(model_)) members += "nodes, ";
  if (count_reduced(model_) > 0) members += "reduced";
  const std::string values = text("vec<double, ", held, ">");
  add(text("RHODES_INLINE ", values, " series_at(double time) const { return {{", lookups,
           "}}; }"));
  add(text("RHODES_INLINE E with_series(", values, " values) const { return {", members, "}; }"));
}

void struct_source::add_names(const char* list, std::size_t count) {
  std::string blanks;
  for (std::size_t k = 0; k < count; ++k) blanks += "\"\", ";
  add(text("static constexpr const char* ", list, "[] = {", blanks, "};"));
}

void struct_source::add_function(const std::string& heading, const spelling& names,
                                 std::span<const id> results) {
  add_function(value_type(results.size()), heading + " const",
               body(names, results).returning(results));
}

void struct_source::add_function(const std::string& result, const std::string& heading,
                                 const std::string& statements) {
  add(text("template <class T>\n  RHODES_INLINE ", result, " ", heading, " {\n", statements,
           "  }"));
}

noise_kind struct_source::add_noise(const spelling& names) {
  if (model_.noise.empty()) return noise_kind::none;
  uses all = 0;
  for (const id each : amplitudes_of(model_)) all |= model_.all[each].uses;
  const bool is_additive = (all & roles(role::variable)) == 0;
  add_function(
      text("noise(", is_additive ? "" : value_type(model_.noise.size()) + " state, ", "auto site)"),
      names, model_.noise);
  return is_additive ? noise_kind::additive : noise_kind::multiplicative;
}

std::string struct_source::finish(std::initializer_list<const char*> headers,
                                  const std::string& after) const {
  std::string source = "#include <rhodes/expressions/logarithms.hpp>\n" + includes_;
  for (const char* each : headers) source += text("#include <rhodes/", each, ">\n");
  source += text("using namespace rhodes;\nusing namespace rhodes::detail;\nusing R = ",
                 in_float_ ? "float" : "double", ";\n\nstruct E {\n", members_,
                 "};\nnamespace rhodes::detail {\nusing generated_equations = E;\n}\n");
  if (model_.family != family::covariance)
    source += text("static_assert(sizeof(E) == ", image_of(model_).bytes.size(), ");\n");
  return source + after;
}

equations_image image_of(const written_model& model, index_t nodes) {
  equations_image image{.bytes = {},
                        .members = {},
                        .angles = model.angles,
                        .populations = populations_in(model),
                        .text_hash = model.text_hash};
  const auto append = [&image](const auto& value) {
    const auto* first = reinterpret_cast<const std::byte*>(&value);
    image.bytes.insert(image.bytes.end(), first, first + sizeof value);
  };
  for (const parameter& each : model.parameters) {
    image.members.push_back(
        {each.name, type_of(each, model.family), image.bytes.size(), each.choices, each.use});
    const double value = each.value.expression < 0 ? 0 : model.all[each.value.expression].value;
    if (each.kind == role::parameter)
      append(value);
    else if (each.kind == role::series)
      append(each.form);
    else
      append(site_values(value));
  }
  if (holds_count(model)) append(static_cast<double>(nodes));
  for (std::size_t k = 0; k < count_reduced(model); ++k) append(0.0);
  return image;
}

std::vector<std::string> names_of(const std::vector<variable>& variables) {
  std::vector<std::string> names(variables.size());
  std::ranges::transform(variables, names.begin(), &variable::name);
  return names;
}

std::vector<std::string> fields_of(const written_model& model) {
  std::vector<std::string> fields = names_of(model.variables);
  for (const auxiliary_field& each : model.auxiliaries) {
    if (!is_reduction(each.kind)) fields.push_back(each.name);
  }
  return fields;
}

std::vector<id> amplitudes_of(const written_model& model) {
  std::vector<id> all = model.noise;
  for (const shared_process& each : model.shared_noise)
    all.insert(all.end(), each.amplitudes.begin(), each.amplitudes.end());
  return all;
}

std::vector<std::string> quiet_in(const written_model& model) {
  std::vector<std::string> names;
  for (std::size_t k = 0; k < model.noise.size(); ++k) {
    const auto is_heard = [&](const shared_process& each) {
      return !model.all.is_number(each.amplitudes[k], 0);
    };
    if (model.all.is_number(model.noise[k], 0) &&
        std::ranges::none_of(model.shared_noise, is_heard))
      names.push_back(model.variables[k].name);
  }
  return names;
}

std::vector<id> derivatives_of(const std::vector<variable>& variables) {
  std::vector<id> derivatives(variables.size());
  std::ranges::transform(variables, derivatives.begin(), &variable::derivative);
  return derivatives;
}

int count_operations(const terms& all, std::span<const id> roots) {
  int count = 0;
  for (const id each : all.within(roots)) {
    const operation kind = all[each].kind;
    count += kind == operation::function || kind == operation::lookup ? tuning::function_operations
             : kind == operation::divide                              ? tuning::division_operations
                                         : static_cast<int>(kind > operation::negate);
  }
  return count;
}

}  // namespace rhodes::detail::symbolic
