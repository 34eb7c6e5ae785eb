// Hadoop reads these files as a stream of tags, known by their local names wherever they stand. So
// does this, or a file that works there might mean something else here.
#include "config/site_file.h"

#include <expat.h>
#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "config/values.h"
#include "hblite/bytes.h"
#include "hblite/error.h"

namespace hblite::config {
namespace {

namespace fs = std::filesystem;

constexpr char kAfterNamespace = '\n';

// What a file and its includes share.
struct Reading {
  fs::path folder;  // Of the outermost file. Hadoop starts every relative include there.
  std::vector<Property> properties{};
  std::vector<fs::path> open_files{};
  std::size_t file_bytes = 0;
  std::size_t text_bytes = 0;  // Entities can make it the larger.
  int includes = 0;
};

std::string_view LocalName(std::string_view name) {
  return name.substr(name.rfind(kAfterNamespace) + 1);
}

const char* FindAttribute(const char** attributes, std::string_view name) {
  for (; *attributes != nullptr; attributes += 2) {
    if (LocalName(attributes[0]) == name) return attributes[1];
  }
  return nullptr;
}

class FileReader {
 public:
  FileReader(Reading& reading, fs::path path) : reading_(reading), path_(std::move(path)) {
    XML_SetUserData(parser_.get(), this);
    XML_SetElementHandler(parser_.get(), Relay<&FileReader::Start>, Relay<&FileReader::End>);
    XML_SetCharacterDataHandler(parser_.get(), Relay<&FileReader::Text>);
    XML_SetEntityDeclHandler(parser_.get(), Relay<&FileReader::DeclareEntity>);
    XML_SetSkippedEntityHandler(parser_.get(), Relay<&FileReader::MissEntity>);
  }

  // `where` is what an error blames if the file cannot be read.
  void Read(const std::string& where) {
    const std::string bytes = Contents(where);
    reading_.open_files.push_back(path_);
    const auto status = XML_Parse(parser_.get(), bytes.data(), static_cast<int>(bytes.size()), 1);
    if (failure_) std::rethrow_exception(failure_);
    if (status != XML_STATUS_OK) {
      Refuse(fmt::format("Malformed XML at column {}: {}",
                         XML_GetCurrentColumnNumber(parser_.get()) + 1,
                         XML_ErrorString(XML_GetErrorCode(parser_.get()))));
    }
    reading_.open_files.pop_back();
  }

 private:
  // No exception may pass through Expat, which is C.
  template <auto kHandler, typename... Arguments>
  static void Relay(void* data, Arguments... arguments) {
    auto& self = *static_cast<FileReader*>(data);
    if (self.failure_) return;
    try {
      (self.*kHandler)(arguments...);
    } catch (...) {
      self.failure_ = std::current_exception();
      XML_StopParser(self.parser_.get(), /*resumable=*/0);
    }
  }

  std::string Contents(const std::string& where) {
    const auto refuse = [&](const std::string& cause) {
      throw Error(ErrorCode::kDoNotRetry,
                  fmt::format("{}Cannot read {}: {}", where, path_.string(), cause));
    };
    // A pipe or a device might never end.
    std::error_code error;
    if (!fs::is_regular_file(path_, error)) refuse(error ? error.message() : "It is not a file");
    const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::fopen(path_.c_str(), "rbe"),
                                                               std::fclose);
    if (!file) refuse(std::generic_category().message(errno));
    std::string bytes;
    std::array<char, 16 << 10> chunk{};
    while (const std::size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
      bytes.append(chunk.data(), count);
      reading_.file_bytes += count;
      if (reading_.file_bytes > kMaxFileBytes) {
        refuse(fmt::format("A file and its includes may hold at most {} bytes", kMaxFileBytes));
      }
    }
    if (std::ferror(file.get()) != 0) refuse(std::generic_category().message(errno));
    return bytes;
  }

  void Start(const char* element, const char** attributes) {
    if (++depth_ > kMaxElementDepth) {
      Refuse(fmt::format("Elements are nested more than {} deep", kMaxElementDepth));
    }
    const std::string_view tag = LocalName(element);
    if (tag == "property") {
      property_ = {.origin = Here()};
      name_.reset();
      if (const char* name = FindAttribute(attributes, "name")) name_ = Counted(name);
      if (const char* value = FindAttribute(attributes, "value")) property_.value = Counted(value);
      const char* is_final = FindAttribute(attributes, "final");
      property_.is_final = is_final != nullptr && is_final == std::string_view("true");
    } else if (tag == "name" || tag == "value" || tag == "final") {
      text_.emplace();
      text_origin_ = Here();
    } else if (tag == "include") {
      if (const char* href = FindAttribute(attributes, "href")) Include(href);
    } else if (tag == "fallback") {
      in_fallback_ = true;
    }
  }

