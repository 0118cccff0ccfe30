#include <TObjString.h>
#include <fmt/format.h>

#include <cstring>
#include <map>

#include "core/text.hpp"
#include "io/root/file.hpp"
#include "io/root_library.hpp"
#include "io/run_record.hpp"

namespace hitweave::io {
namespace {

class RootFormat : public Format {
 public:
  RootFormat(const Path& path, std::string shown_as) : shown_as_(std::move(shown_as)) {
    const RootErrors errors;
    const TDirectory::TContext keep_current;
    file_ = std::make_unique<TFile>(path.c_str(), "CREATE");
    check(errors);
  }

  RootFormat(const RootFormat&) = delete;
  RootFormat& operator=(const RootFormat&) = delete;
  ~RootFormat() override {
    const RootErrors quiet;
    file_.reset();
  }

  void append(const Table& rows) override {
    const RootErrors errors;
    if (!tables_.contains(rows.name)) create(rows);
    Stored& table = tables_.at(rows.name);
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      for (std::size_t i = 0; i < rows.columns.size(); ++i) {
        const Column& column = rows.columns[i];
        const std::size_t width = size_of(column.type());
        if (column.type() == Type::text) table.cells[i].text = column.values<std::string>()[row];
        std::memcpy(&table.cells[i].number, static_cast<const char*>(column.data()) + row * width, width);
      }
      table.tree->Fill();
      check(errors);
    }
  }

  void finish(const std::string& run_record) override {
    const RootErrors errors;
    const TObjString record(run_record.c_str());
    file_->WriteTObject(&record, kRunRecordName);
    file_->Write(nullptr, TObject::kOverwrite);
    file_->Close();
    check(errors);
  }

 private:
  struct Cell {
    std::int64_t number = 0;
    std::string text;
  };

  struct Stored {
    TTree* tree;  // the file's
    std::vector<Cell> cells;
  };

  void check(const RootErrors& errors) const {
    if (file_->IsZombie() || file_->TestBit(TFile::kWriteError) || !errors.first().empty())
      throw Error(fmt::format("cannot write {}: {}", shown_as_, errors.first()));
  }

  void create(const Table& rows) {
    constexpr std::string_view kLeafCodes = "BbSsIiLFD";  // in the order of Type
    Stored& table = tables_[rows.name] = {new TTree(rows.name.c_str(), rows.name.c_str(), 99, file_.get()),
                                          std::vector<Cell>(rows.columns.size())};
    for (std::size_t i = 0; i < rows.columns.size(); ++i) {
      const std::string& name = rows.columns[i].name();
      if (name.find_first_of("/:[].") != std::string::npos)
        throw InputError(fmt::format("a ROOT branch cannot be named {}, with one of / : [ ] .", shown(name)));
      if (rows.columns[i].type() == Type::text) {
        table.tree->Branch(name.c_str(), &table.cells[i].text);
      } else {
        const std::string leaf = name + '/' + kLeafCodes.at(static_cast<std::size_t>(rows.columns[i].type()));
        table.tree->Branch(name.c_str(), static_cast<void*>(&table.cells[i].number), leaf.c_str());
      }
    }
  }

  std::string shown_as_;
  std::map<std::string, Stored> tables_;
  std::unique_ptr<TFile> file_;
};

}  // namespace

std::unique_ptr<Format> root_library::make_format(const Path& file, const std::string& shown_as) {
  return std::make_unique<RootFormat>(file, shown_as);
}

}  // namespace hitweave::io
