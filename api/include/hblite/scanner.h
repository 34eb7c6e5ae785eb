// hblite/scanner.h: scans in progress. Each is for one thread at a time.
//
// A scan sees each region as it was when the scan entered it, and holds that region's memstores and
// files until it leaves. Once its table is disabled or dropped, or its connection closed, it
// throws.
#pragma once

#include <cstdint>
#include <functional>
#include <iterator>
#include <memory>

#include "hblite/fetch.h"
#include "hblite/row.h"

namespace hblite {

namespace api {
class ScanBackend;
class RegionScanBackend;
}  // namespace api

// A single-pass range of rows.
class Scanner {
 public:
  class Iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    const Row& operator*() const { return *row_; }
    const Row* operator->() const { return row_; }
    Iterator& operator++() {
      row_ = scanner_->Next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return row_ == nullptr; }

   private:
    friend class Scanner;
    Scanner* scanner_ = nullptr;
    const Row* row_ = nullptr;
  };

  Scanner(Scanner&& other) noexcept;
  Scanner& operator=(Scanner&& other) noexcept;
  ~Scanner();

  // Null at the end. The next call reuses the row, so copy it to keep it.
  const Row* Next();

  Iterator begin() {
    Iterator first;
    first.scanner_ = this;
    return ++first;
  }
  static std::default_sentinel_t end() { return {}; }

 private:
  friend class Table;
  explicit Scanner(std::unique_ptr<api::ScanBackend> scanner);

  std::unique_ptr<api::ScanBackend> scanner_;
};

// A scan of one region in rounds, for serving remote clients.
class RegionScanner {
 public:
  RegionScanner(RegionScanner&& other) noexcept;
  RegionScanner& operator=(RegionScanner&& other) noexcept;
  ~RegionScanner();

  // Hands each result to `sink`; the row lasts only for that call. Scan::limit is not used.
  FetchSummary Fetch(const FetchLimits& limits, const std::function<void(const Row&)>& sink);

  [[nodiscard]] std::uint64_t read_point() const;

 private:
  friend class Table;
  explicit RegionScanner(std::unique_ptr<api::RegionScanBackend> scanner);

  std::unique_ptr<api::RegionScanBackend> scanner_;
};

}  // namespace hblite
