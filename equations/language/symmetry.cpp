#include <rhodes/equations/language/symmetry.hpp>

#include <rhodes/core/random.hpp>
#include <rhodes/expressions/formula.hpp>

#include <cmath>

namespace rhodes::detail::symbolic {

bool is_symmetric(const terms& all, id root) {
  const formula value(all, root);
  for (std::uint64_t trial = 0; trial < 4; ++trial) {
    const auto with_first = [&](end first) {
      return value([&](symbol name) {
        const int place = name.at == end::none ? 0 : name.at == first ? 1 : 2;
        return name.is == role::same
                   ? 0
                   : 0.5 + random_sequence{.stream = trial}.uniform(3 * name.index + place);
      });
    };
    const double one = with_first(end::own);
    if (std::abs(one - with_first(end::other)) > 1e-9 * std::abs(one)) return false;
  }
  return true;
}

}  // namespace rhodes::detail::symbolic
