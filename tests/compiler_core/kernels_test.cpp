// The kernels that are not products.

#include <gtest/gtest.h>

#include <algorithm>

#include <limits>

#include "tests/compiler_core/kernel_cases.h"

namespace perfdiff::testing {
namespace {

using model::DType;
using model::Op;
using model::Shape;
using model::Tensor;
using model::ValueId;

// The scale is a power of two, so that no rounding can differ.
ValueId quantize(Dice& dice, TestGraph& test, ValueId x) {
  const DType dtype = dice.flip() ? DType::u8 : DType::i8;
  const ValueId zero_point = test.constant(Tensor::of<int64_t>(dtype, {}, {dice.between(0, 100)}));
  return test.add(Op::quantize, {x, test.scalar(1.0F / 64), zero_point}, test.shape_of(x), {},
                  dtype);
}

// Undoes the last node, which is a quantize.
ValueId dequantize(TestGraph& test, ValueId levels) {
  std::vector<ValueId> inputs = test.graph.nodes.back().inputs;
  inputs[0] = levels;
  return test.add(Op::dequantize, inputs, test.shape_of(levels));
}

TEST_P(Kernels, Pool) {
  check("pool", [](Dice& dice, TestGraph& test) {
    Window window = random_window(dice, true);
    window.attributes["kernel_shape"] = window.kernel;
    window.attributes["count_include_pad"] = dice.between(0, 1);
    const Shape leading = {dice.between(1, 2), dice.edgy_size()};
    const ValueId input = test.scrambled_input(dice, joined(leading, window.input));
    if (dice.between(0, 2) == 0) {
      const ValueId levels = quantize(dice, test, input);
      return test.add(Op::max_pool, {levels}, joined(leading, window.output), window.attributes,
                      test.graph.values[levels].dtype);
    }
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
    const ValueId y = dice.flip() ? integers(1, 9) : test.constant(Tensor::of<int>(dtype, {}, {3}));
    for (const Op op : {Op::add, Op::mul, Op::div, Op::max}) test.output(test.map(op, {x, y}));
    test.output(test.map(Op::sign, {test.map(Op::min, {test.map(Op::abs, {x}), y})}));
    const ValueId truth = test.add(Op::cast, {x}, shape, {}, DType::boolean);
    const ValueId order = test.add(Op::less, {x, y}, shape, {}, DType::boolean);
    const auto logic = static_cast<Op>(static_cast<int>(Op::logical_and) + dice.between(0, 2));
    test.output(test.add(Op::cast, {test.map(logic, {truth, order})}, shape));
    return test.add(Op::cast, {x}, shape);
  });
}

TEST_P(Kernels, ConvertOnLoadAndOnStore) {
  check("softmax", [](Dice& dice, TestGraph& test) {
    const Shape shape = dice.shape(dice.between(1, 3), 4);
    const ValueId x = dequantize(test, quantize(dice, test, test.scrambled_input(dice, shape)));
    const ValueId y = dequantize(test, quantize(dice, test, test.input(shape)));
    test.output(quantize(dice, test, test.map(Op::add, {x, y})));
    const ValueId shares = test.map(Op::softmax, {x}, {{"axis", int64_t{0}}});
    return test.add(Op::less, {shares, test.scalar(0.3F)}, shape, {}, DType::boolean);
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
