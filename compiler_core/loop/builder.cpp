#include "compiler_core/loop/builder.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace perfdiff::loop {

Builder::Builder(std::string name) : function_{.name = std::move(name)} {}

Buffer Builder::buffer(const std::string& name, DType dtype) {
  const int id = static_cast<int>(function_.buffers.size());
  const bool taken = std::ranges::count(function_.buffers, name, &Declaration::name) > 0;
  function_.buffers.push_back({taken ? name + "." + std::to_string(id) : name, {dtype}});
  return {id, dtype};
}

Expr Builder::declare(const std::string& name, Type type) {
  const int id = static_cast<int>(function_.variables.size());
  function_.variables.push_back({name, type});
  return Expr({.kind = ExprKind::variable, .type = type, .id = id});
}

Expr Builder::let(const std::string& name, const Expr& value) {
  return value->operands.empty() ? value : variable(name, value);
}

Expr Builder::variable(const std::string& name, const Expr& initial_value) {
  Expr declared = declare(name, initial_value->type);
  assign(declared, initial_value);
  return declared;
}

void Builder::assign(const Expr& variable, const Expr& value) {
  if (variable->kind != ExprKind::variable || variable->type != value->type) {
    throw std::logic_error("bad assignment in " + function_.name);
  }
  current_.push_back({Assign{variable->id, value}});
}

void Builder::store(Buffer buffer, const Expr& index, const Expr& value, int64_t lane_stride) {
  if (buffer.dtype != value->type.dtype) throw std::logic_error("bad store in " + function_.name);
  current_.push_back({Store{buffer, index, lane_stride, value}});
}

void Builder::prefetch(Buffer buffer, const Expr& index) {
  current_.push_back({Prefetch{buffer, index}});
}

Block Builder::capture(const std::function<void()>& write) {
  Block outer = std::exchange(current_, {});
  write();
  return std::exchange(current_, std::move(outer));
}

void Builder::add_loop(LoopKind kind, const std::string& name, const Expr& begin, const Expr& end,
                       const Body& body) {
  const Expr index = declare(name, {DType::i64});
  Block block = capture([&] { body(index); });
  current_.push_back({Loop{kind, index->id, begin, end, std::move(block)}});
}

void Builder::parallel_loop(int64_t tasks, const Body& body) {
  function_.tasks = tasks;
  add_loop(LoopKind::parallel, "task", 0, tasks, body);
}

void Builder::loop(const std::string& name, const Expr& begin, const Expr& end, const Body& body) {
  const std::optional<int64_t> trips = (end - begin).as_integer();
  if (trips && *trips <= 0) return;
  if (trips == 1) return body(begin);
  add_loop(LoopKind::serial, name, begin, end, body);
}

void Builder::unrolled_loop(const std::string& name, int64_t extent, int64_t factor,
                            const Body& body) {
  loop(name, 0, extent / factor, [&](const Expr& trip) {
    const Expr first = let(name, trip * factor);
    for (int64_t i = 0; i < factor; ++i) body(first + i);
  });
  for (int64_t i = extent / factor * factor; i < extent; ++i) body(i);
}

void Builder::split_at(const Expr& index, int64_t boundary, int64_t extent,
                       const std::function<void(bool below)>& body) {
  if (boundary >= extent || boundary <= 0) return body(boundary > 0);
  Block below = capture([&] { body(true); });
  Block above = capture([&] { body(false); });
  current_.push_back({Branch{index < boundary, std::move(below), std::move(above)}});
}

Function Builder::finish() && {
  function_.body = std::move(current_);
  return std::move(function_);
}

}  // namespace perfdiff::loop
