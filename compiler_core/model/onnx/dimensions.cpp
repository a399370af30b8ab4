#include "compiler_core/model/onnx/dimensions.h"

#include <fmt/format.h>

#include <set>

#include "compiler_core/model/ascii.h"
#include "compiler_core/model/onnx/faults.h"
#include "compiler_core/model/suggest.h"

namespace perfdiff::model::importer {
namespace {

using Symbols = std::vector<std::string>;

bool contains(const Symbols& symbols, const std::string& symbol) {
  return std::ranges::count(symbols, symbol) > 0;
}

// In order of first use.
Symbols symbols_from_axis(const std::vector<FileInput>& inputs, size_t first_axis) {
  Symbols symbols;
  std::set<std::string> seen;
  for (const FileInput& input : inputs) {
    for (size_t axis = first_axis; axis < input.dimensions.size(); ++axis) {
      const FileDimension& dimension = input.dimensions[axis];
      if (!dimension.size && seen.insert(dimension.symbol).second)
        symbols.push_back(dimension.symbol);
    }
  }
  return symbols;
}

// An input's batch is its leading symbol, with two exceptions. A dimension that calls itself the
// batch is believed, as in [tokens, batch, width]. And after the first input, a leading symbol that
// is an inner dimension somewhere is not one, as in a mask of [tokens, tokens].
Symbols batch_symbols(const std::vector<FileInput>& inputs) {
  Symbols inner = symbols_from_axis(inputs, 1);
  std::ranges::sort(inner);
  Symbols symbols;
  for (const FileInput& input : inputs) {
    const auto called_batch = std::ranges::find_if(input.dimensions, [](const FileDimension& each) {
      const std::string name = ascii_lower_case(each.symbol);
      return name == "batch" || name == "batch_size";
    });
    if (called_batch != input.dimensions.end()) {
      symbols.push_back(called_batch->symbol);
    } else if (!input.dimensions.empty() && !input.dimensions[0].size) {
      const std::string& leading = input.dimensions[0].symbol;
      if (&input == &inputs.front() || !std::ranges::binary_search(inner, leading)) {
        symbols.push_back(leading);
      }
    }
  }
  return symbols;
}

std::string symbol_named(const std::string& name, const Symbols& symbols) {
  if (contains(symbols, name)) return name;
  const std::string cause = fmt::format("it has no dimension called '{}'", printable(name));
  if (symbols.empty()) {
    fail(cause, fmt::format("its sizes are all fixed, so remove `dim.{}`", printable(name)));
  }
  const auto differs_by_case = [&](const std::string& symbol) {
    return ascii_lower_case(symbol) == ascii_lower_case(name);
  };
  if (std::ranges::count_if(symbols, differs_by_case) == 1) {
    return *std::ranges::find_if(symbols, differs_by_case);
  }
  fail(cause, fmt::format("did you mean `dim.{}`?", nearest_word(name, symbols)));
}

void check_positive(const std::string& key, int64_t size) {
  if (size < 1) fail(fmt::format("`{} = {}` is not a size", key, size), "give 1 or more");
}

std::map<std::string, int64_t> named_sizes(const DimensionBindings& bindings,
                                           const Symbols& symbols) {
  std::map<std::string, int64_t> sizes;
  for (const auto& [name, size] : bindings.named) {
    const std::string symbol = symbol_named(name, symbols);
    check_positive("dim." + symbol, size);
    if (sizes.emplace(symbol, size).first->second != size) {
      fail(fmt::format("`dim.{}` is given two sizes, in different letter case", symbol),
           "keep one");
    }
  }
  return sizes;
}

void check_all_bound(const Symbols& symbols, const std::map<std::string, int64_t>& sizes) {
  Symbols unbound;
  std::vector<std::string> lines;
  for (const std::string& symbol : symbols) {
    if (sizes.contains(symbol)) continue;
    unbound.push_back(symbol);
    lines.push_back(fmt::format("`dim.{} = SIZE`", symbol));
  }
  if (unbound.empty()) return;
  fail(fmt::format("its inputs have no size for '{}'", fmt::join(unbound, "', '")),
       fmt::format("add {} to the config", fmt::join(lines, " and ")));
}

bool is_named_like_a_batch(const std::string& symbol) {
  const std::string name = ascii_lower_case(symbol);
  return name.find("batch") != std::string::npos || contains({"n", "b", "bs"}, name);
}

// Images and volumes lead with their batch. In a tensor of rank 2 or 3 the leading axis could be
// channels or the rows of a matrix, so it counts only if it comes through to the output.
bool leads_with_batch(const Shape& input, const Shape& output) {
  if (input.size() < 2 || input[0] == 0) return false;
  // [tokens, 1, width] is how PyTorch's transformers take one sequence by default.
  if (input.size() == 3 && input[1] == 1) return false;
  return input.size() >= 4 || (!output.empty() && output[0] == input[0]);
}

}  // namespace

bool is_batch_symbol(const std::string& symbol, const std::vector<FileInput>& inputs) {
  return contains(batch_symbols(inputs), symbol);
}

BoundInputs bind_inputs(const std::vector<FileInput>& inputs, const DimensionBindings& bindings) {
  const int64_t batch = bindings.batch.value_or(1);
  check_positive("batch", batch);
  const Symbols symbols = symbols_from_axis(inputs, 0);
  std::map<std::string, int64_t> sizes = named_sizes(bindings, symbols);
  std::set<std::string> settings;
  for (const auto& [symbol, size] : sizes)
    settings.insert(fmt::format("dim.{} = {}", symbol, size));

  BoundInputs bound;
  const Symbols leading = batch_symbols(inputs);
  for (const std::string& symbol : leading) {
    // `dim.sequence = 256` is more work on one sample, even where that axis leads.
    if (sizes.contains(symbol) && !is_named_like_a_batch(symbol)) continue;
    if (sizes.emplace(symbol, batch).second) settings.insert(fmt::format("batch = {}", batch));
    if (!bound.batch) bound.batch = sizes[symbol];
  }
  if (!bound.batch && !leading.empty() && !bindings.batch) bound.batch = 1;
  check_all_bound(symbols, sizes);

  bound.settings = fmt::to_string(fmt::join(settings, ", "));
  for (const FileInput& input : inputs) {
    Shape& shape = bound.shapes.emplace_back();
    for (const FileDimension& dimension : input.dimensions) {
      shape.push_back(dimension.size ? *dimension.size : sizes[dimension.symbol]);
    }
  }
  return bound;
}

int64_t fixed_batch(const Shape& input, const Shape& output, std::optional<int64_t> wanted) {
  const int64_t leading = input.empty() ? 1 : input[0];
  const int64_t batch = leads_with_batch(input, output) ? leading : 1;
  if (!wanted || *wanted == batch || *wanted == leading) return wanted.value_or(batch);
  // Below rank 4 the guess can be wrong, and `batch` corrects it.
  if (input.size() < 4 && (*wanted == 1 || (input.size() == 3 && *wanted == input[1])))
    return *wanted;
  fail(fmt::format("`batch = {}` cannot apply, because its first input has the fixed shape {}",
                   *wanted, shape_text(input)),
       "remove `batch`, or export the model with a dynamic batch");
}

}  // namespace perfdiff::model::importer
