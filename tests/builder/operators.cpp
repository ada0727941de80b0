// The builder's C++ operators, on each engine, with values worked out by hand.
#include <cstdio>
#include <cstdlib>

#include "hlorun/builder.hpp"

using namespace hlorun;

#define EXPECT(...) \
  ((__VA_ARGS__) ? void() : (std::fprintf(stderr, "line %d\n", __LINE__), std::exit(1)))

using Floats = std::vector<float>;
using Ints = std::vector<int32_t>;

static void arithmetic(const Client &client) {
  Builder b(client);
  Op x = b.parameter("x", HLORUN_F32, {HLORUN_DYNAMIC, 2});
  Op y = matmul(2 * x - 1, b.constant<float>({2, 1}, {1, 10}));
  y /= 2.0;
  Op clipped = select((x > 1) & !(x == 4), -x, x.scalar(0));
  Op rows =
      x.apply(hlorun_op_sort_descending, 0).sum({-1}) + b(hlorun_op_iota, HLORUN_F32, Shape{2}, 0);
  EXPECT(y.shape() == Shape{HLORUN_DYNAMIC, 1});
  auto results =
      b.build(b.tuple({y, clipped, rows})).compile()({client.buffer<float>({2, 2}, {1, 2, 3, 4})});
  EXPECT(results[0].to_vector<float>() == Floats{15.5, 37.5});
  EXPECT(results[1].to_vector<float>() == Floats{0, -2, -3, 0});
  EXPECT(results[2].to_vector<float>() == Floats{7, 4});
}

static void bits_in_a_loop(const Client &client) {
  Builder b(client);
  Op start = b.constant<int32_t>({2}, {-8, 5});
  Op state = b.tuple({b.scalar<int32_t>(0), start});
  auto condition =
      b.computation("condition", [&](Scope &s) { return s.parameter_like("state", state)[0] < 3; });
  auto body = b.computation("body", [&](Scope &s) {
    Op now = s.parameter_like("state", state);
    return s.tuple({now[0] + 1, start + now[1]});  // an outer op on the left
  });
  Op sum = b(hlorun_op_while, condition, body, state)[1];
  auto results = b.build(b.tuple({sum >> 2, ((sum << 1) | 1) ^ 3, ~sum % 7})).compile()({});
  EXPECT(results[0].to_vector<int32_t>() == Ints{-8, 5});
  EXPECT(results[1].to_vector<int32_t>() == Ints{-62, 42});
  EXPECT(results[2].to_vector<int32_t>() == Ints{3, 0});
}

static void only_build_throws(const Client &client) {
  Op stranger = Builder(client).scalar(1.0F);
  Builder b(client);
  Op root = exp(b.scalar(1.0F) + stranger) * 2;
  try {
    b.build(root);
  } catch (const Error &error) {
    EXPECT(std::string(error.what()).find("another builder") != std::string::npos);
    return;
  }
  EXPECT(false);
}

template <typename F>
static bool builds(const Client &client, hlorun_dtype dtype, F define) {
  Builder b(client);
  define(b.parameter("x", dtype, {2}));
  return hlorun_builder_status(b.get(), nullptr) == HLORUN_OK;
}

static void a_number_must_fit(const Client &client) {
  EXPECT(builds(client, HLORUN_I8, [](Op x) { return x * 2.0 + -128 < 127; }));
  EXPECT(builds(client, HLORUN_U64, [](Op x) { return x & UINT64_MAX; }));
  EXPECT(!builds(client, HLORUN_I32, [](Op x) { return x * 0.5; }));
  EXPECT(!builds(client, HLORUN_I8, [](Op x) { return 128 + x; }));
  EXPECT(!builds(client, HLORUN_U8, [](Op x) { return x > -1; }));
  Builder b(client);
  auto results = b.build(b.scalar(1.0) * (uint64_t{1} << 63)).compile()({});
  EXPECT(results[0].to_vector<double>()[0] == 0x1p63);
}

int main() {
  for (hlorun_engine engine : {HLORUN_ENGINE_DEFAULT, HLORUN_ENGINE_EVAL}) {
    hlorun_client_options options{};
    options.engine = engine;
    Client client(options);
    arithmetic(client);
    bits_in_a_loop(client);
    only_build_throws(client);
    a_number_must_fit(client);
  }
}
