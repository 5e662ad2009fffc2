#include <rhodes/methods/coefficients.hpp>

#include <rhodes/core/errors.hpp>
#include <rhodes/methods/low_storage.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace rhodes::detail {
namespace {

using row = std::vector<double>;

void fill(double (&target)[max_stages], const row& values) {
  std::copy(values.begin(), values.end(), target);
}

tableau from_rows(int order, const std::vector<row>& rows) {
  tableau made{.stages = 1, .order = order};
  for (const row& each : rows) {
    fill(made.a[made.stages], each);
    made.c[made.stages++] = std::accumulate(each.begin(), each.end(), 0.0);
  }
  return made;
}

void end_on_last_stage(tableau& method) {
  std::copy_n(method.a[method.stages - 1], max_stages, method.b);
  method.c[method.stages - 1] = 1;
  method.first_same_as_last = method.interpolates = true;
}

void require_row(const row& values, std::size_t size, const std::string& name) {
  require(values.size() == size, name, " of the tableau has ", values.size(),
          " numbers, but needs ", size);
  for (const double value : values)
    require(std::isfinite(value), name, " of the tableau holds ", value);
}

}  // namespace

// Bogacki and Shampine (1989).
tableau bogacki_shampine() {
  tableau made = from_rows(3, {{0.5}, {0, 0.75}, {2.0 / 9, 1.0 / 3, 4.0 / 9}});
  end_on_last_stage(made);
  made.error_order = 2;
  fill(made.e, {-5.0 / 72, 1.0 / 12, 1.0 / 9, -1.0 / 8});
  return made;
}

// Tsitouras (2011).
tableau tsitouras() {
  tableau made = from_rows(
      5, {{0.161},
          {-0.008480655492356989, 0.335480655492357},
          {2.8971530571054935, -6.359448489975075, 4.3622954328695815},
          {5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525},
          {5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401,
           -0.028269050394068383},
          {0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081,
           2.324710524099774}});
  end_on_last_stage(made);
  made.error_order = 4;
  fill(made.e, {-0.00178001105222577714, -0.0008164344596567469, 0.007880878010261995,
                -0.1447110071732629, 0.5823571654525552, -0.45808210592918697, 1.0 / 66});
  fill(made.d[0], {-1.0530884977290216, 0.1017, 2.490627285651252793, -16.54810288924490272,
                   47.37952196281928122, -34.87065786149660974, 2.5});
  return made;
}

