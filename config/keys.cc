#include "config/keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "hblite/bytes.h"
#include "model/attribute.h"

namespace hblite::config {
namespace {

using enum Type;

constexpr Key kKeys[] = {
    // The engine.
    {"DelimitedKeyPrefixRegionSplitPolicy.delimiter", kText},
    {"KeyPrefixRegionSplitPolicy.prefix_length", kInteger},
    {"hbase.hregion.majorcompaction", kMillis, "604800000"},
    {"hbase.hregion.majorcompaction.jitter", kNumber, "0.5"},
    {"hbase.hregion.max.filesize", kBytes},
    {"hbase.hregion.max.filesize.limit", kBytes, "2097152"},
    {"hbase.hregion.memstore.flush.size", kBytes},
    {"hbase.hregion.memstore.flush.size.limit", kBytes, "1048576"},
    {"hbase.hregion.split.overallfiles", kBoolean, "false"},
    {"hbase.hstore.blockingStoreFiles", kInteger, "16"},
    {"hbase.hstore.compaction.max", kInteger, "10"},
    {"hbase.hstore.compaction.max.size", kBytes},
    {"hbase.hstore.compaction.min", kInteger},
    {"hbase.hstore.compaction.min.size", kBytes},
    {"hbase.hstore.compaction.ratio", kNumber, "1.2"},
    {"hbase.hstore.compactionThreshold", kInteger, "3"},
    {"hbase.hstore.time.to.purge.deletes", kMillis, "0"},
    {"hbase.increasing.policy.initial.size", kBytes},
    {"hbase.master.cleaner.snapshot.interval", kMillis, "1800000"},
    {"hbase.master.snapshot.ttl", kSeconds, "0"},
    {"hbase.regionserver.hlog.blocksize", kBytes},
    {"hbase.regionserver.maxlogs", kInteger},
    {"hbase.regionserver.optionalcacheflushinterval", kMillis, "3600000"},
    {"hbase.regionserver.region.split.policy", kName,
     "org.apache.hadoop.hbase.regionserver.SteppingSplitPolicy"},
    {"hbase.regionserver.region.split_restriction.delimiter", kText},
    {"hbase.regionserver.region.split_restriction.prefix_length", kInteger},
    {"hbase.regionserver.region.split_restriction.type", kName, "None"},
    {"hbase.server.keyvalue.maxsize", kBytes, "10485760"},
    {"hbase.store.delete.expired.storefile", kBoolean, "true"},
    {"hbase.table.max.rowsize", kBytes, "1073741824"},
    {"hbase.table.sanity.checks", kBoolean, "true"},
    {"hblite.feed.max.log.size", kBytes},
    {"prefix_split_key_policy.prefix_length", kInteger},

    // The server.
    {"hbase.client.keyvalue.maxsize", kBytes, "10485760"},
    {"hbase.client.scanner.timeout.period", kMillis, "60000"},
    {"hbase.ipc.max.request.size", kBytes, "268435456"},
    {"hbase.ipc.server.max.callqueue.size", kBytes, "1073741824"},
    {"hbase.ipc.warn.response.size", kBytes, "104857600"},
    {"hbase.ipc.warn.response.time", kMillis, "10000"},
    {"hbase.regionserver.port", kInteger, "16020"},
    {"hbase.regionserver.slowlog.buffer.enabled", kBoolean, "false"},
    {"hbase.regionserver.slowlog.ringbuffer.size", kInteger, "256"},
    {"hbase.regionserver.thrift.compact", kBoolean, "false"},
    {"hbase.regionserver.thrift.framed", kBoolean, "false"},
    {"hbase.regionserver.thrift.framed.max_frame_size_in_mb", kInteger, "2"},
    {"hbase.regionserver.thrift.port", kInteger, "9090"},
    {"hbase.rpc.timeout", kMillis, "60000"},
    {"hbase.server.hashNonce.gracePeriod", kMillis, "1800000"},
    {"hbase.server.scanner.max.result.size", kBytes, "104857600"},
    {"hbase.zookeeper.property.clientPort", kInteger, "2181"},
    {"hblite.server.max.connections", kInteger, "1000"},
    {"hblite.server.max.nonce.size", kBytes, "67108864"},
    {"hblite.server.max.scanners", kInteger, "10000"},
    {"hblite.server.max.unsent.size", kBytes, "16777216"},
    {"hblite.server.max.unsent.total", kBytes, "1073741824"},
    {"hblite.server.stall.timeout", kMillis, "60000"},
    {"hblite.thrift.fsync", kBoolean, "true"},
    {"zookeeper.znode.parent", kName, "/hbase"},

    // Kerberos.
    {"hbase.master.kerberos.principal", kName},
    {"hbase.master.keytab.file", kName},
    {"hbase.regionserver.kerberos.principal", kName},
    {"hbase.regionserver.keytab.file", kName},
    {"hbase.rpc.protection", kName, "authentication"},
    {"hbase.security.authentication", kName},

    // The client of a cluster.
    {"hbase.client.keytab.file", kName},
    {"hbase.client.keytab.principal", kName},
    {"hbase.client.operation.timeout", kMillis, "1200000"},
    {"hbase.client.pause", kMillis, "100"},
    {"hbase.client.retries.number", kInteger, "15"},
    {"hbase.client.scanner.max.result.size", kBytes, "2097152"},
    {"hbase.ipc.client.fallback-to-simple-auth-allowed", kBoolean, "false"},
    {"hbase.ipc.client.socket.timeout.connect", kMillis, "10000"},
    {"hblite.client.max.reply.size", kBytes, "268435456"},

    // The shell.
    {"hbase.shell.timestamp.format.epoch", kBoolean, "false"},
};

using Pair = std::pair<std::string_view, std::string_view>;

// What each key turns on. Going without would leave data less protected than was asked.
constexpr Pair kSwitches[] = {
    {"hbase.client.netty.tls.enabled", "TLS"},
    {"hbase.quota.enabled", "quotas"},
    {"hbase.regionserver.wal.encryption", "an encrypted log"},
    {"hbase.rpc.crypto.encryption.aes.enabled", "HBase's own AES in place of SASL's"},
    {"hbase.security.authorization", "access control"},
    {"hbase.server.netty.tls.enabled", "TLS"},
    {"hbase.thrift.ssl.enabled", "TLS"},
};

constexpr Pair kNotes[] = {
    {"hbase.ipc.server.fallback-to-simple-auth-allowed", "a keytab always requires Kerberos"},
    {"hbase.master.info.bindAddress", "--bind decides"},
    {"hbase.master.info.port", "--http-port decides"},
    {"hbase.master.ipc.address", "--bind decides"},
    {"hbase.master.port", "the master shares hbase.regionserver.port"},
    {"hbase.regionserver.global.memstore.size", "--memory-budget decides"},
    {"hbase.regionserver.hostname", "--advertise decides"},
    {"hbase.regionserver.ipc.address", "--bind decides"},
    {"hbase.regionserver.thrift.ipaddress", "--bind decides"},
    {"hbase.rootdir", "the store is the folder that a command is given"},
    {"hbase.zookeeper.quorum", "a cluster is dialled only by its URL"},
    {"hfile.block.cache.size", "--memory-budget decides"},
};

std::string_view Look(std::span<const Pair> pairs, std::string_view key) {
  const auto found = std::ranges::find(pairs, key, &Pair::first);
  return found == pairs.end() ? std::string_view() : found->second;
}

// The classes of a list other than the one endpoint that is built in.
std::string Coprocessors(std::string_view list) {
  std::string names;
  for (std::size_t begin = 0; begin < list.size();) {
    const std::string_view entry = list.substr(begin, list.find(',', begin) - begin);
    const std::string_view name = Trim(entry.substr(0, entry.find('|')));  // Then its priority.
    if (!name.empty() && name != "org.apache.hadoop.hbase.coprocessor.MultiRowMutationEndpoint") {
      names += (names.empty() ? "the coprocessor " : " and ") + Bytes::ToStringBinary(name);
    }
    begin += entry.size() + 1;
  }
  return names;
}

}  // namespace

std::span<const Key> ObeyedKeys() { return kKeys; }

const Key* FindKey(std::string_view name) {
  const Key* found = std::ranges::find(kKeys, name, &Key::name);
  return found == std::end(kKeys) ? nullptr : found;
}

std::string MissingFeature(std::string_view key, std::string_view value) {
  if (key.starts_with("hbase.coprocessor.") && key.ends_with(".classes")) {
    return Coprocessors(value);
  }
  return std::string(EqualsIgnoringCase(Trim(value), "true") ? Look(kSwitches, key) : "");
}

std::vector<std::string> Unsupported(const Attributes& configuration) {
  std::vector<std::string> sentences;
  for (const auto& [key, value] : configuration) {
    if (const std::string feature = MissingFeature(key, value); !feature.empty()) {
      sentences.push_back(fmt::format("{} asks for {}, which hblite lacks", key, feature));
    }
  }
  return sentences;
}

std::string_view NoteOn(std::string_view key) {
  return key.starts_with("hblite.") ? "hblite has no such key" : Look(kNotes, key);
}

}  // namespace hblite::config
