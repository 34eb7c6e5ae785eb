// tests/engine/store_fixture.h: a store on the simulated disk, with a table "t" of one family "f".
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/engine/fakes.h"
#include "tests/engine/printing.h"
#include "tests/engine/simulated_disk.h"

// A macro, so that a failure shows the call and its line.
#define EXPECT_ERROR(call, code) \
  EXPECT_EQ(CodeOf([&] { static_cast<void>(call); }), ErrorCode::code)

namespace hblite::test {

inline constexpr std::size_t kMiB = 1 << 20;

class Store : public testing::Test {
 protected:
  Store() {
    options_.file_system = disk_;
    Reopen();
    Create("t");
  }

  void Reopen() {
    db_.reset();
    db_ = Connection::Open("/store", options_);
  }

  void Create(const std::string& name, const FamilyDescriptor& family = {.name = "f"},
              const std::vector<std::string>& splits = {}) {
    admin().CreateTable({.name = name, .families = {family}}, splits);
  }

  void Drop(std::string_view name) {
    admin().DisableTable(name);
    admin().DeleteTable(name);
  }

  void Write(int row, std::size_t bytes = 1000) {
    table().Put(Put(fmt::format("{:06}", row)).Add("f", "q", random_.Noise(bytes)));
  }

  std::ptrdiff_t CountRows(std::string_view name = "t") {
    Scanner scanner = table(name).Scan();
    return std::ranges::distance(scanner.begin(), Scanner::end());
  }

  std::size_t DiskBytes() { return disk_->bytes(); }

  [[nodiscard]] Admin admin() const { return db_->admin(); }
  [[nodiscard]] Table table(std::string_view name = "t") const { return db_->table(name); }
  StoreMetrics StoreOf(std::string_view name) {
    return admin().GetRegionMetrics(name).at(0).stores.at(0);
  }
  FakeScheduler& scheduler() { return static_cast<FakeScheduler&>(*options_.scheduler); }

  // With background work, which runs when time passes.
  void ReopenAutomatic(const Attributes& configuration = {}) {
    options_.manual_maintenance = false;
    options_.configuration = configuration;
    Reopen();
  }

  void Pass(std::chrono::milliseconds duration) {
    for (scheduler().RunFor(); duration.count() > 0;) {
      const std::chrono::milliseconds step =
          std::min<std::chrono::milliseconds>(duration, std::chrono::hours(1));
      static_cast<FakeClock&>(*options_.clock).Advance(step);
      scheduler().RunFor(step);
      duration -= step;
    }
  }

  void Crash() {
    options_.file_system = disk_ = disk_->After(SimulatedDisk::Crash::kLoseAll);
    Reopen();
  }

  Random random_{Seed(0)};
  std::shared_ptr<SimulatedDisk> disk_ = std::make_shared<SimulatedDisk>();
  Options options_ = ManualOptions();
  std::optional<Connection> db_;
};

}  // namespace hblite::test
