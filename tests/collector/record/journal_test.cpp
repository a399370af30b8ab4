#include <gtest/gtest.h>

#include <thread>

#include "collector/journal/writer.h"
#include "collector/record/journal_reader.h"
#include "tests/support/scratch_folder.h"

namespace perfdiff::record {
namespace {

using journal::Kind;
using journal::Mark;

TEST(Journal, ManyThreadsFillManySegmentsAndLoseNothing) {
  constexpr int ranges_a_thread = 20'000;
  const testing::ScratchFolder folder;
  journal::Writer writer(folder.path().c_str());
  const auto write_ranges = [&] {
    for (int64_t i = 0; i < ranges_a_thread; ++i) {
      writer.write(Kind::push, Mark{10 * i}, "a name of some length");
      writer.write(Kind::pop, Mark{10 * i + 7});
    }
  };
  {
    const std::array<std::jthread, 3> threads{
        std::jthread(write_ranges), std::jthread(write_ranges), std::jthread(write_ranges)};
  }
  const Journal read = read_journal(folder.path(), 0);
  EXPECT_TRUE(read.losses.empty());
  ASSERT_EQ(read.trace.ranges.size(), 3 * ranges_a_thread);
  for (const trace::Range& range : read.trace.ranges) ASSERT_EQ(range.span.duration_ns, 7);
}

TEST(Journal, WhatFindsNoRoomIsCounted) {
  const testing::ScratchFolder folder;
  const std::filesystem::path moved = folder.path() / "moved";
  std::filesystem::create_directory(folder.path() / "journal");
  journal::Writer writer((folder.path() / "journal").c_str());
  std::filesystem::rename(folder.path() / "journal", moved);
  errno = 0;
  for (int i = 0; i < 100'000; ++i) writer.write(Kind::pop, Mark{});
  EXPECT_EQ(errno, 0);
  EXPECT_EQ(read_journal(moved, 0).losses.at(0).what, "the end of the run");
}

TEST(Journal, ImpossibleEntriesAreALossAndSpoilNoOthers) {
  const testing::ScratchFolder folder;
  journal::Writer writer(folder.path().c_str());
  writer.write(Kind::push, Mark{10}, "sound");
  writer.write(Kind::push, Mark{INT64_MIN}, "too early");
  writer.write(Kind::work, journal::WorkBody{.kind = 9, .span = {20, 5}});
  writer.write(Kind::call, journal::CallBody{.span = {20, -5}});
  writer.write(Kind::pop, Mark{30});
  const Journal read = read_journal(folder.path(), 0);
  ASSERT_EQ(read.trace.ranges.size(), 1);
  EXPECT_EQ(read.trace.ranges[0].span.duration_ns, 20);
  EXPECT_TRUE(read.losses.at(0).reason.starts_with("3 held impossible values"));
}

TEST(Journal, GpuWorkMeetsItsCallEvenIfTheyCameApart) {
  const testing::ScratchFolder folder;
  journal::Writer writer(folder.path().c_str());
  writer.note(Kind::tracing_began);
  writer.write({.work = {{{.name = "gemm",
                           .span = {1500, 70},
                           .stream = 7,
                           .shape = KernelShape{.grid = {4, 1, 1}, .registers = 32}},
                          /*correlation=*/9}},
                .devices = {{0, {.name = "H100", .compute_capability = "9.0"}}},
                .dropped = 2});
  writer.write({.calls = {{"cudaLaunchKernel", {1100, 5}, 42, 9},
                          {"cudaDeviceSynchronize", {1200, 400}, 42, 10}}});

  const Journal read = read_journal(folder.path(), 1000);
  const trace::Work& work = read.trace.work.at(0);
  EXPECT_EQ(work.thread, 42);
  EXPECT_EQ(work.event.name, "gemm");
  EXPECT_EQ(work.event.span.start_ns, 500);
  EXPECT_EQ(work.event.launch->start_ns, 100);
  EXPECT_EQ(work.event.shape->registers, 32);
  EXPECT_EQ(read.trace.calls.at(0).kind, HostEventKind::wait);
  EXPECT_EQ(read.gpu->compute_capability, "9.0");
  ASSERT_EQ(read.losses.size(), 2);
  EXPECT_EQ(read.losses[1].what, "the last GPU activity");
}

}  // namespace
}  // namespace perfdiff::record