// Dormand and Prince's 8(5,3) pair, with its dense output of order 7 (Hairer, Norsett and Wanner,
// II.10).
tableau dop853() {
  tableau made = from_rows(
      8,
      {{0.05260015195876773},
       {0.0197250569845379, 0.0591751709536137},
       {0.02958758547680685, 0, 0.08876275643042054},
       {0.2413651341592667, 0, -0.8845494793282861, 0.924834003261792},
       {0.037037037037037035, 0, 0, 0.17082860872947386, 0.12546768756682242},
       {0.037109375, 0, 0, 0.17025221101954405, 0.06021653898045596, -0.017578125},
       {0.03709200011850479, 0, 0, 0.17038392571223998, 0.10726203044637328, -0.015319437748624402,
        0.008273789163814023},
       {0.6241109587160757, 0, 0, -3.3608926294469414, -0.868219346841726, 27.59209969944671,
        20.154067550477894, -43.48988418106996},
       {0.47766253643826434, 0, 0, -2.4881146199716677, -0.590290826836843, 21.230051448181193,
        15.279233632882423, -33.28821096898486, -0.020331201708508627},
       {-0.9371424300859873, 0, 0, 5.186372428844064, 1.0914373489967295, -8.149787010746927,
        -18.52006565999696, 22.739487099350505, 2.4936055526796523, -3.0467644718982196},
       {2.273310147516538, 0, 0, -10.53449546673725, -2.0008720582248625, -17.9589318631188,
        27.94888452941996, -2.8589982771350235, -8.87285693353063, 12.360567175794303,
        0.6433927460157636},
       {0.054293734116568765, 0, 0, 0, 0, 4.450312892752409, 1.8915178993145003, -5.801203960010585,
        0.3111643669578199, -0.1521609496625161, 0.20136540080403034, 0.04471061572777259},
       {0.056167502283047954, 0, 0, 0, 0, 0, 0.25350021021662483, -0.2462390374708025,
        -0.12419142326381637, 0.15329179827876568, 0.00820105229563469, 0.007567897660545699,
        -0.008298},
       {0.03183464816350214, 0, 0, 0, 0, 0.028300909672366776, 0.053541988307438566,
        -0.05492374857139099, 0, 0, -0.00010834732869724932, 0.0003825710908356584,
        -0.00034046500868740456, 0.1413124436746325},
       {-0.42889630158379194, 0, 0, 0, 0, -4.697621415361164, 7.683421196062599, 4.06898981839711,
        0.3567271874552811, 0, 0, 0, -0.0013990241651590145, 2.9475147891527724,
        -9.15095847217987}});
  made.stages = 13;
  made.extra_stages = 3;
  made.error_order = 7;
  made.c[11] = 1;
  end_on_last_stage(made);
  fill(made.e, {0.01312004499419488, 0, 0, 0, 0, -1.2251564463762044, -0.4957589496572502,
                1.6643771824549864, -0.35032884874997366, 0.3341791187130175, 0.08192320648511571,
                -0.022355307863886294});
  fill(made.rough,
       {-0.18980075407240762, 0, 0, 0, 0, 4.450312892752409, 1.8915178993145003, -5.801203960010585,
        -0.4226823213237919, -0.1521609496625161, 0.20136540080403034, 0.02265179219836082});
  made.has_rough = true;
  fill(made.d[0],
       {-8.428938276109013, 0, 0, 0, 0, 0.5667149535193777, -3.0689499459498917, 2.38466765651207,
        2.117034582445028, -0.871391583777973, 2.2404374302607883, 0.6315787787694688,
        -0.08899033645133331, 18.148505520854727, -9.194632392478356, -4.436036387594894});
  fill(made.d[1],
       {10.427508642579134, 0, 0, 0, 0, 242.28349177525817, 165.20045171727028, -374.5467547226902,
        -22.113666853125306, 7.733432668472264, -30.674084731089398, -9.332130526430229,
        15.697238121770845, -31.139403219565178, -9.35292435884448, 35.81684148639408});
  fill(made.d[2],
       {19.985053242002433, 0, 0, 0, 0, -387.0373087493518, -189.17813819516758, 527.8081592054236,
        -11.57390253995963, 6.8812326946963, -1.0006050966910838, 0.7777137798053443,
        -2.778205752353508, -60.19669523126412, 84.32040550667716, 11.99229113618279});
  fill(made.d[3],
       {-25.69393346270375, 0, 0, 0, 0, -154.18974869023643, -231.5293791760455, 357.6391179106141,
        93.40532418362432, -37.45832313645163, 104.0996495089623, 29.8402934266605,
        -43.53345659001114, 96.32455395918828, -39.17726167561544, -149.72683625798564});
  return made;
}

tableau two_stages(double fraction) {
  tableau made = from_rows(2, {{fraction}});
  fill(made.b, {1 - 0.5 / fraction, 0.5 / fraction});
  return made;
}

// Shu and Osher (1988).
tableau shu_osher() {
  tableau made = from_rows(3, {{1}, {0.25, 0.25}});
  fill(made.b, {1.0 / 6, 1.0 / 6, 2.0 / 3});
  return made;
}

