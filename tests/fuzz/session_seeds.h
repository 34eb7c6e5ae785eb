// tests/fuzz/session_seeds.h: what the inputs of the session targets hold, and valid ones.
#pragma once

#include <string>
#include <vector>

namespace hblite::fuzz {

// Any other field is sent as it is.
enum SessionField {
  kMessage = 1,  // Goes behind its length, if the protocol has one.
  kConnect,      // RPC: starts another connection, with this ConnectionHeader.
  kCall,         // RPC: see CallField.
  kDialect,      // Thrift: a bit for the framed transport, and one for the compact protocol.
};

// The header gets its cell block's length. A scanner's id may be given as its place among those
// that the session has opened, from 0.
enum CallField { kCallHeader = 1, kCallRequest, kCallCells };

std::vector<std::string> RpcSeeds();
std::vector<std::string> ZooKeeperSeeds();
std::vector<std::string> ThriftSeeds();

}  // namespace hblite::fuzz
