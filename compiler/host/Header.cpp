#include "compiler/host/Header.h"

#include "compiler/host/Runtime.h"
#include "compiler/host/SymbolNames.h"

#include "llvm/ADT/StringExtras.h"

using llvm::formatv;
using llvm::StringRef;

namespace kiln {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kColumns = 80;

/// Users' text, such that it neither ends a comment nor joins lines.
std::string quoted(StringRef text) {
  std::string safe;
  for (char letter : text)
    if (llvm::isPrint(letter) && !StringRef("*?\\").contains(letter))
      safe += letter;
    else
      safe += formatv("\\{0:X-2}", uint8_t(letter));
  return safe;
}

/// `start` and then `words`, on further lines after `indent` spaces.
std::string wrap(std::string start, const Words &words, size_t indent) {
  size_t column = start.size();
  for (const std::string &word : words) {
    bool isFirst = &word == words.data();
    if (!isFirst && column + 1 + word.size() > kColumns) {
      start += "\n" + std::string(indent, ' ');
      column = indent;
    } else if (!isFirst) {
      start += ' ';
      ++column;
    }
    start += word;
    column += word.size();
  }
  return start + "\n";
}

/// An indented paragraph keeps its spaces.
std::string comment(Words paragraphs) {
  paragraphs.back() += " */";
  std::string text;
  for (StringRef paragraph : paragraphs) {
    Words words = {paragraph.str()};
    if (!paragraph.starts_with(" ")) {
      auto range = llvm::split(paragraph, ' ');
      words = Words(range.begin(), range.end());
    }
    text += wrap(text.empty() ? "\n/* " : "   ", words, 3);
  }
  return text;
}

std::string declare(StringRef result, const std::string &name,
                    Words parameters) {
  if (parameters.empty())
    parameters = {"void"};
  for (std::string &parameter : parameters)
    parameter += &parameter == &parameters.back() ? ");" : ",";
  return wrap(result.str() + name + "(", parameters, 4);
}

std::string cTypeOf(StringRef element) {
  if (element.consume_front("complex<"))
    element = element.drop_back();
  if (element == "f32" || element == "f64")
    return element == "f32" ? "float" : "double";
  if (element.ends_with("f16"))
    return "uint16_t";
  bool isUnsigned = element.consume_front("u") || element == "i1";
  unsigned bits = 64;
  (void)llvm::to_integer(element.drop_front(), bits);
  return formatv("{0}int{1}_t", isUnsigned ? "u" : "",
                 std::max<uint64_t>(8, llvm::PowerOf2Ceil(bits)));
}

std::string spell(const Parameter &parameter) {
  if (parameter.kind == Parameter::Kind::Scalar)
    return parameter.element;
  std::string text =
      parameter.kind == Parameter::Kind::Memref ? "memref<" : "tensor<";
  for (int64_t extent : parameter.shape)
    text += (extent < 0 ? "?" : std::to_string(extent)) + "x";
  return text + parameter.element + ">";
}

/// The C parameters of a function, and a line on each.
struct Signature {
  explicit Signature(const Entry &entry);