// The two registers, as sums of the derivatives.
tableau carpenter_kennedy() {
  using method = low_storage_method;
  std::vector<row> rows;
  row change;
  row x;
  for (int s = 0; s < method::stages; ++s) {
    if (s > 0) rows.push_back(x);
    for (double& weight : change) weight *= method::keep[s];
    change.push_back(1);
    x.push_back(0);
    for (int j = 0; j <= s; ++j) x[j] += method::advance[s] * change[j];
  }
  tableau made = from_rows(4, rows);
  fill(made.b, x);
  return made;
}

tableau checked_tableau(const butcher_tableau& given) {
  const std::size_t stages = given.a.size() + 1;
  require(stages < max_stages, "a tableau has at most ", max_stages - 1, " stages, not ", stages);
  require(given.order >= 1 && given.order <= 8, "a tableau needs its order, from 1 to 8, not ",
          given.order);
  for (std::size_t s = 1; s < stages; ++s) require_row(given.a[s - 1], s, text("row ", s, " of a"));
  require_row(given.b, stages, "b");
  tableau made = from_rows(given.order, given.a);
  fill(made.b, given.b);
  for (std::size_t s = 1; s < stages; ++s) {
    require(std::abs(made.c[s] - 0.5) < 0.5 + 1e-12, "row ", s, " of the tableau adds up to ",
            made.c[s], ", which is a time outside the step");
  }
  const int found = order_of(made, made.b);
  require(found >= given.order, "the tableau has order ", found, ", not ", given.order,
          ": check its numbers, which need 13 digits");
  if (given.embedded.empty()) return made;

  require_row(given.embedded, stages, "embedded");
  require(given.embedded != given.b, "the tableau's embedded weights are the same as b");
  fill(made.e, given.embedded);
  made.error_order = std::min(found, order_of(made, made.e));
  require(made.error_order > 0,
          "the tableau's embedded weights do not add up to 1: give a second solution, not its "
          "difference from the first");
  for (std::size_t s = 0; s < stages; ++s) made.e[s] = made.b[s] - made.e[s];
  made.first_same_as_last = std::equal(made.b, made.b + stages, made.a[stages - 1]);
  made.interpolates = made.first_same_as_last && made.order <= 4;
  return made;
}

// There is a condition for each rooted tree (Hairer, Norsett and Wanner, II.2). A tree is a smaller
// one with one more branch at its root, which comes no later in the list than its other branches.
int order_of(const tableau& method, const double (&weights)[max_stages], double theta) {
  struct tree {
    int order;
    double density;
    std::size_t last_branch;
    row at_stages;
  };
  const auto holds = [&](const tree& each) {
    const double sum =
        std::inner_product(weights, weights + max_stages, each.at_stages.begin(), 0.0);
    return std::abs(sum - std::pow(theta, each.order) / each.density) < 1e-11;
  };
  std::vector<tree> trees{{1, 1, SIZE_MAX, row(max_stages, 1)}};
  for (int order = 1; order <= 8; ++order) {
    const std::size_t known = trees.size();
    for (std::size_t pair = 0; pair < known * known; ++pair) {
      const std::size_t which = pair % known;
      const tree& trunk = trees[pair / known];
      const tree& branch = trees[which];
      if (trunk.order + branch.order != order || which > trunk.last_branch) continue;
      tree grown{order, trunk.density / trunk.order * order * branch.density, which,
                 trunk.at_stages};
      for (int s = 0; s < max_stages; ++s)
        grown.at_stages[s] *=
            std::inner_product(method.a[s], method.a[s] + s, branch.at_stages.begin(), 0.0);
      trees.push_back(std::move(grown));
    }
    if (!std::all_of(trees.begin(), trees.end(), holds)) return order - 1;
  }
  return 8;
}

tableau with_fsal(tableau method) {
  if (!method.first_same_as_last) {
    std::copy_n(method.b, max_stages, method.a[method.stages]);
    method.c[method.stages++] = 1;
    method.first_same_as_last = true;
  }
  method.interpolates = method.interpolates || method.order <= 4;
  return method;
}

}  // namespace rhodes::detail
