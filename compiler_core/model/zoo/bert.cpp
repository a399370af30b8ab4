// BERT-Tiny from its word embeddings on, with the names that Hugging Face gives its modules.

#include <fmt/format.h>

#include <cmath>

#include "compiler_core/model/zoo/layers.h"
#include "compiler_core/model/zoo/models.h"

namespace perfdiff::model::zoo {
namespace {

constexpr int layers = 2;
constexpr int64_t hidden = 128;
constexpr int64_t heads = 2;
constexpr int64_t head_size = hidden / heads;
constexpr float epsilon = 1e-12F;

Signal reshape(Builder& builder, const std::string& module, const Signal& signal,
               const Shape& shape) {
  Shape target = shape;
  target.insert(target.begin(), 0);  // ONNX's "as it was", for the batch
  return builder.node(module, "Reshape",
                      {signal.name, builder.integers(module, {std::ssize(target)}, target)},
                      {.shape = shape, .power = signal.power});
}

// `order` counts the batch axis, which stays first.
Signal transpose(Builder& builder, const std::string& module, const Signal& signal,
                 const std::vector<int64_t>& order) {
  Signal like = signal;
  for (size_t axis = 1; axis < order.size(); ++axis) {
    like.shape[axis - 1] = signal.shape[order[axis] - 1];
  }
  return builder.node(module, "Transpose", {signal.name}, like, {{"perm", order}});
}

Signal self_attention(Builder& builder, const std::string& module, const Signal& tokens) {
  const int64_t sequence = tokens.shape[0];
  const auto project = [&](const std::string& name, const std::vector<int64_t>& order) {
    const Signal projected = linear(builder, module + "." + name, tokens, hidden);
    return transpose(builder, module,
                     reshape(builder, module, projected, {sequence, heads, head_size}), order);
  };
  const Signal query = project("query", {0, 2, 1, 3});
  const Signal key = project("key", {0, 2, 3, 1});
  const Signal value = project("value", {0, 2, 1, 3});

  Signal scores = builder.node(module, "MatMul", {query.name, key.name},
                               {.shape = {heads, sequence, sequence}});
  const std::string scale = builder.floats(module, {}, {std::sqrt(float{head_size})});
  scores = softmax(builder, module, builder.node(module, "Div", {scores.name, scale}, scores));
  Signal context = builder.node(module, "MatMul", {scores.name, value.name}, value);
  context.power = 0.25;  // an average of values is smaller than they are
  return reshape(builder, module, transpose(builder, module, context, {0, 2, 1, 3}), tokens.shape);
}

Signal project_add_norm(Builder& builder, const std::string& module, const Signal& branch,
                        const Signal& shortcut) {
  const Signal projected = linear(builder, module + ".dense", branch, hidden);
  return layer_norm(builder, module + ".LayerNorm", add(builder, module, projected, shortcut),
                    epsilon);
}

Signal encoder_layer(Builder& builder, const std::string& module, const Signal& tokens) {
  const Signal context = self_attention(builder, module + ".attention.self", tokens);
  const Signal attended = project_add_norm(builder, module + ".attention.output", context, tokens);
  Signal wide = linear(builder, module + ".intermediate.dense", attended, 4 * hidden);
  wide = activate(builder, module + ".intermediate.intermediate_act_fn", wide, Activation::gelu);
  return project_add_norm(builder, module + ".output", wide, attended);
}

Signal pooler(Builder& builder, const Signal& tokens) {
  const Signal first =
      builder.node("pooler", "Gather", {tokens.name, builder.integers("pooler", {}, {0})},
                   {.shape = {hidden}}, {{"axis", int64_t{1}}});
  const Signal projected = linear(builder, "pooler.dense", first, hidden);
  return builder.node("pooler.activation", "Tanh", {projected.name}, projected);
}

}  // namespace

void build_bert_tiny(Builder& builder, const Arguments& arguments) {
  Signal tokens = builder.input("input", {arguments.integer("sequence"), hidden});
  const std::string positions =
      builder.weights("embeddings.position_embeddings.weight", tokens.shape, 0, 0.5);
  tokens = builder.node("embeddings", "Add", {tokens.name, positions}, tokens);
  tokens = layer_norm(builder, "embeddings.LayerNorm", tokens, epsilon);
  for (int layer = 0; layer < layers; ++layer) {
    tokens = encoder_layer(builder, fmt::format("encoder.layer.{}", layer), tokens);
  }
  const Signal pooled = pooler(builder, tokens);
  builder.output("last_hidden_state", tokens);
  builder.output("pooler_output", pooled);
}

}  // namespace perfdiff::model::zoo
