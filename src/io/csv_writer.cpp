#include "io/csv_writer.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <tbb/parallel_for.h>
#include <zlib.h>

#include <cerrno>
#include <map>

#include "core/text.hpp"
#include "core/visit.hpp"
#include "hitweave/error.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {
namespace {

class TextFile {
 public:
  TextFile(const Path& path, std::string shown_as, bool gzip)
      : shown_as_(std::move(shown_as)), file_(gzopen(path.c_str(), gzip ? "wb3" : "wbT"), gzclose) {
    if (!file_) fail();
  }

  void write(std::string_view text) {
    if (gzfwrite(text.data(), 1, text.size(), file_.get()) != text.size()) fail();
  }

  void close() {
    if (gzclose(file_.release()) != Z_OK) fail();
  }

 private:
  [[noreturn]] void fail() const {
    throw Error(fmt::format("cannot write {}: {}", shown_as_, std::generic_category().message(errno)));
  }

  std::string shown_as_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

void put_text(std::string& out, std::string_view text) {
  const bool plain =
      !text.empty() && text.find_first_of(",;\t\"\r\n#") == std::string_view::npos && trimmed(text) == text;
  if (!plain) out += '"';
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  if (!plain) out += '"';
}

/// Floats get the fewest digits that read back as the same bits.
template <class T>
void put_cell(std::string& out, const void* values, std::size_t row, char separator) {
  const T& value = static_cast<const T*>(values)[row];
  if constexpr (std::is_arithmetic_v<T>) {
    char digits[32];
    char* end = fmt::format_to(digits, FMT_COMPILE("{}"), +value);
    *end++ = separator;
    out.append(digits, static_cast<std::size_t>(end - digits));
  } else {
    put_text(out, value);
    out += separator;
  }
}

class CsvFile {
 public:
  CsvFile(const Path& path, const std::string& shown_as, bool gzip, const Table& shape) : file_(path, shown_as, gzip) {
    std::string header;
    for (const Column& column : shape.columns) {
      if (!header.empty()) header += ',';
      put_text(header, column.name());
    }
    file_.write(header + '\n');
  }

  void append(const Table& table) {
    struct Field {
      void (*put)(std::string&, const void*, std::size_t, char);
      const void* values;
      char separator;
    };
    std::vector<Field> fields;
    for (const Column& column : table.columns) {
      fields.push_back({visit_type(column.type(), []<class T>(std::type_identity<T>) { return &put_cell<T>; }),
                        column.data(), &column == &table.columns.back() ? '\n' : ','});
    }
    constexpr std::size_t kPieceRows = 8192;
    pieces_.resize((table.rows() + kPieceRows - 1) / kPieceRows);
    tbb::parallel_for(std::size_t{0}, pieces_.size(), [&](std::size_t piece) {
      std::string& text = pieces_[piece];
      text.clear();
      for (std::size_t row = piece * kPieceRows; row < std::min(table.rows(), (piece + 1) * kPieceRows); ++row) {
        for (const Field& field : fields) field.put(text, field.values, row, field.separator);
      }
    });
    for (const std::string& text : pieces_) file_.write(text);
  }

  void close() { file_.close(); }

 private:
  TextFile file_;
  std::vector<std::string> pieces_;
};

class CsvFormat : public Format {
 public:
  CsvFormat(Path path, std::string shown_as, bool gzip, bool is_folder)
      : path_(std::move(path)), shown_as_(std::move(shown_as)), gzip_(gzip), is_folder_(is_folder) {}

  void append(const Table& rows) override {
    const Path path = is_folder_ ? path_ / (rows.name + (gzip_ ? ".csv.gz" : ".csv")) : path_;
    files_.try_emplace(rows.name, path, shown_as_, gzip_, rows).first->second.append(rows);
  }

  void finish(const std::string& run_record) override {
    for (auto& [name, file] : files_) file.close();
    if (!is_folder_) return;
    TextFile record(path_ / kRunRecordName, shown_as_, false);
    record.write(run_record);
    record.close();
  }

 private:
  Path path_;
  std::string shown_as_;
  bool gzip_;
  bool is_folder_;
  std::map<std::string, CsvFile> files_;
};

}  // namespace

std::unique_ptr<Format> make_csv_folder_format(const Path& folder, const std::string& shown_as, bool gzip) {
  return std::make_unique<CsvFormat>(folder, shown_as, gzip, true);
}

std::unique_ptr<Format> make_csv_file_format(const Path& file, const std::string& shown_as, bool gzip) {
  return std::make_unique<CsvFormat>(file, shown_as, gzip, false);
}

}  // namespace hitweave::io
