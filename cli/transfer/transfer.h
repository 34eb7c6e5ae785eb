// cli/transfer/transfer.h: a table from a file, and to one.
#pragma once

#include <memory>

#include "cli/transfer/batch.h"
#include "hblite/connection.h"

namespace hblite::transfer {

// In two steps, so that a bad file does not even make a store.
class Import {
 public:
  // Reads and checks the whole file, and changes nothing. `db` is null if the store is yet to be
  // made. `options` must outlive this.
  Import(const Connection* db, const Options& options);

  // Creates the table if it is missing. The rows are durable when it returns. Its errors say which
  // line was the last to be committed.
  Summary Write(const Connection& db);

 private:
  void Check(std::size_t chunk_bytes);
  void CreateTable(const Admin& admin);
  void WriteRows(const Connection& db);

  const Options& options_;
  Input input_;
  Target target_;
  bool table_exists_ = false;
  std::unique_ptr<Reader> reader_;
  const File spool_;
  std::uint64_t spool_bytes_ = 0;
  Summary summary_;
  std::uint64_t written_line_ = 0;
  std::uint64_t committed_line_ = 0;
};

// On a failure, a regular file stays as it was.
Summary Export(const Connection& db, const Options& options);

}  // namespace hblite::transfer
