#include "compiler_core/codegen/llvm_dot.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <algorithm>
#include <array>

namespace perfdiff::compiler {
namespace {

struct X86Dots {
  unsigned lanes;
  const char* feature;
  llvm::Intrinsic::ID of_halves;
  llvm::Intrinsic::ID of_byte_pairs;  // saturates at 16 bits
  llvm::Intrinsic::ID of_bytes;       // VNNI
};

constexpr auto x86_dots = std::to_array<X86Dots>({
    {4, "ssse3", llvm::Intrinsic::x86_sse2_pmadd_wd, llvm::Intrinsic::x86_ssse3_pmadd_ub_sw_128,
     llvm::Intrinsic::x86_avx512_vpdpbusd_128},
    {8, "avx2", llvm::Intrinsic::x86_avx2_pmadd_wd, llvm::Intrinsic::x86_avx2_pmadd_ub_sw,
     llvm::Intrinsic::x86_avx512_vpdpbusd_256},
    {16, "avx512bw", llvm::Intrinsic::x86_avx512_pmaddw_d_512,
     llvm::Intrinsic::x86_avx512_pmaddubs_w_512, llvm::Intrinsic::x86_avx512_vpdpbusd_512},
});

llvm::Value* portable_dot(llvm::IRBuilderBase& ir, loop::ExprKind kind, llvm::Value* sum,
                          llvm::Value* left, llvm::Value* right) {
  const bool of_halves = kind == loop::ExprKind::dot_halves;
  const uint64_t bits = of_halves ? 16 : 8;
  for (uint64_t above = 0; above < 32; above += bits) {
    const auto part = [&](llvm::Value* word, bool is_signed) {
      llvm::Value* on_top = ir.CreateShl(word, above);
      return is_signed ? ir.CreateAShr(on_top, 32 - bits) : ir.CreateLShr(on_top, 32 - bits);
    };
    llvm::Value* left_part = part(left, of_halves);
    sum = ir.CreateAdd(sum, ir.CreateMul(left_part, part(right, true)));
  }
  return sum;
}

}  // namespace

llvm::Value* emit_dot(llvm::IRBuilderBase& ir, const Target& target, loop::ExprKind kind,
                      llvm::Value* sum, llvm::Value* left, llvm::Value* right) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(sum->getType());
  const unsigned lanes = vector == nullptr ? 1 : vector->getNumElements();
  const auto* dots = std::ranges::find(x86_dots, lanes, &X86Dots::lanes);
  if (dots == x86_dots.end() || !target.has(dots->feature))
    return portable_dot(ir, kind, sum, left, right);
  if (kind == loop::ExprKind::dot_bytes) {
    const bool has_vnni = target.has("avx512vnni") || (lanes < 16 && target.has("avxvnni"));
    return has_vnni ? ir.CreateIntrinsic(dots->of_bytes, {}, {sum, left, right})
                    : portable_dot(ir, kind, sum, left, right);
  }

  const auto multiply_pairs = [&](llvm::Intrinsic::ID id, unsigned bits, llvm::Value* a,
                                  llvm::Value* b) {
    llvm::Type* parts = llvm::FixedVectorType::get(ir.getIntNTy(bits), lanes * 32 / bits);
    return ir.CreateIntrinsic(id, {}, {ir.CreateBitCast(a, parts), ir.CreateBitCast(b, parts)});
  };
  if (kind == loop::ExprKind::dot_narrow_bytes) {
    left = multiply_pairs(dots->of_byte_pairs, 8, left, right);
    right = llvm::ConstantInt::get(left->getType(), 1);
  }
  return ir.CreateAdd(sum, multiply_pairs(dots->of_halves, 16, left, right));
}

}  // namespace perfdiff::compiler
