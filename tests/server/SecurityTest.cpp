// Credentials, namespaces and the workers' sandbox.

#include "server/service/Access.h"
#include "tests/server/Harness.h"

namespace kiln::test {
namespace {

using enum absl::StatusCode;

constexpr char kRedToken[] = "red-0123456789abcdef";
constexpr char kBlueToken[] = "blue-0123456789abcdef";
constexpr char kAdminToken[] = "admin-0123456789abcdef";

class Security : public testing::Test {
protected:
  Security() {
    writeFile(tokens, absl::StrCat("\xEF\xBB\xBF# teams\r\nred ", kRedToken,
                                   "\r\n\r\nblue\t", kBlueToken, "\r\nadmin ",
                                   kAdminToken));
  }

  /// Makes NAME.pem and NAME.key, signed by `authority` or by itself.
  void certify(const std::string &name, const std::string &authority = "") {
    Arguments command = {
        "openssl", "req",         "-x509",    "-noenc",
        "-newkey", "ec",          "-pkeyopt", "ec_paramgen_curve:P-256",
        "-subj",   "/CN=" + name, "-addext",  "subjectAltName=IP:127.0.0.1",
        "-keyout", key(name),     "-out",     pem(name)};
    if (!authority.empty())
      command.insert(command.end(),
                     {"-CA", pem(authority), "-CAkey", key(authority)});
    Process openssl(command);
    ASSERT_EQ(openssl.wait(), 0) << openssl.output();
  }
  std::string pem(const std::string &name) {
    return directory / (name + ".pem");
  }
  std::string key(const std::string &name) {
    return directory / (name + ".key");
  }

  TemporaryDirectory directory;
  std::string tokens = directory / "tokens";
};

TEST_F(Security, ListeningBeyondThisMachineNeedsTlsAndCredentials) {
  certify("server");
  for (const char *address : {"0.0.0.0:1", "[::]:1", "127.0.0.1.example:1"}) {
    Settings settings{.listen = {*Address::parse(address)}};
    EXPECT_THAT(Access::create(settings),
                Fails(kInvalidArgument, "--insecure"));
    settings.tokenFile = tokens;
    EXPECT_FALSE(Access::create(settings).ok());
    settings.tlsCertificate = pem("server");
    settings.tlsKey = key("server");
    EXPECT_TRUE(Access::create(settings).ok());
    settings.tokenFile = "";
    EXPECT_FALSE(Access::create(settings).ok());
    EXPECT_TRUE(
        Access::create({.listen = settings.listen, .insecure = true}).ok());
  }
}

TEST_F(Security, ABadTokenFileIsRefusedWithoutQuotingIt) {
  for (const char *text : {"red hunter2", "hunter2-0123456789abcdef", "# none",
                           "a hunter2-0123456789\nb hunter2-0123456789"}) {
    writeFile(tokens, text);
    auto access = Access::create({.tokenFile = tokens});
    EXPECT_THAT(access, Fails(kInvalidArgument, tokens));
    EXPECT_THAT(access.status().ToString(), Not(HasSubstr("hunter2")));
  }
}

TEST_F(Security, ATokenNeverTravelsInClear) {
  EXPECT_THAT(
      Client::create({.servers = {"kiln.example:1"}, .token = kRedToken}),
      Fails(kInvalidArgument, "in clear"));
  EXPECT_TRUE(
      Client::create({.servers = {"tls://kiln.example:1"}, .token = kRedToken})
          .ok());
}

TEST_F(Security, NamespacesShareNeitherArtifactsNorKernelsNorWorkers) {
  certify("server");
  Server server({"--token-file", tokens, "--tls-cert", pem("server"),
                 "--tls-key", key("server")});
  auto clientWith = [&](const char *token) {
    return clientOf({.servers = {server.tcpAddress},
                     .token = token,
                     .tlsCa = pem("server")});
  };
  Client red = clientWith(kRedToken), blue = clientWith(kBlueToken);
  EXPECT_EQ(expectEcho(red, "kernels a"), v1::ORIGIN_COMPILED);
  EXPECT_EQ(expectEcho(red, "kernels a"), v1::ORIGIN_CACHE);
  EXPECT_EQ(blue.compile(jobFor("kernels a"))->kernels_compiled(), 1);
  EXPECT_EQ(childrenOf(server.process->pid()).size(), 2);

  EXPECT_THAT(clientWith("").compile(jobFor("x")),
              Fails(kUnauthenticated, "wants a token"));
  EXPECT_THAT(clientWith("wrong").compile(jobFor("x")),
              Fails(kUnauthenticated, "does not know"));
  EXPECT_THAT(server.client().compile(jobFor("x")),
              Fails(kUnauthenticated, ""));
  EXPECT_THAT(red.clearCache()[0].answer, Fails(kPermissionDenied, "admin"));
  EXPECT_THAT(red.shutdown()[0].answer, Fails(kPermissionDenied, "admin"));
  EXPECT_EQ(red.serverInfo(false)[0].answer->cache().directory(), "");
  EXPECT_EQ(clientWith(kAdminToken).clearCache()[0].answer->entries(), 4);
  EXPECT_THAT(server.process->output(), HasSubstr("namespace=blue"));
  EXPECT_THAT(server.process->output(), Not(HasSubstr("0123456789abcdef")));
}

TEST_F(Security, AClientCertificateNamesItsNamespace) {
  certify("authority");
  certify("server", "authority");
  certify("green", "authority");
  certify("admin");
  Server server({"--tls-cert", pem("server"), "--tls-key", key("server"),
                 "--tls-client-ca", pem("authority")});
  ClientOptions options{.servers = {server.tcpAddress},
                        .tlsCa = pem("authority")};
  EXPECT_THAT(clientOf(options).compile(jobFor("x")),
              Fails(kUnauthenticated, ""));

  options.tlsCertificate = pem("green");
  options.tlsKey = key("green");
  EXPECT_THAT(clientOf(options).compile(jobFor("x"))->ShortDebugString(),
              HasSubstr("name: \"namespace\" value: \"green\""));
  options.tlsCertificate = pem("admin");
  options.tlsKey = key("admin");
  EXPECT_FALSE(clientOf(options).compile(jobFor("x")).ok());
}

TEST_F(Security, SocketsAndEntriesAreTheOwnersAlone) {
  Server server;
  Client client = server.client();
  expectEcho(client, "echo");
  for (const fs::path &path :
       fs::recursive_directory_iterator(server.directory.path))
    EXPECT_EQ(fs::status(path).permissions() & ~fs::perms::owner_all,
              fs::perms::none)
        << path;
}

TEST_F(Security, AWorkerReachesNoFileSocketProcessOrVariable) {
  Server server({}, {"KILND_QUEUE=10"});
  std::string module = "probe " + tokens;
  Result result = server.client().compile(jobFor(module));
  expectArtifact(result, module);
  EXPECT_EQ(result->report(), "");
}

} // namespace
} // namespace kiln::test
