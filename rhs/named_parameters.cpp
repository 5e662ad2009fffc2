#include <rhodes/rhs/named_parameters.hpp>

namespace rhodes {
namespace {

// As a struct of equations with these members would be, each in a slot that holds either kind.
template <real T>
detail::equations_image image_of_values(const std::vector<named_value>& all) {
  detail::equations_image image;
  image.bytes.resize(all.size() * sizeof(per_node));
  for (const auto& [name, value] : all) {
    std::byte* slot = &image.bytes[image.members.size() * sizeof(per_node)];
    const auto add = [&image, slot, &name = name]<class Member>(const Member& first) {
      image.name_member(name, image.bytes.data(),
                        *std::construct_at(reinterpret_cast<Member*>(slot), first));
    };
    if (const auto* array = std::get_if<std::vector<double>>(&value))
      add(per_node(*array));
    else
      add(static_cast<T>(std::get<double>(value)));
  }
  return image;
}

}  // namespace

template <real T>
named_parameters<T>::named_parameters(const context& ctx, index_t sites,
                                      const std::vector<named_value>& all)
    : store_(std::make_unique<detail::parameter_store<T>>(ctx, image_of_values<T>(all),
                                                          detail::site_counts{.nodes = sites})) {}

template <real T>
template <class Value>
device_value<Value> named_parameters<T>::find(std::string_view name) const {
  const detail::named_member& member = store_->member(name);
  const bool is_array = member.type == detail::member_type::per_node;
  if (is_array == real<Value>) {
    throw input_error(detail::text("the parameter ", detail::in_quotes(name),
                                   is_array ? " has a value for each site: read it with array()"
                                            : " is one number: read it with number()"));
  }
  const auto* place = static_cast<const std::byte*>(store_->equations()) + member.offset;
  return {store_->home(), reinterpret_cast<const Value*>(place)};
}

template <real T>
device_value<T> named_parameters<T>::number(std::string_view name) const {
  return find<T>(name);
}

template <real T>
parameter_array<T> named_parameters<T>::array(std::string_view name) const {
  return parameter_array<T>(find<detail::site_values>(name));
}

template class named_parameters<float>;
template class named_parameters<double>;

}  // namespace rhodes
