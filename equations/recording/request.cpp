#include <rhodes/equations/recording/request.hpp>

#include <rhodes/core/strings.hpp>
#include <rhodes/equations/recording/loss_source.hpp>

#include <algorithm>

namespace rhodes::detail {
namespace {

constexpr std::pair<std::string_view, statistic> statistic_names[] = {
    {"mean", statistic::mean},
    {"variance", statistic::variance},
    {"min", statistic::minimum},
    {"max", statistic::maximum},
    {"first", statistic::first_crossing},
    {"correlation", statistic::correlation}};

struct wanted_output {
  std::string name;
  std::optional<statistic> kept;
  wanted_quantity of;
};

wanted_output output_named(const std::string& given) {
  const std::string name(trim(given));
  const std::size_t colon = name.find(':');
  if (colon == std::string::npos || name.find('?') < colon) return {name, {}, {name}};
  const std::string_view word = trim(std::string_view(name).substr(0, colon));
  for (const auto& [known, kept] : statistic_names) {
    if (word == known)
      return {name,
              kept,
              {std::string(trim(name.substr(colon + 1))), kept == statistic::first_crossing}};
  }
  throw input_error(text("there is no statistic ", in_quotes(word),
                         "; use mean, variance, min, max, first or correlation"));
}

template <real T>
class request_writer {
 public:
  request_writer(const rhs<T>& model, const recording& what, recording_request& made)
      : shape_(model.layout()), what_(what), made_(made) {
    const auto* on_grid = dynamic_cast<const stencil<T>*>(&model);
    if (on_grid != nullptr && !on_grid->mask().empty()) {
      open_site_ = std::ranges::find_if(on_grid->mask(), [](auto open) { return open != 0; }) -
                   on_grid->mask().begin();
    }
    has_sites_ = shape_.sites > 1 || dynamic_cast<const ode_system<T>*>(&model) == nullptr;
    require(has_sites_ || what.sites.empty(), "a system has no sites to choose among");
    for (const index_t site : what.sites)
      require(site >= 0 && site < shape_.sites, "there is no site ", site, " among ", shape_.sites);
  }

  void add_output(const wanted_output& wanted, const quantity_place& place, bool keeps_rows) {
    const auto [number, over] = quantity_at(place);
    recorded_quantity& quantity = made_.plan.quantities[number];
    std::optional<statistic> kept = wanted.kept;
    if (place.is_comparison) kept = statistic::first_positive;
    require(place.suffix.empty() || !kept || kept == statistic::mean, in_quotes(wanted.name),
            " is of a complex value: take its real, imag or abs");
    require(kept != statistic::correlation || over != recorded::extent::one, in_quotes(wanted.name),
            " needs a value at each site");
    if (kept)
      quantity.wants[static_cast<int>(*kept)] = true;
    else
      quantity.keeps_rows = keeps_rows;
    add({wanted.name + place.suffix, !kept, over, quantity.width, kept == statistic::correlation},
        {number, kept});
  }

  void add_loss(const written_loss& loss, std::span<const std::vector<quantity_place>> places) {
    recorded_loss& made = made_.plan.loss = {loss.terms};
    index_t sites = 1;
    for (const std::string& name : loss.names) {
      if (what_.data.contains(name)) {
        made.operands.emplace_back(-1, what_.data.at(name));
        continue;
      }
      require(places.front().size() == 1, "the loss uses the complex ", in_quotes(name),
              ": give its parts names under [definitions]");
      const int number =
          made.operands.emplace_back(quantity_at(places.front()[0]).first, std::vector<double>())
              .first;
      const index_t width = made_.plan.quantities[number].width;
      require(width == 1 || sites == 1 || width == sites, "the loss mixes nodes and edges");
      sites = std::max(sites, width);
      places = places.subspan(1);
    }
    require(std::ranges::any_of(made.operands, [](const auto& each) { return each.first >= 0; }),
            "the loss does not depend on the model");
    const index_t rows = made_.plan.rows;
    for (const auto& [name, values] : what_.data) {
      require(std::ranges::count(loss.names, name) > 0, "the loss does not use the data ",
              in_quotes(name));
      require(std::ssize(values) == rows || std::ssize(values) == rows * sites, "the data ",
              in_quotes(name), " have ", values.size(), " values, but there are ", rows, " saves",
              sites > 1 ? text(" of ", sites, " sites") : "");
    }
    add({"loss"}, {});
  }

 private:
  void add(recorded outline, recorded_output output) {
    require(std::ranges::count(made_.outline, outline.name, &recorded::name) == 0,
            in_quotes(outline.name), " is to be saved twice");
    made_.outline.push_back(std::move(outline));
    made_.outputs.push_back(output);
  }

  std::pair<int, recorded::extent> quantity_at(const quantity_place& place) {
    using extent = recorded::extent;
    const field_range field = shape_.find(place.field);
    const extent over = std::ranges::count(shape_.link_fields, place.field) > 0 ? extent::links
                        : place.is_uniform || !has_sites_                       ? extent::one
                        : what_.sites.empty()                                   ? extent::sites
                                                                                : extent::probes;
    const recorded_quantity wanted{place.twin + 1,
                                   field.first + (over == extent::one ? open_site_ : 0),
                                   over == extent::one      ? 1
                                   : over == extent::probes ? std::ssize(what_.sites)
                                                            : field.count,
                                   over == extent::probes};
    std::vector<recorded_quantity>& all = made_.plan.quantities;
    const auto number =
        std::ranges::find_if(all,
                             [&](const recorded_quantity& each) {
                               return each.source == wanted.source && each.first == wanted.first;
                             }) -
        all.begin();
    if (number == std::ssize(all)) all.push_back(wanted);
    return {static_cast<int>(number), over};
  }

  const layout& shape_;
  const recording& what_;
  recording_request& made_;
  bool has_sites_;
  index_t open_site_ = 0;
};

}  // namespace

template <real T>
recording_request request_of(const rhs<T>& model, const recording& what,
                             const model_definition* definition, index_t rows, bool keeps_rows) {
  require(!what.empty() && model.layout().whole().sites > 0, "there is nothing to save");
  require(what.data.empty() || !what.loss.empty(), "data are for a loss, and none is given");
  std::vector<wanted_output> outputs;
  std::vector<wanted_quantity> quantities;
  quantities.reserve(what.save.size());
  for (const std::string& each : what.save)
    quantities.push_back(outputs.emplace_back(output_named(each)).of);
  written_loss loss;
  if (!what.loss.empty()) loss = compile_loss(model.context(), what.loss, std::is_same_v<T, float>);
  for (const std::string& name : loss.names) {
    if (!what.data.contains(name)) quantities.push_back({name});
  }
  recording_request made{
      {.probes = what.sites,
       .sites = model.layout().sites,
       .rows = rows,
       .samples_in_window = what.average},
      plan_twins(definition, model.layout(), quantities, longest_delay_of(model).has_value()),
      {},
      {}};
  request_writer<T> writer(model, what, made);
  for (std::size_t k = 0; k < outputs.size(); ++k) {
    for (const quantity_place& part : made.twins->places[k])
      writer.add_output(outputs[k], part, keeps_rows);
  }
  if (!what.loss.empty())
    writer.add_loss(loss, std::span(made.twins->places).subspan(outputs.size()));
  return made;
}

template recording_request request_of(const rhs<float>&, const recording&, const model_definition*,
                                      index_t, bool);
template recording_request request_of(const rhs<double>&, const recording&, const model_definition*,
                                      index_t, bool);

}  // namespace rhodes::detail
