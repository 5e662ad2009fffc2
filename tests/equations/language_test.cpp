#include "support/checks.hpp"
#include "support/files.hpp"

#include <rhodes/core/jit/compilers.hpp>
#include <rhodes/equations.hpp>
#include <rhodes/equations/compiled_text.hpp>
#include <rhodes/equations/definition_parts.hpp>
#include <rhodes/rhs/network/generators.hpp>

#include <set>

namespace rhodes::test {
namespace {

using detail::text;

model_definition parsed(const std::string& words) {
  return model_definition::parse(words, "m.toml", [](const std::string&) {});
}

std::string with_slope(const std::string& slope, const char* kind = "ode") {
  return text("kind = '", kind, "'\n[parameters]\nsigma = 1\n[equations]\nθ = '''", slope, "'''\n");
}

std::vector<detail::code_request> requests_of(const model_definition& model, bool on_gpu) {
  return model.parts().written->code.requests(on_gpu);
}

TEST(Language, ShowsAMistakeInItsLine) {
  EXPECT_REFUSED(
      "m.toml, line 5: the name 'sigam' is unknown; the nearest is 'sigma'\n"
      "  θ = '''-θ * sigam'''\n"
      "              ^",
      parsed(with_slope("-θ * sigam")));
  EXPECT_REFUSED("line 7: a value should stand here, not '*'\n   + * 2'''\n     ^",
                 parsed(with_slope("\nθ\n + * 2")));
  EXPECT_REFUSED("line 2: this is not TOML", parsed("[equations]\ny = -y\n"));
  EXPECT_REFUSED("a key with this letter goes in quotes", parsed("[equations]\n\u00b5 = 1\n"));
  EXPECT_REFUSED("an expression goes in quotes", parsed("[equations]\ny = -y\n"));
}

TEST(Language, NamesTheCauseOfABadExpression) {
  for (const auto& [slope, words] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "ends where a value"},
           {"(θ", "ends where ')'"},
           {"2θ", "a product needs its *"},
           {"sigma(θ)", "a product needs its *"},
           {"sine(θ)", "the nearest is 'sin'"},
           {"np.sin(θ)", "bare name"},
           {"sin", "is a function"},
           {"atan2(θ)", "takes 2 arguments, not 1"},
           {"θ ? 1 : 0", "a condition is needed"},
           {"θ = 1", "write =="},
           {"θ + 1/0", "not finite"},
           {"1e999", "out of range"},
           {"1,5", "an operator should stand here"},
           {"laplacian(θ)", "is for a grid"},
           {std::string(5000, '(') + "θ", "nests more than 100"},
           {std::string(5000, '-') + "θ", "nests more than 100"}})
    EXPECT_REFUSED(words, parsed(with_slope(slope))) << slope;
  std::string chain = "θ";
  for (int k = 0; k < 3000; ++k) chain += "+θ";
  EXPECT_REFUSED("2000 operations in a row", parsed(with_slope(chain)));
}

TEST(Language, NamesTheCauseOfABadModel) {
  const std::string system = with_slope("sigma");
  const std::string network = with_slope("sigma", "network");
  const std::string stencil = with_slope("sigma", "stencil");
  for (const auto& [model, words] : std::initializer_list<std::pair<std::string, const char*>>{
           {"", "needs [equations]"},
           {"kind = 'pde'", "ode, network, stencil or covariance"},
           {"[equation]\ny = 1", "the nearest is 'equations'"},
           {"[equations]\nt = 1", "t is the time"},
           {"[equations]\ny = [1]", "takes a number, or text"},
           {"[equations]\ny = nan", "not a finite number"},
           {"[equations]\ny = 1\nkind = 'ode'", "above the first section"},
           {system + "sigma = 1", "has a meaning already"},
           {system + "[edges]", "kind = \"network\""},
           {system + "[initial]\nphi = 1", "not a variable"},
           {system + "[initial]\nθ = 'θ'", "a start cannot use 'θ'"},
           {system + "[initial]\nθ = 'normal:0'", "normal:MEAN,DEVIATION"},
           {system + "[definitions]\na = 'b'\nb = 'a'", "in terms of itself"},
           {system + "[definitions]\nunused = 'nothing'", "'nothing' is unknown"},
           {system + "[events]\nwhen = 'θ'", "double brackets"},
           {system + "[[events]]\nwhen = 'θ == 1'", "one comparison"},
           {system + "[[events]]\nwhen = 'θ'\nstop = 'no'", "true or false"},
           {"parameters = {a = 1, b = 'a'}\nequations.y = 1", "[definitions]"},
           {network + "[edges]\ns = 'θ_j - θ'", "write θ_i for the node that is driven"},
           {network + "x = 'θ_j'", "belongs under [edges]"},
           {network + "θ_i = 1", "take another name"},
           {network + "[edges]\ns = 'degree_j'", "cannot be read at an end"},
           {stencil + "u = 'shift(u, 0.5)'", "whole numbers"},
           {stencil + "[auxiliary]\na = 'b'\nb = 'lap(a)'", "depends on its own result"},
           {stencil + "[boundaries]\nall = 'dirichlet=lap(θ)'", "a boundary cannot use"},
           {stencil + "[boundaries]\nleft = 'dirichlet=0'", "not a field, all, or a side"},
           {"kind = 'covariance'\nparameters.a = 0\nequations.k = 'a'", "positive"},
           {"kind = 'covariance'\nparameters.a = 1\nequations.k = 'exp(a * (x_j - x_i))'",
            "swapped"},
           {std::string(2 << 20, '#'), "larger than"}})
    EXPECT_REFUSED(words, parsed(model)) << model.substr(0, 200);
}

