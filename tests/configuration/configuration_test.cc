// What the library does with bad and hostile files. Hadoop judges good ones, in tests/java.
#include "hblite/configuration.h"

#include <gmock/gmock.h>
#include <sys/stat.h>

#include <cstdlib>
#include <fstream>
#include <random>

#include "hblite/connection.h"
#include "tests/engine/temp_folder.h"

namespace hblite::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

std::string Property(const std::string& name, const std::string& value) {
  return "<property><name>" + name + "</name><value>" + value + "</value></property>\n";
}

std::string Include(const std::string& href) { return "<xi:include href='" + href + "'/>\n"; }

// The body starts on line 2.
std::string Site(const std::string& body) {
  return "<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\n" + body + "</configuration>";
}

std::string Repeated(const std::string& text, int count) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

class ConfigurationTest : public ::testing::Test {
 protected:
  void Write(const std::string& name, const std::string& bytes) const {
    std::ofstream(folder_.path() + "/" + name) << bytes;
  }

  Configuration Load(const std::string& file) {
    Write("hbase-site.xml", file);
    return Configuration::Load({.conf_dir = folder_.path(), .warn = [this](std::string_view line) {
                                  warnings_.emplace_back(line);
                                }});
  }

  // Without the folder's name.
  std::string Failure(const std::string& file) {
    try {
      std::ignore = Load(file).Values();
      return "none";
    } catch (const Error& error) {
      std::string message = error.what();
      for (std::size_t at = 0; (at = message.find(folder_.path())) != std::string::npos;) {
        message.erase(at, folder_.path().size() + 1);
      }
      return message;
    }
  }

  TempFolder folder_;
  std::vector<std::string> warnings_;
};

TEST_F(ConfigurationTest, AStoreReadsTheEnvironmentOnlyWhenAsked) {
  Write("hbase-site.xml", Site(Property("hbase.server.keyvalue.maxsize", "1k")));
  setenv("HBASE_CONF_DIR", folder_.path().c_str(), 1);
  const auto put_2k = [](const Attributes& configuration) {
    const TempFolder data;
    const auto db = Connection::Open(data.path(), {.configuration = configuration});
    db.admin().CreateTable({.name = "t", .families = {{.name = "f"}}});
    db.table("t").Put(Put("r").Add("f", "q", std::string(2048, 'x')));
  };
  EXPECT_NO_THROW(put_2k({}));
  EXPECT_NO_THROW(put_2k(Configuration::Load({}).Values()));
  EXPECT_THROW(put_2k(Configuration::Load({.environment = true}).Values()), Error);
  unsetenv("HBASE_CONF_DIR");
}

TEST_F(ConfigurationTest, PassesOnOnlyWhatMatters) {
  const Configuration site =
      Load(Site(Property("hbase.rpc.timeout", " 2m ") +
                Property("ssl.keystore.password", "secret") + Property("a", "${b}") +
                Property("b", "${a}") + Property("hblite.server.max.conections", "1") +
                Property("hbase.security.authorization", "true")));
  EXPECT_THAT(site.Values(), ElementsAre(Pair("hbase.rpc.timeout", "120000"),
                                         Pair("hbase.security.authorization", "true")));
  EXPECT_THAT(site.settings().at("a").problem, HasSubstr("form a circle"));
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr(":6: hblite has no key hblite.server.max.conec")));
}

TEST_F(ConfigurationTest, NamesEachFaultWithFileAndLine) {
  Write("broken.xml", "<configuration>\n\n<property>\n</configuration>");
  Write("loop.xml", Site("\n" + Include("hbase-site.xml")));
  mkfifo((folder_.path() + "/pipe").c_str(), 0600);
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"", "hbase-site.xml:1: Malformed XML at column 1: no element found"},
      {Site("\n" + Property("url", "jdbc:x?a=1&b=2")), "hbase-site.xml:3: Malformed XML at column"},
      {Site(Property("a", "&nbsp;")), "hbase-site.xml:2: Malformed XML at column 32: undefined"},
      {Site("") + "\n" + Site(""), "hbase-site.xml:3: Malformed XML at column 1: junk after"},
      {Site(Include("broken.xml")), "broken.xml:4: Malformed XML at column 3: mismatched tag"},
      {Site(Include("gone.xml")), "hbase-site.xml:2: The included file gone.xml is missing"},
      {Site(Include("loop.xml")), "loop.xml:3: hbase-site.xml includes itself"},
      {Site(Include("pipe")), "hbase-site.xml:2: Cannot read pipe: It is not a file"},
      {Site(Include("http:///a.xml")), "hbase-site.xml:2: Only files can be included"},
      {Site(Include("jar:file:/a.jar!/b")), "hbase-site.xml:2: Only files can be included"},
      {"<!DOCTYPE c [\n<!ENTITY e SYSTEM 'loop.xml'>]><c>&e;</c>", ":2: The external entity 'e'"},
      {Site("<property>\n<name>hbase.rpc.timeout</name>\n<value>soon</value></property>"),
       "hbase-site.xml:4: hbase.rpc.timeout must be a number of ms, or a time such as 30s"},
      {Site(Property("hbase.rpc.timeout", "${unset}")), ":2: hbase.rpc.timeout must be"},
      {Site(Property("hbase.table.sanity.checks", "no")), ":2: hbase.table.sanity.checks must be"},
      {Site(Property("hbase.hregion.max.filesize", "8e")), ":2: hbase.hregion.max.filesize must"},
      {Site(Property("hbase.hstore.compaction.max.size", "1") +
            Property("hbase.hstore.compaction.max", "-1")),
       "hbase-site.xml:3: hbase.hstore.compaction.max must be a whole number from 0"},
      {Site(Property("hbase.regionserver.region.split.policy", "com.acme.Policy")),
       "hbase-site.xml:2: hblite cannot load the split policy com.acme.Policy"},
      {Site(Property("hbase.rpc.timeout", "${a}") + Property("a", "${hbase.rpc.timeout}")),
       "hbase-site.xml:2: The variables of hbase.rpc.timeout need more than 19"}};
  for (const auto& [file, words] : cases) EXPECT_THAT(Failure(file), HasSubstr(words)) << file;
  EXPECT_THROW(Configuration::Load({.conf_dir = folder_.path() + "/gone"}), Error);
}