  void Text(const char* characters, int count) {
    if (!text_) return;
    text_->append(Counted({characters, static_cast<std::size_t>(count)}));
    CheckLength(*text_);
  }

  void End(const char* element) {
    --depth_;
    const std::string_view tag = LocalName(element);
    if (tag == "name" || tag == "value" || tag == "final") {
      const std::string text = std::exchange(text_, std::nullopt).value_or("");
      if (tag == "final") property_.is_final = text == "true";
      if (tag == "name" && !text.empty()) name_ = Trim(text);
      if (tag == "value" && !text.empty()) {
        property_.value = text;
        property_.origin = text_origin_;
      }
    } else if (tag == "property") {
      if (name_ && (missing_ || !in_fallback_)) Keep();
    } else if (tag == "include") {
      if (missing_ && !in_fallback_) {
        Refuse(fmt::format("The included file {} is missing, and has no fallback", *missing_));
      }
      missing_.reset();
      in_fallback_ = false;
    }
  }

  void Keep() {
    if (reading_.properties.size() == kMaxProperties) {
      Refuse(fmt::format("A file and its includes may hold at most {} properties", kMaxProperties));
    }
    property_.name = *std::exchange(name_, std::nullopt);
    reading_.properties.push_back(std::exchange(property_, {}));
  }

  void Include(std::string_view href) {
    const fs::path path = reading_.folder / PathOf(href);
    if (++reading_.includes > kMaxIncludes) {
      Refuse(fmt::format("There are more than {} includes", kMaxIncludes));
    }
    std::error_code error;
    if (!fs::exists(path, error) && !error) {
      missing_ = Bytes::ToStringBinary(path.string());
      return;
    }
    for (const fs::path& open : reading_.open_files) {
      if (fs::equivalent(open, path, error)) Refuse(open.string() + " includes itself");
    }
    if (reading_.open_files.size() > kMaxIncludeDepth) {
      Refuse(fmt::format("Includes are nested more than {} deep", kMaxIncludeDepth));
    }
    FileReader(reading_, path).Read(Here() + ": ");
  }

  // Hadoop would fetch a URL of any kind.
  [[nodiscard]] std::string_view PathOf(std::string_view href) const {
    if (href.starts_with("file:///")) return href.substr(7);
    if (href.starts_with("file:/") && !href.starts_with("file://")) return href.substr(5);
    if (href.find(':') < href.find('/') && href.find('/') != std::string_view::npos) {
      Refuse(fmt::format("Only files can be included, not {}", Bytes::ToStringBinary(href)),
             ErrorCode::kUnsupported);
    }
    return href;
  }

  void DeclareEntity(const char* name, int /*is_parameter*/, const char* value, int /*length*/,
                     const char* /*base*/, const char* /*system_id*/, const char* /*public_id*/,
                     const char* /*notation*/) {
    if (value == nullptr) MissEntity(name, 0);
  }

  void MissEntity(const char* name, int /*is_parameter*/) {
    Refuse(fmt::format("The external entity '{}' is not supported; use xi:include", name),
           ErrorCode::kUnsupported);
  }

  std::string_view Counted(std::string_view text) {
    CheckLength(text);
    reading_.text_bytes += text.size();
    if (reading_.text_bytes > kMaxFileBytes) {
      Refuse(fmt::format("Names and values come to more than {} bytes", kMaxFileBytes));
    }
    return text;
  }

  void CheckLength(std::string_view text) const {
    if (text.size() > kMaxValueBytes) {
      Refuse(fmt::format("A name or value is longer than {} bytes", kMaxValueBytes));
    }
  }

  [[nodiscard]] std::string Here() const {
    return fmt::format("{}:{}", path_.string(), XML_GetCurrentLineNumber(parser_.get()));
  }

  [[noreturn]] void Refuse(const std::string& reason,
                           ErrorCode code = ErrorCode::kDoNotRetry) const {
    throw Error(code, Here() + ": " + reason);
  }

  Reading& reading_;
  const fs::path path_;
  const std::unique_ptr<XML_ParserStruct, decltype(&XML_ParserFree)> parser_{
      XML_ParserCreateNS(nullptr, kAfterNamespace), XML_ParserFree};
  std::exception_ptr failure_;
  int depth_ = 0;

  Property property_;
  std::optional<std::string> name_;
  std::optional<std::string> text_;  // Set within <name>, <value> and <final>.
  std::string text_origin_;
  std::optional<std::string> missing_;  // The file, within an include that did not find it.
  bool in_fallback_ = false;
};

}  // namespace

std::vector<Property> ReadSiteFile(const std::string& path) {
  Reading reading{fs::path(path).parent_path()};
  FileReader(reading, path).Read("");
  return std::move(reading.properties);
}

}  // namespace hblite::config
