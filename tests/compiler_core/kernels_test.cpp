// Every kernel against the interpreter, on seeded random shapes and layouts, under each vector
// width and both kinds of schedule.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "tests/compiler_core/test_graph.h"

namespace perfdiff::testing {
namespace {

using model::DType;
using model::Op;
using model::Shape;
using model::Tensor;
using model::ValueId;

struct Setting {
  const char* name;
  int64_t lanes;
  int64_t registers;
  int64_t l2_bytes;  // a tiny cache makes small shapes take the blocked schedules
  int threads;
  compiler::ScheduleSource source;
};

void PrintTo(const Setting& setting, std::ostream* out) { *out << setting.name; }

class Kernels : public ::testing::TestWithParam<Setting> {
 protected:
  using Case = std::function<ValueId(Dice&, TestGraph&)>;

  // PERFDIFF_TEST_ROUNDS=500 makes this a long soak.
  static void check(const std::string& implementation, const Case& build) {
    const Setting& setting = GetParam();
    const char* rounds = std::getenv("PERFDIFF_TEST_ROUNDS");
    for (int round = 0; round < (rounds != nullptr ? std::stoi(rounds) : 12); ++round) {
      SCOPED_TRACE(round);
      Dice dice(round * 1000 + setting.lanes + setting.l2_bytes);
      TestGraph test;
      test.output(build(dice, test));
      const auto ops = expect_same_as_interpreter(
          test, {.threads = setting.threads,
                 .policy = {setting.source},
                 .target = host_shaped_like(setting.lanes, setting.registers, setting.l2_bytes)});
      ASSERT_GT(std::ranges::count(ops, implementation, &compiler::OpRecord::implementation), 0);
      if (HasFailure()) return;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(
    Settings, Kernels,
    ::testing::Values(Setting{"FourLanes", 4, 32, 8 << 10, 1, compiler::ScheduleSource::heuristic},
                      Setting{"EightLanes", 8, 16, 4 << 10, 2, compiler::ScheduleSource::heuristic},
                      Setting{"SixteenLanes", 16, 32, 1 << 20, 3,
                              compiler::ScheduleSource::heuristic},
                      Setting{"Fallback", 8, 16, 1 << 20, 2, compiler::ScheduleSource::fallback}),
    [](const auto& info) { return info.param.name; });

Shape broadcastable_to(Dice& dice, Shape shape) {
  shape.erase(shape.begin(), shape.begin() + dice.between(0, std::ssize(shape)));
  for (int64_t& size : shape) size = dice.between(0, 2) == 0 ? 1 : size;
  return shape;
}

ValueId with_epilogue(Dice& dice, TestGraph& test, ValueId value) {
  if (dice.flip()) {
    const Shape shape = broadcastable_to(dice, test.shape_of(value));
    value = test.map(Op::add, {value, test.scrambled_input(dice, shape)});
  }
  return dice.flip() ? test.map(Op::leaky_relu, {value}, {{"alpha", 0.25F}}) : value;
}

struct Window {
  Shape input;
  Shape output;
  Shape kernel;
  model::Attributes attributes;
};

// A pool's padding is narrower than its kernel, and its last window may overhang.
Window random_window(Dice& dice, bool is_pool) {
  const int64_t axes = dice.one_of({1, 2, 2, 2, 3});
  Window window;
  Shape strides;
  Shape dilations;
  Shape pads(2 * axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t taps = window.kernel.emplace_back(axes == 3 ? dice.between(1, 3)
                                                              : dice.one_of({1, 2, 3, 3, 5, 7}));
    const int64_t stride = strides.emplace_back(dice.one_of({1, 1, 2, 3}));
    const int64_t reach = (taps - 1) * dilations.emplace_back(dice.one_of({1, 1, 2})) + 1;
    const int64_t before = pads[axis] = dice.between(0, is_pool ? taps / 2 : taps);
    const int64_t after = pads[axes + axis] = dice.between(0, is_pool ? taps / 2 : taps);
    const int64_t least = is_pool ? reach : std::max<int64_t>(1, reach - before - after);
    const int64_t size = least + dice.between(0, axis + 1 == axes ? 30 : 4);
    int64_t positions = (size + before + after - reach) / stride + 1;
    const bool can_overhang =
        (size + before + after - reach) % stride != 0 && positions * stride < size + before;
    if (is_pool && can_overhang && dice.flip()) ++positions;
    window.input.push_back(size);
    window.output.push_back(positions);
  }
  window.attributes = {{"strides", strides}, {"dilations", dilations}, {"pads", pads}};
  return window;
}

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

ValueId random_conv(Dice& dice, TestGraph& test, int64_t groups, int64_t channels,
                    int64_t filters) {
  Window window = random_window(dice, false);
  window.attributes["group"] = groups;
  const int64_t batch = dice.between(1, 2);
  const Shape weights = joined({groups * filters, channels}, window.kernel);
  std::vector<ValueId> inputs = {
      test.scrambled_input(dice, joined({batch, groups * channels}, window.input))};
  inputs.push_back(dice.flip() ? test.constant(weights) : test.scrambled_input(dice, weights));
  if (dice.flip()) inputs.push_back(test.scrambled_input(dice, {groups * filters}));
  const Shape output = joined({batch, groups * filters}, window.output);
  return with_epilogue(dice, test, test.add(Op::conv, inputs, output, window.attributes));
}

TEST_P(Kernels, DirectConvolution) {
  check("direct", [](Dice& dice, TestGraph& test) {
    const int64_t groups = dice.one_of({1, 1, 2, 3});
    const int64_t channels = dice.one_of({1, 2, 3, 5, 11});
    return random_conv(dice, test, groups, channels, dice.edgy_size() + (channels == 1 ? 1 : 0));
  });
}

TEST_P(Kernels, DepthwiseConvolution) {
  check("depthwise", [](Dice& dice, TestGraph& test) {
    return random_conv(dice, test, dice.edgy_size(), 1, 1);
  });
}

TEST_P(Kernels, Gemm) {
  check("gemm", [](Dice& dice, TestGraph& test) {
    Shape leading(dice.between(0, 2));
    for (int64_t& size : leading) size = dice.between(1, 3);
    const Shape sizes = {dice.edgy_size(), dice.edgy_size(), dice.edgy_size()};
    Shape left = leading;
    Shape right = broadcastable_to(dice, leading);
    if (dice.flip()) std::swap(left, right);
    right = joined(right, {sizes[1], sizes[2]});
    const std::vector<ValueId> inputs = {
        test.scrambled_input(dice, joined(left, {sizes[0], sizes[1]})),
        dice.flip() ? test.constant(right) : test.scrambled_input(dice, right)};
    const Shape output = joined(leading, {sizes[0], sizes[2]});
    return with_epilogue(dice, test, test.add(Op::matmul, inputs, output));
  });
}

TEST_P(Kernels, Pool) {
  check("pool", [](Dice& dice, TestGraph& test) {
    Window window = random_window(dice, true);
    window.attributes["kernel_shape"] = window.kernel;
    window.attributes["count_include_pad"] = dice.between(0, 1);
    const Shape leading = {dice.between(1, 2), dice.edgy_size()};
    const ValueId input = test.scrambled_input(dice, joined(leading, window.input));
    const ValueId pooled = test.add(dice.flip() ? Op::max_pool : Op::average_pool, {input},
                                    joined(leading, window.output), window.attributes);
    return with_epilogue(dice, test, pooled);
  });
}

TEST_P(Kernels, Reduce) {
  check("reduce", [](Dice& dice, TestGraph& test) {
    Shape shape = dice.shape(dice.between(1, 4), 5);
    ValueId input = test.scrambled_input(dice, shape);
    Shape axes;
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (dice.flip()) shape[axes.emplace_back(axis)] = 1;
    }
    const auto op = static_cast<Op>(static_cast<int>(Op::reduce_sum) + dice.between(0, 4));
    // A product of factors near 1 neither vanishes nor overflows.
    if (op == Op::reduce_prod) {
      input = test.map(Op::exp, {test.map(Op::mul, {input, test.scalar(0.01F)})});
    }
    return with_epilogue(dice, test, test.add(op, {input}, shape, {{"axes", axes}}));
  });
}

ValueId along_an_axis(Dice& dice, TestGraph& test, Op op) {
  const Shape shape = dice.shape(dice.between(1, 4), 5);
  const ValueId input = test.scrambled_input(dice, shape);
  const int64_t axis = dice.between(0, std::ssize(shape) - 1);
  return with_epilogue(dice, test, test.map(op, {input}, {{"axis", axis}, {"epsilon", 1e-3F}}));
}

TEST_P(Kernels, Softmax) {
  check("softmax", [](Dice& dice, TestGraph& test) {
    return along_an_axis(dice, test, dice.flip() ? Op::softmax : Op::log_softmax);
  });
}

TEST_P(Kernels, LayerNorm) {
  check("layer_norm",
        [](Dice& dice, TestGraph& test) { return along_an_axis(dice, test, Op::layer_norm); });
}

TEST_P(Kernels, FloatElementwise) {
  check("elementwise", [](Dice& dice, TestGraph& test) {
    const Shape shape = dice.shape(dice.between(0, 4), 5);
    const ValueId x = test.scrambled_input(dice, shape);
    const ValueId y = test.scrambled_input(dice, broadcastable_to(dice, shape));
    const ValueId positive = test.map(Op::add, {test.map(Op::abs, {x}), test.scalar(0.5F)});
    const auto between = [&](Op first, Op last) {
      return static_cast<Op>(dice.between(static_cast<int>(first), static_cast<int>(last)));
    };
    const Op unary = between(Op::abs, Op::tanh);
    if (unary != Op::logical_not) {
      test.output(test.map(unary, {unary == Op::log || unary == Op::sqrt ? positive : x},
                           {{"alpha", 0.3F}, {"beta", 0.4F}}));
    }
    const Op binary = between(Op::add, Op::prelu);
    const ValueId combined = test.map(binary, {binary == Op::pow ? positive : x, y});
    const ValueId mask =
        test.add(between(Op::equal, Op::less_or_equal), {x, y}, shape, {}, DType::boolean);
    test.output(mask);
    return test.add(Op::where, {test.map(Op::logical_not, {mask}), combined, y}, shape);
  });
}

TEST_P(Kernels, IntegerElementwise) {
  check("elementwise", [](Dice& dice, TestGraph& test) {
    const Shape shape = dice.shape(dice.between(1, 3), 4);
    const auto dtype =
        static_cast<DType>(dice.between(static_cast<int>(DType::i8), static_cast<int>(DType::i64)));
    const auto integers = [&](int64_t low, int64_t high) {
      std::vector<int64_t> values(model::element_count(shape));
      for (int64_t& value : values) value = dice.between(dtype == DType::u8 ? 1 : low, high);
      return test.input(Tensor::of(dtype, shape, values));
    };
    const ValueId x = integers(-11, 11);
    const ValueId y = integers(1, 9);
    for (const Op op : {Op::add, Op::mul, Op::div, Op::max}) test.output(test.map(op, {x, y}));
    test.output(test.map(Op::sign, {test.map(Op::min, {test.map(Op::abs, {x}), y})}));
    const ValueId truth = test.add(Op::cast, {x}, shape, {}, DType::boolean);
    const ValueId order = test.add(Op::less, {x, y}, shape, {}, DType::boolean);
    const auto logic = static_cast<Op>(static_cast<int>(Op::logical_and) + dice.between(0, 2));
    test.output(test.add(Op::cast, {test.map(logic, {truth, order})}, shape));
    return test.add(Op::cast, {x}, shape);
  });
}

TEST_P(Kernels, ConcatAndReshape) {
  check("copy", [](Dice& dice, TestGraph& test) {
    Shape shape = dice.shape(dice.between(1, 4), 4);
    const int64_t axis = dice.between(0, std::ssize(shape) - 1);
    std::vector<ValueId> parts;
    int64_t total = 0;
    for (int64_t part = dice.between(1, 3); part > 0; --part) {
      total += shape[axis] = dice.edgy_size();
      parts.push_back(dice.flip() ? test.constant(shape) : test.scrambled_input(dice, shape));
    }
    shape[axis] = total;
    const ValueId whole = test.add(Op::concat, parts, shape, {{"axis", axis}});
    std::ranges::reverse(shape);
    return test.add(Op::reshape, {whole}, shape);
  });
}

TEST_P(Kernels, Gather) {
  check("gather", [](Dice& dice, TestGraph& test) {
    Shape shape = dice.shape(dice.between(1, 3), 5);
    const ValueId data = test.scrambled_input(dice, shape);
    const int64_t axis = dice.between(0, std::ssize(shape) - 1);
    const Shape index_shape = dice.shape(dice.between(0, 2), 3);
    std::vector<int64_t> indexes(model::element_count(index_shape));
    for (int64_t& index : indexes) index = dice.between(-shape[axis], shape[axis] - 1);
    const ValueId picks =
        test.input(Tensor::of(dice.flip() ? DType::i64 : DType::i32, index_shape, indexes));
    shape.insert(shape.erase(shape.begin() + axis), index_shape.begin(), index_shape.end());
    return with_epilogue(dice, test, test.add(Op::gather, {data, picks}, shape, {{"axis", axis}}));
  });
}

TEST_P(Kernels, Pad) {
  check("pad", [](Dice& dice, TestGraph& test) {
    Shape shape = dice.shape(dice.between(1, 4), 5);
    const std::vector<ValueId> inputs = {test.scrambled_input(dice, shape),
                                         dice.flip() ? test.scalar(2.5F) : test.input(Shape{})};
    Shape pads(2 * shape.size());
    for (size_t side = 0; side < pads.size(); ++side) {
      shape[side % shape.size()] += pads[side] = dice.one_of({0, 0, 0, 1, 3});
    }
    const std::string mode = std::array{"constant", "reflect", "edge", "wrap"}[dice.between(0, 3)];
    return with_epilogue(dice, test,
                         test.add(Op::pad, inputs, shape, {{"pads", pads}, {"mode", mode}}));
  });
}

TEST_P(Kernels, Resize) {
  check("resize", [](Dice& dice, TestGraph& test) {
    Shape shape = dice.shape(dice.between(2, 4), 5);
    const ValueId input = test.scrambled_input(dice, shape);
    std::vector<float> scales(shape.size(), 1);
    for (size_t axis = shape.size() - 2; axis < shape.size(); ++axis) {
      const int64_t size = dice.between(1, 12);
      scales[axis] =
          static_cast<float>(size) / static_cast<float>(std::exchange(shape[axis], size));
    }
    const model::Attributes attributes = {
        {"mode", std::string(std::array{"nearest", "linear", "cubic"}[dice.between(0, 2)])},
        {"coordinate_transformation_mode", std::string("half_pixel")},
        {"nearest_mode", std::string("floor")},
        {"cubic_coeff_a", -0.75F},
        {"exclude_outside", int64_t{0}},
        {"antialias", dice.between(0, 1)},
        {"scales", scales}};
    return with_epilogue(dice, test, test.add(Op::resize, {input}, shape, attributes));
  });
}

std::vector<int64_t> run_for_integers(const TestGraph& test) {
  compiler::Plan plan = compiler::compile(test.graph, {}).plan;
  const Tensor result = run_plan(plan, test.inputs).at(0);
  return {result.elements<int64_t>().begin(), result.elements<int64_t>().end()};
}

TEST(KernelsOnBadData, AnIndexOutOfRangeReadsTheNearestRow) {
  TestGraph test;
  const ValueId table = test.constant(Tensor::of<int>(DType::i64, {3}, {10, 20, 30}));
  const ValueId picks = test.input(Tensor::of<int64_t>(DType::i64, {3}, {1LL << 40, -99, -1}));
  test.output(test.add(Op::gather, {table, picks}, {3}, {{"axis", int64_t{0}}}, DType::i64));
  EXPECT_EQ(run_for_integers(test), (Shape{30, 10, 30}));
}

TEST(KernelsOnBadData, IntegerDivisionNeverTraps) {
  constexpr int64_t lowest = std::numeric_limits<int64_t>::min();
  TestGraph test;
  const ValueId dividends = test.input(Tensor::of<int64_t>(DType::i64, {3}, {7, lowest, -7}));
  const ValueId divisors = test.input(Tensor::of<int64_t>(DType::i64, {3}, {0, -1, 2}));
  test.output(test.map(Op::div, {dividends, divisors}));
  EXPECT_EQ(run_for_integers(test), (Shape{0, lowest, -3}));
}

TEST(KernelsOnEmptyTensors, GiveTheIdentityOfTheirSum) {
  TestGraph test;
  const ValueId empty = test.input({3, 0});
  test.output(test.map(Op::relu, {empty}));
  test.output(test.add(Op::matmul, {empty, test.constant({0, 5})}, {3, 5}));
  test.output(test.add(Op::reduce_sum, {empty}, {3, 1}, {{"axes", Shape{1}}}));
  test.output(test.add(Op::concat, {empty, test.input({3, 2})}, {3, 2}, {{"axis", int64_t{1}}}));
  expect_same_as_interpreter(test);
}

}  // namespace
}  // namespace perfdiff::testing