TEST_F(ConfigurationTest, RefusesWhatIsPastALimit) {
  for (int i = 1; i <= 17; ++i) {
    Write("deep" + std::to_string(i), Site(i < 17 ? Include("deep" + std::to_string(i + 1)) : ""));
  }
  EXPECT_EQ(Failure(Site(Include("deep2"))), "none");
  EXPECT_THAT(Failure(Site(Include("deep1"))), HasSubstr("nested more than 16 deep"));
  Write("wide", Site(Repeated(Include("deep17"), 40)));
  EXPECT_THAT(Failure(Site(Repeated(Include("wide"), 40))), HasSubstr("more than 1000 includes"));
  Write("large", Site(std::string(9 << 20, ' ')));
  EXPECT_THAT(Failure(Site(Repeated(Include("large"), 2))), HasSubstr("at most 16777216 bytes"));
  EXPECT_THAT(Failure(Repeated("<a>", 100)), HasSubstr("nested more than 64 deep"));
  EXPECT_THAT(Failure(Site(Repeated(Property("a", "b"), 100'001))), HasSubstr("100000 properties"));

  std::string entities = "<!ENTITY e0 'laugh'>";
  for (int i = 1; i < 10; ++i) {
    const std::string ten = Repeated("&e" + std::to_string(i - 1) + ";", 10);
    entities += "<!ENTITY e" + std::to_string(i) + " '" + ten + "'>";
  }
  const std::string doctype = "<!DOCTYPE configuration [" + entities + "]>";
  // Too few laughs for Expat's own limit, which some releases apply before they expand any.
  EXPECT_THAT(Failure(doctype + Site(Property("a", "&e5;&e5;&e5;"))), HasSubstr("than 1048576"));
  EXPECT_THAT(Failure(doctype + Site("&e9;")), HasSubstr("amplification"));

  std::string body = Property("big", std::string(600'000, 'x'));
  const std::string key = "zookeeper.znode.parent";
  EXPECT_THAT(Failure(Site(body + Property(key, "${big}${big}"))), HasSubstr("than 1048576 bytes"));
  for (int i = 0; i < 200; ++i) body += Property(std::to_string(i), "${big}");
  EXPECT_THAT(Failure(Site(body + Property(key, "${big}"))), HasSubstr("than 67108864 bytes"));
}

TEST_F(ConfigurationTest, MutatedFilesLoadOrAreRefusedWithAnOrigin) {
  Write("more.xml", Site("<property name='t' value='30' final='true'/>"));
  const std::string valid = Site(
      Include("more.xml") + Property("hbase.rpc.timeout", "${t}${env.UNSET_HERE:-s}") +
      Property("hbase.table.max.rowsize", "0x${t}") + Property("t", "<![CDATA[1]]>") +
      Property("hbase.hstore.compaction.ratio", "+1.5F") + "<xi:include href='no'><xi:fallback>" +
      Property("a", "b") + "</xi:fallback></xi:include>");
  ASSERT_EQ(Failure(valid), "none");
  const std::string letters = "${}:-+.0x9e<>/&; \n";
  std::mt19937 random(1);
  int loaded = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string file = valid;
    const std::size_t at = random() % file.size();
    file.replace(at, random() % 3, random() % 3, letters[random() % letters.size()]);
    const std::string failure = Failure(file);
    loaded += failure == "none" ? 1 : 0;
    ASSERT_TRUE(failure == "none" || failure.starts_with("hbase-site.xml:")) << failure << file;
  }
  EXPECT_GT(loaded, 300);
  EXPECT_LT(loaded, 2700);
}

}  // namespace
}  // namespace hblite::test
