// Compiles a module from C++, and writes its header to standard output.

#include <kiln/Client.h>

#include <iostream>

int main() {
  kiln::CompileJob job;
  job.module = R"(func.func @twice(%x: tensor<8xf32>) -> tensor<8xf32> {
                    %y = arith.addf %x, %x : tensor<8xf32>
                    return %y : tensor<8xf32>
                  })";
  job.options.add_cpus("x86-64-v3");

  absl::StatusOr<kiln::Client> client = kiln::Client::create({});
  absl::StatusOr<kiln::v1::CompileResult> result =
      client.ok() ? client->compile(job) : client.status();
  if (!result.ok()) {
    std::cerr << result.status() << '\n';
    return 1;
  }
  for (const kiln::v1::Diagnostic &diagnostic : result->diagnostics())
    std::cerr << diagnostic.line() << ": " << diagnostic.message() << '\n';
  // The object's bytes are in result->artifact().
  std::cout << result->header();
  return result->outcome() != kiln::v1::OUTCOME_COMPILED;
}
