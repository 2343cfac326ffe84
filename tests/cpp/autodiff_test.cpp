// Gradients from C++, against derivatives that are worked out by hand.
#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <ndfuse/ndfuse.hpp>
#include <thread>

namespace nd = ndfuse;

namespace {

using Arrays = std::vector<nd::Array>;

TEST(Gradients, HaveTheFormOfTheirArguments) {
  using Named = std::map<std::string, Arrays>;
  const auto loss = [](const Named& p, int power, const nd::Array& x) {
    const nd::Array total = nd::sum(p.at("w")[0] * nd::pow(x, power)) * p.at("w")[1];
    return std::pair(total, std::string("aux"));
  };
  const nd::Array x = nd::asarray({1.0, 2.0});
  const Named p = {{"w", {nd::asarray({3.0, 4.0}), nd::asarray(10.0)}}};
  const auto [result, gradients] = nd::value_and_grad<2, 0>(loss)(p, 2, x);
  EXPECT_EQ(result.first.item<double>(), 190);
  EXPECT_EQ(nd::to_vector<double>(std::get<0>(gradients)), (std::vector{60.0, 160.0}));
  EXPECT_EQ(nd::to_vector<double>(std::get<1>(gradients).at("w")[0]), (std::vector{10.0, 40.0}));
  const auto [only, aux] = nd::grad(loss)(p, 2, x);
  EXPECT_EQ(only.at("w")[1].item<double>(), 19);
  EXPECT_EQ(aux, "aux");
}

TEST(Gradients, NestAndTakeViews) {
  const auto cube = [](const nd::Array& x) { return x * x * x; };
  EXPECT_EQ(nd::grad(nd::grad(cube))(nd::asarray({1.0, 5.0})(1)).item<double>(), 30);
}

TEST(Gradients, RefuseGuardsAndNumbers) {
  const auto throws = [](const auto& leave) {
    const auto function = [&](const nd::Array& x) {
      leave(x);
      return nd::sum(x);
    };
    EXPECT_THROW(nd::grad(function)(nd::ones({2})), nd::GradientError);
  };
  throws([](const nd::Array& x) { x.read<double, 1>(); });
  throws([](const nd::Array& x) { x(0).item<double>(); });
  throws([](const nd::Array& x) { nd::to_vector<double>(x); });
}

TEST(Gradients, SeeValuesFromBeforeAGuardWroteThem) {
  const nd::Array weights = nd::full({50000}, 3.0);
  const auto [values, pullback] =
      nd::vjp([&](const Arrays& x) { return Arrays{x[0] * weights}; }, {nd::ones({50000})});
  weights.write<double, 1>()(7) = 9;
  EXPECT_TRUE(nd::all(pullback({nd::ones({50000})})[0] == 3));
}

TEST(Gradients, CustomRulesCheckpointsAndTangents) {
  const nd::ArraysFunction sine = nd::custom_vjp(
      [](const Arrays& x) { return Arrays{nd::asarray(std::sin(x[0].item<double>()))}; },
      [](const Arrays& x) -> nd::CustomForward {
        return {{nd::asarray(std::sin(x[0].item<double>()))}, x};
      },
      [](const Arrays& kept, const Arrays& g) { return Arrays{g[0] * nd::cos(kept[0])}; });
  const auto [values, tangents] =
      nd::jvp(nd::checkpoint(sine), {nd::asarray(1.0)}, {nd::asarray(2.0)});
  EXPECT_DOUBLE_EQ(values[0].item<double>(), std::sin(1.0));
  EXPECT_DOUBLE_EQ(tangents[0].item<double>(), 2 * std::cos(1.0));
}

TEST(Gradients, ThreadsShareConstantsAndNoTape) {
  const nd::Array shared = nd::linspace(0, 1, 20000);
  std::vector<std::jthread> threads;
  for (const double scale : {1.0, 2.0, 3.0}) {
    threads.emplace_back([&, scale] {
      const auto loss = [&](const nd::Array& w) { return nd::sum(nd::square(w * shared)) * scale; };
      for (int round = 0; round < 50; ++round)
        EXPECT_TRUE(nd::allclose(nd::grad(loss)(shared), 2 * scale * nd::pow(shared, 3)));
    });
  }
}

}  // namespace