  Words inputs, extents, results, legend;
  size_t resultExtents = 0;
};

Signature::Signature(const Entry &entry) {
  for (auto [index, argument] : llvm::enumerate(entry.arguments)) {
    std::string name = formatv("arg{0}", index);
    inputs.push_back(
        formatv("{0}{1} {2}{3}",
                argument.kind == Parameter::Kind::Tensor ? "const " : "",
                cTypeOf(argument.element),
                argument.kind == Parameter::Kind::Scalar ? "" : "*", name));
    legend.push_back(formatv("  {0,-9} {1}", name, spell(argument)));
    for (auto [dim, extent] : llvm::enumerate(argument.shape))
      if (extent < 0)
        inputs.push_back(
            extents.emplace_back(formatv("int64_t {0}_dim{1}", name, dim)));
  }
  for (auto [index, result] : llvm::enumerate(entry.results)) {
    std::string name = formatv("result{0}", index);
    results.push_back(cTypeOf(result.element) + " *" + name);
    legend.push_back(formatv("  {0,-9} {1}", name, spell(result)));
    resultExtents += llvm::count(result.shape, -1);
  }
}

Words join(std::initializer_list<Words> lists) {
  Words all;
  for (const Words &list : lists)
    llvm::append_range(all, list);
  return all;
}

std::string stackOf(const std::string &symbol, const CodeFacts &facts) {
  auto found = facts.stackBytes.find(symbol);
  return formatv("Uses at most {0} bytes of stack.",
                 found == facts.stackBytes.end() ? 0 : found->second);
}

std::string declareEntry(const Entry &entry, const CompileOptions &options,
                         const CodeFacts &facts) {
  const std::string &name = entry.symbol;
  const std::string context = "const kiln_context *context";
  Signature signature(entry);
  std::string text =
      comment({"The bytes of workspace for a call on that many threads."}) +
      declare("size_t ", name + "_workspace_bytes",
              join({{"int32_t threads"}, signature.extents}));
  if (signature.resultExtents)
    text += comment({formatv("Writes the {0} dynamic extent(s) of the results, "
                             "in order. It may read the inputs. {1}",
                             signature.resultExtents,
                             stackOf(name + "_result_shapes", facts))}) +
            declare("kiln_status ", name + "_result_shapes",
                    join({signature.inputs, {"int64_t *extents"}}));
  std::string memory =
      entry.allocates
          ? " A size depends on values, so it may call malloc even when it is "
            "given a workspace."
          : " Given a workspace, it allocates nothing.";
  text += comment(join({{"@" + quoted(entry.name)},
                        signature.legend,
                        {stackOf(name, facts) + memory}})) +
          declare("kiln_status ", name,
                  join({{context}, signature.inputs, signature.results}));
  if (!options.packedEntries)
    return text;

  const std::string slots = "void *const *slots";
  text +=
      comment({"The same, with a slot for each parameter after the context: "
               "a pointer itself, or the address of a number."}) +
      declare("kiln_status ", name + "_packed", {context, slots}) +
      declare("size_t ", name + "_packed_workspace_bytes",
              {"int32_t threads", slots});
  if (signature.resultExtents)
    text += declare("kiln_status ", name + "_packed_result_shapes",
                    {slots, "int64_t *extents"});
  return text;
}

std::string declareExternal(const Entry &external) {
  // Such a name has a declaration of its own, or can have none.
  if (host::isReservedName(external.symbol))
    return "";
  Signature signature(external);
  std::string result = "void ";
  if (external.results.size() == 1 &&
      external.results[0].kind == Parameter::Kind::Scalar) {
    result = cTypeOf(external.results[0].element) + " ";
    signature.results.clear();
  }
  return comment(join({{"The program that links the object defines this."},
                       signature.legend})) +
         declare(result, external.symbol,
                 join({signature.inputs, signature.results}));
}

std::string introduction(const CodeFacts &facts) {
  Words outside = facts.outsideCalls;
  outside.emplace_back("the context's parallel_for");
  return comment(
             {"Generated by kiln for " +
                  quoted(llvm::join(facts.targets, ", ")) + ". Do not edit.",
              "Tensors are dense, row-major and the caller's, and need only "
              "their element's alignment. An i1 is a byte that is 0 or 1, f16 "
              "and bf16 are their bits, and a complex number is two elements. "
              "Inputs are never written, and results overlap nothing. A memref "
              "may be written, and may overlap another. Calls keep no state.",
              "The stack figures leave out " + llvm::join(outside, ", ") + "."})
      .substr(1);
}

} // namespace

std::string writeHeader(const Program &program, const CompileOptions &options,
                        const CodeFacts &facts) {
  std::string guard = "KILN_HEADER_" + program.entries.front().symbol;
  std::string text = introduction(facts);
  text += formatv("\n#ifndef {0}\n#define {0}\n\n", guard);
  text += contextDeclarations();
  text += "\n#ifdef __cplusplus\nextern \"C\" {\n#endif\n";
  text += comment({"1 if this CPU can run the object, else 0. Any CPU of the "
                   "architecture can ask."}) +
          declare("int ", facts.cpuCheckSymbol, {});
  text += comment({"What a status of this object means. Never null."}) +
          declare("const char *", options.prefix + "status_message",
                  {"kiln_status status"});
  for (const Entry &entry : program.entries)
    text += declareEntry(entry, options, facts);
  for (const Entry &external : program.externals)
    text += declareExternal(external);
  return text + "\n#ifdef __cplusplus\n}\n#endif\n\n#endif /* " + guard +
         " */\n";
}

} // namespace kiln