TEST(Language, RefusesCpp) {
  for (const char* slope :
       {"0; system(\"true\")", "[]{ return 0; }()", "θ // note", "θ /* note */", "std::sin(θ)",
        "abort(0)", "(double)θ", "*&θ", "θ\n#include <x>", "1.0f", "sizeof(θ)"})
    EXPECT_REFUSED("m.toml, line", parsed(with_slope(slope))) << slope;
  EXPECT_REFUSED("cannot be a name", parsed("[equations]\n'y; int z' = 1"));
}

TEST(Language, WritesNoneOfTheUsersWords) {
  const auto model =
      parsed("[parameters]\nzebra = 1.25\n[equations] # walrus\nyak = '-zebra * yak'");
  static_cast<void>(model.make(context(device::cpu)));
  const std::string source = requests_of(model, false).at(0).source;
  for (const char* word : {"zebra", "walrus", "yak", "1.25"})
    EXPECT_EQ(source.find(word), std::string::npos);
}

TEST(Language, NotesAParameterThatIsNotUsed) {
  std::string notes;
  static_cast<void>(
      model_definition::parse(with_slope("θ"), "m", [&](const auto& note) { notes += note; }));
  EXPECT_EQ(notes, "m: the parameter 'sigma' is not used");
}

TEST(Language, ReadsAFileAsPeopleSaveIt) {
  const scratch_folder folder;
  const std::string clean = "[equations]\n\n  ø = '-ø'  # é\n";
  const std::string latin = "[equations]\r\n\r\n  \xf8 = '-\xf8'  # \xe9";
  std::string wide = "\xff\xfe";
  for (const char c : latin) wide += {c, '\0'};
  for (const std::string& saved : {clean, "\xef\xbb\xbf" + clean, latin, wide})
    EXPECT_EQ(model_definition::read(folder.write("m.toml", saved)).text(), clean);
  for (const std::string& saved : {std::string("\x1f\x8b\x08\0", 4), "\xef\xbb\xbf" + latin})
    EXPECT_REFUSED("not a text file", model_definition::read(folder.write("m.toml", saved)));
}

#ifdef RHODES_WITH_CUDA
// It needs no GPU. With one, every kernel is compiled; else one of each header.
TEST(Language, GivesKernelsThatNvrtcCompiles) {
  const context ctx(device::cpu);
  const std::string more =
      "[noise]\nθ = 'θ * (t % 2 < 1)'\n[[events]]\nwhen = 'sin(θ) > t'\nset.sigma = 'θ'\n"
      "[[events]]\nat = [1, 2, 'sigma']\n";
  const auto system = parsed(with_slope("min(sigma, θ)^θ") + "y = 'θ < y'\n" + more);
  const auto separable = parsed(with_slope("s", "network") + "[edges]\ns = 'sin(θ_j - θ_i)'\n");
  const auto network = parsed(with_slope("s", "network") +
                              "[edges]\ns = 'sin(θ_j - θ_i) * exp(t - node_i - node_j)'\n" + more);
  const auto stencil = parsed(with_slope("lap(θ * x) + diffusion(θ * y, θ) + (x < t)", "stencil") +
                              "[boundaries]\nx = 'neumann=t > y'\n" + more);
  const auto covariance = parsed(with_slope("exp(-r / sigma) + same", "covariance"));
  static_cast<void>(system.make<float>(ctx));
  static_cast<void>(network.make(ctx, complete_graph(3), {.separate = false}));
  static_cast<void>(separable.make(ctx, complete_graph(3)));
  static_cast<void>(stencil.make(ctx, grid{{8}, {8}}));
  static_cast<void>(covariance.make(ctx, gaussian_data{{1, 2}, {3, 4}}));
  std::set<std::string> headers;
  std::vector<detail::code_request> chosen;
  for (const model_definition& model : {system, network, separable, stencil, covariance}) {
    for (const detail::code_request& each : requests_of(model, true)) {
      const bool is_new = headers.insert(each.header).second;
      if (is_new || std::getenv("RHODES_REQUIRE_GPU") != nullptr) chosen.push_back(each);
    }
  }
  detail::for_each_range(ctx, std::ssize(chosen), 1, [&chosen](index_t k, index_t /*end*/) {
    EXPECT_NE(detail::compile_for_gpu(chosen[k], 90).find("ELF"), std::string::npos)
        << chosen[k].function;
  });
  EXPECT_EQ(headers.size(), 20) << testing::PrintToString(headers);
}
#endif

}  // namespace
}  // namespace rhodes::test
