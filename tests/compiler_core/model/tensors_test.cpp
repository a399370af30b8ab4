#include <cmath>

#include "compiler_core/model/convert.h"
#include "compiler_core/model/npy.h"
#include "compiler_core/model/seeded.h"
#include "tests/compiler_core/model/node_cases/node_cases.h"
#include "tests/compiler_core/model/text_model.h"

namespace perfdiff::testing {
namespace {

using namespace model;
using namespace std::string_literals;
using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

std::string npy_bytes(const std::string& type, const std::string& shape, const std::string& data,
                      const std::string& fortran_order = "False", char version = 1) {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': " + fortran_order + ", 'shape': " + shape + ", }\n";
  return "\x93NUMPY"s + version + '\0' + static_cast<char>(header.size()) +
         std::string(version == 1 ? 1 : 3, '\0') + header + data;
}

Tensor read(const std::string& bytes) { return read_npy(ScratchFolder().write("x.npy", bytes)); }

std::string read_error(const std::string& bytes) {
  return error_of([&] { read(bytes); });
}

TEST(Npy, KeepsEveryTypeAndShape) {
  const ScratchFolder folder;
  for (const DType dtype :
       {DType::f32, DType::f64, DType::i8, DType::u8, DType::i32, DType::i64, DType::boolean}) {
    for (const Shape& shape : {Shape{}, Shape{5}, Shape{2, 0}, Shape{2, 3, 4}}) {
      const Tensor tensor = seeded_tensor(dtype, shape, 1);
      write_npy(folder.path() / "x.npy", tensor);
      EXPECT_THAT(read_npy(folder.path() / "x.npy"), is_close_to(tensor, 0, 0));
    }
  }
}

TEST(Npy, WritesWhatNumPyDoes) {
  const ScratchFolder folder;
  write_npy(folder.path() / "x.npy", floats({1}, {1}));
  EXPECT_EQ(folder.read("x.npy"),
            "\x93NUMPY\1\0\x76\0{'descr': '<f4', 'fortran_order': False, 'shape': (1,), }"s +
                std::string(60, ' ') + "\n\0\0\x80\x3f"s);
}

TEST(Npy, ReadsEveryVersionAndByteOrder) {
  for (const char version : {'\1', '\2', '\3'}) {
    EXPECT_THAT(read(npy_bytes("'>f4'", "(2,)", "\x3f\x80\0\0\xc0\0\0\0"s, "False", version)),
                is_close_to(floats({2}, {1, -2})));
  }
}

TEST(Npy, ReadsFortranOrder) {
  EXPECT_THAT(read(npy_bytes("'|u1'", "(2, 3)", "\1\4\2\5\3\6", "True")),
              is_close_to(Tensor::of(DType::u8, {2, 3}, std::vector{1, 2, 3, 4, 5, 6})));
}

TEST(Npy, WidensHalves) {
  EXPECT_THAT(read(npy_bytes("'<f2'", "(5,)", "\0\x3e\xff\xfb\1\0\0\x7c\0\x7e"s)),
              is_close_to(floats({5}, {1.5, -65504, 0x1p-24, INFINITY, NAN}), 0, 0));
}

TEST(Npy, FaultsNameTheFileAndTheFix) {
  EXPECT_THAT(read_error(""), AllOf(HasSubstr("x.npy"), HasSubstr("numpy.save")));
  EXPECT_THAT(read_error("1.0, 2.0, 3.0\n"), HasSubstr("not a .npy file"));
  EXPECT_THAT(read_error("PK\3\4 and more"), HasSubstr("numpy.savez"));
  EXPECT_THAT(read_error(npy_bytes("'<f4'", "()", "", "False", 4)), HasSubstr("version 4"));
  EXPECT_THAT(read_error(npy_bytes("'<c8'", "()", "")),
              AllOf(HasSubstr("<c8"), HasSubstr("astype")));
  EXPECT_THAT(read_error(npy_bytes("[('a', '<f4')]", "()", "")), HasSubstr("a record"));
  EXPECT_THAT(read_error(npy_bytes("'<f4'", "(2,)", "1234")),
              HasSubstr("needs 8 bytes of data and it has 4"));
  for (const char* shape : {"(-1,)", "(a,)", "3", "(4294967296, 4294967296)"}) {
    EXPECT_THAT(read_error(npy_bytes("'<f4'", shape, "")), HasSubstr("shape is damaged")) << shape;
  }
  const ScratchFolder folder;
  EXPECT_THAT(error_of([&] { read_npy(folder.path() / "gone.npy"); }), HasSubstr("No such file"));
  EXPECT_THAT(error_of([&] { write_npy(folder.path() / "gone/x.npy", floats({}, {1})); }),
              HasSubstr("cannot write"));
}

TEST(Converted, TruncatesAndSaturatesFloats) {
  const Tensor values = Tensor::of(DType::f64, {5}, std::vector<double>{-1.9, 0, 1e30, -1e30, NAN});
  EXPECT_THAT(converted(values, DType::i8),
              is_close_to(Tensor::of(DType::i8, {5}, std::vector{-1, 0, 127, -128, 0})));
  EXPECT_THAT(converted(values, DType::boolean),
              is_close_to(Tensor::of(DType::boolean, {5}, std::vector{1, 0, 1, 1, 1})));
  EXPECT_THAT(converted(values, DType::f32), is_close_to(floats({5}, {-1.9, 0, 1e30, -1e30, NAN})));
}

TEST(Seeded, FloatsHaveMeanZeroAndVarianceOne) {
  const Tensor tensor = seeded_tensor(DType::f32, {100'000}, 7);
  double sum = 0;
  double squares = 0;
  for (const float value : tensor.elements<float>()) {
    sum += value;
    squares += value * value;
  }
  EXPECT_NEAR(sum / 100'000, 0, 0.02);
  EXPECT_NEAR(squares / 100'000, 1, 0.02);
}

TEST(Seeded, IntegersAreZeroOrOneAndFollowTheSeed) {
  const Tensor tensor = seeded_tensor(DType::i64, {64}, 7);
  EXPECT_EQ(std::ranges::min(tensor.elements<int64_t>()), 0);
  EXPECT_EQ(std::ranges::max(tensor.elements<int64_t>()), 1);
  EXPECT_THAT(seeded_tensor(DType::i64, {64}, 7), is_close_to(tensor));
  EXPECT_THAT(seeded_tensor(DType::i64, {64}, 8), Not(is_close_to(tensor)));
}

}  // namespace
}  // namespace perfdiff::testing
