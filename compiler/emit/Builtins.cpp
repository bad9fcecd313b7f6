#include "compiler/emit/Builtins.h"

#include "llvm/AsmParser/Parser.h"
#include "llvm/Support/MemoryBufferRef.h"
#include "llvm/Support/SourceMgr.h"

namespace kiln {
namespace {

// In these templates, {0} is the function's name and {{ is a brace.

constexpr const char *kHalfToFloat = R"(
define float @"{0}"(half %x) {{
  %short = bitcast half %x to i16
  %bits = zext i16 %short to i32
  %abs = and i32 %bits, u0x7fff
  %shifted = shl i32 %abs, 13
  %normal = add i32 %shifted, u0x38000000
  %nan = or i32 %shifted, u0x7fc00000
  %count = sitofp i32 %abs to float
  %scaled = fmul float %count, 0x3E70000000000000 ; 2^-24
  %tiny = bitcast float %scaled to i32
  %isTiny = icmp ult i32 %abs, u0x400
  %isInfinite = icmp eq i32 %abs, u0x7c00
  %isNan = icmp ugt i32 %abs, u0x7c00
  %finite = select i1 %isTiny, i32 %tiny, i32 %normal
  %number = select i1 %isInfinite, i32 u0x7f800000, i32 %finite
  %magnitude = select i1 %isNan, i32 %nan, i32 %number
  %lowSign = and i32 %bits, u0x8000
  %sign = shl i32 %lowSign, 16
  %signed = or i32 %magnitude, %sign
  %result = bitcast i32 %signed to float
  ret float %result
})";

constexpr const char *kFloatToHalf = R"(
define half @"{0}"(float %x) {{
  %bits = bitcast float %x to i32
  %abs = and i32 %bits, u0x7fffffff
  %kept = lshr i32 %abs, 13
  %odd = and i32 %kept, 1
  %rebased = sub i32 %abs, u0x37fff001 ; and add just under half a last place
  %rounded = add i32 %rebased, %odd
  %normal = lshr i32 %rounded, 13
  ; The last place of 0.5 is that of a denormal half, so the sum rounds for us.
  %positive = bitcast i32 %abs to float
  %sum = fadd float %positive, 0.5
  %sumBits = bitcast float %sum to i32
  %tiny = sub i32 %sumBits, u0x3f000000
  %payload = and i32 %kept, u0x3ff
  %nan = or i32 %payload, u0x7e00
  %isTiny = icmp ult i32 %abs, u0x38800000
  %isHuge = icmp uge i32 %abs, u0x47800000
  %isNan = icmp ugt i32 %abs, u0x7f800000
  %finite = select i1 %isTiny, i32 %tiny, i32 %normal
  %number = select i1 %isHuge, i32 u0x7c00, i32 %finite
  %magnitude = select i1 %isNan, i32 %nan, i32 %number
  %high = lshr i32 %bits, 16
  %sign = and i32 %high, u0x8000
  %signed = or i32 %magnitude, %sign
  %short = trunc i32 %signed to i16
  %result = bitcast i16 %short to half
  ret half %result
})";

constexpr const char *kFloatToBfloat = R"(
define bfloat @"{0}"(float %x) {{
  %bits = bitcast float %x to i32
  %high = lshr i32 %bits, 16
  %odd = and i32 %high, 1
  %biased = add i32 %bits, u0x7fff
  %rounded = add i32 %biased, %odd
  %number = lshr i32 %rounded, 16
  %nan = or i32 %high, u0x40
  %isNan = fcmp uno float %x, 0.0
  %chosen = select i1 %isNan, i32 %nan, i32 %number
  %short = trunc i32 %chosen to i16
  %result = bitcast i16 %short to bfloat
  ret bfloat %result
})";

/// Rounds to an odd float first, so that rounding twice is as rounding once.
constexpr const char *kFromDouble = R"(
declare {1} @{2}(float)
define {1} @"{0}"(double %x) {{
  %nearest = fptrunc double %x to float
  %back = fpext float %nearest to double
  %absBack = call double @llvm.fabs.f64(double %back)
  %absX = call double @llvm.fabs.f64(double %x)
  %grew = fcmp ogt double %absBack, %absX
  %isInexact = fcmp one double %back, %x
  %step = zext i1 %grew to i32
  %sticky = zext i1 %isInexact to i32
  %bits = bitcast float %nearest to i32
  %truncated = sub i32 %bits, %step
  %oddBits = or i32 %truncated, %sticky
  %odd = bitcast i32 %oddBits to float
  %result = call {1} @{2}(float %odd)
  ret {1} %result
})";

constexpr const char *kIntegerPower = R"(
define {1} @"{0}"({1} %x, i32 %n) {{
entry:
  %count = call i32 @llvm.abs.i32(i32 %n, i1 false)
  br label %loop
loop:
  %left = phi i32 [%count, %entry], [%rest, %loop]
  %base = phi {1} [%x, %entry], [%square, %loop]
  %before = phi {1} [1.0, %entry], [%power, %loop]
  %isOdd = trunc i32 %left to i1
  %product = fmul {1} %before, %base
  %power = select i1 %isOdd, {1} %product, {1} %before
  %square = fmul {1} %base, %base
  %rest = lshr i32 %left, 1
  %isDone = icmp eq i32 %rest, 0
  br i1 %isDone, label %done, label %loop
done:
  %isNegative = icmp slt i32 %n, 0
  %inverse = fdiv {1} 1.0, %power
  %result = select i1 %isNegative, {1} %inverse, {1} %power
  ret {1} %result
})";

struct Builtin {
  llvm::StringRef symbol;
  const char *text;
  /// {1} and {2} in the text.
  llvm::StringRef type;
  llvm::StringRef callee;
};

constexpr Builtin kBuiltins[] = {
    {"__extendhfsf2", kHalfToFloat},
    {"__truncsfhf2", kFloatToHalf},
    {"__truncsfbf2", kFloatToBfloat},
    {"__truncdfhf2", kFromDouble, "half", "__truncsfhf2"},
    {"__truncdfbf2", kFromDouble, "bfloat", "__truncsfbf2"},
    {"__powisf2", kIntegerPower, "float"},
    {"__powidf2", kIntegerPower, "double"},
};

void build(const Builtin &builtin, llvm::Module &module,
           const std::string &name) {
  std::string text = llvm::formatv(/*Validate=*/false, builtin.text, name,
                                   builtin.type, builtin.callee);
  // The parser finds values by their names.
  module.getContext().setDiscardValueNames(false);
  llvm::SMDiagnostic error;
  if (llvm::parseAssemblyInto({text, builtin.symbol}, &module, nullptr, error))
    llvm::report_fatal_error(builtin.symbol + ": " + error.getMessage());
}

} // namespace

std::optional<CodePiece> findBuiltin(const std::string &symbol) {
  for (const Builtin &builtin : kBuiltins)
    if (builtin.symbol == symbol)
      return CodePiece{.symbol = symbol,
                       .identity = "builtin " + symbol,
                       .build = std::bind_front(build, builtin),
                       .role = PieceRole::Runtime};
  return std::nullopt;
}

} // namespace kiln
