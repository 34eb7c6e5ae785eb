// feed/stream.h: turns a moment into the changes of one view.
//
// A log entry is only part of a row. So to collapse changes it takes just their keys, and reads
// those rows from the moment's stores.
#pragma once

#include <exception>
#include <optional>
#include <span>
#include <string>

#include "feed/change_log.h"
#include "feed/key_window.h"
#include "feed/subscriptions.h"
#include "region/region_scanner.h"

namespace hblite::feed {

// hblite/feed.h documents it.
class Stream {
 public:
  // Needs the catalog's turn. With no `from` it is a snapshot.
  Stream(region::RegionServer& server, Subscriptions& subscriptions, std::string_view name,
         const std::optional<FeedPosition>& from, FeedView view);

  [[nodiscard]] const StreamHeader& header() const { return header_; }
  const Change* Next();

 private:
  bool Advance();
  bool NextOfWholeTable();
  bool NextByKey();
  void OfferKeys();
  [[nodiscard]] LogTail::Missing missing() const;

  region::RegionServer& server_;
  Subscriptions& subscriptions_;
  const std::string name_;
  const FeedPosition from_;
  const FeedView view_;
  Moment moment_;
  StreamHeader header_;
  Query query_;
  Change change_;
  std::exception_ptr failure_;

  std::size_t events_given_ = 0;
  std::optional<ChangeLog> log_;
  std::optional<region::RegionScanner> scanner_;
  KeyWindow window_;
  std::span<const std::string_view> keys_;  // Of the window, still to come.
};

}  // namespace hblite::feed
