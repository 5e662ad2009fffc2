// An .xlsx file: a zip archive of XML parts, which find each other through their relationships.
#include <rhodes/io/archives/container.hpp>

#include <rhodes/io/archives/sheet.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

namespace rhodes::detail {
namespace {

class workbook final : public container {
 public:
  workbook(std::unique_ptr<container> zip, const expansion_limit& limit)
      : container(limit.name()), zip_(std::move(zip)), limit_(limit) {
    const std::string main = target_of(relationships_of(""), "/officeDocument");
    require(main.ends_with(".xml"), name(), " is no .xlsx workbook: save it as one, or as CSV");
    const pugi::xml_document document = parse(main);
    const pugi::xml_node book = document.document_element();
    require(tag_of(book) == "workbook", name(), " is an Office document, but no workbook");
    tables_.counts_from_1904 = child_of(book, "workbookPr").attribute("date1904").as_bool();
    tables_.awaits_calculation = child_of(book, "calcPr").attribute("fullCalcOnLoad").as_bool();

    const relationships parts = relationships_of(main);
    for (const pugi::xml_node& sheet : children_of(child_of(book, "sheets"), "sheet")) {
      const auto is_id = [](const pugi::xml_attribute& each) { return tag_of(each) == "id"; };
      const auto part = parts.find(sheet.find_attribute(is_id).value());
      require(part != parts.end(), name(), " is corrupt: one of its sheets has no part");
      if (!part->second.type.ends_with("/worksheet")) continue;
      list(sheet.attribute("name").value());
      sheets_.push_back(part->second.target);
    }
    read_strings(target_of(parts, "/sharedStrings"));
    read_formats(target_of(parts, "/styles"));
  }

  [[nodiscard]] const char* noun() const override { return "sheet"; }

  stream_ptr open(std::size_t member) override {
    return memory_stream(sheet_as_csv(parse(sheets_[member]).document_element(), tables_,
                                      name() + ':' + names()[member], limit_));
  }

 private:
  struct relationship {
    std::string type;
    std::string target;
  };
  using relationships = std::map<std::string, relationship>;

  bool is_filler(std::size_t member) override {
    return sheets_.size() > 1 && !has_cells(parse(sheets_[member]).document_element());
  }

  pugi::xml_document parse(const std::string& part) {
    const std::string bytes = zip_->open_named(part)->read_all(name());
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(
        bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_ws_pcdata_single);
    require(parsed, name(), " is corrupt: its part ", in_quotes(part), " is not XML (",
            parsed.description(), ")");
    return document;
  }

  relationships relationships_of(const std::filesystem::path& part) {
    const std::filesystem::path folder = part.parent_path();
    const pugi::xml_document document =
        parse(folder / "_rels" / (part.filename().string() + ".rels"));
    relationships found;
    for (const pugi::xml_node& each : children_of(document.document_element(), "Relationship")) {
      const std::filesystem::path target = folder / each.attribute("Target").value();
      found[each.attribute("Id").value()] = {each.attribute("Type").value(),
                                             target.lexically_normal().relative_path()};
    }
    return found;
  }

  // Empty if there is none.
  static std::string target_of(const relationships& parts, std::string_view type) {
    for (const auto& [id, part] : parts) {
      if (part.type.ends_with(type)) return part.target;
    }
    return {};
  }

  void read_strings(const std::string& part) {
    if (part.empty()) return;
    const pugi::xml_document document = parse(part);
    for (const pugi::xml_node& item : children_of(document.document_element(), "si"))
      tables_.strings.push_back(text_of_string_item(item));
  }

  void read_formats(const std::string& part) {
    if (part.empty()) return;
    const pugi::xml_document document = parse(part);
    const pugi::xml_node styles = document.document_element();
    std::map<unsigned, cell_format> own;
    for (const pugi::xml_node& each : children_of(child_of(styles, "numFmts"), "numFmt")) {
      own[each.attribute("numFmtId").as_uint()] = cell_format(each.attribute("formatCode").value());
    }
    for (const pugi::xml_node& style : children_of(child_of(styles, "cellXfs"), "xf")) {
      const unsigned id = style.attribute("numFmtId").as_uint();
      tables_.formats.push_back(own.contains(id) ? own[id] : cell_format::built_in(id));
    }
  }

  std::unique_ptr<container> zip_;
  expansion_limit limit_;
  workbook_tables tables_;
  std::vector<std::string> sheets_;  ///< Their parts.
};

}  // namespace

std::unique_ptr<container> sheets_or_members(std::unique_ptr<container> zip,
                                             const expansion_limit& limit) {
  const auto has = [&zip](const char* part) { return std::ranges::count(zip->names(), part) > 0; };
  require(!has("mimetype") || !has("content.xml"), limit.name(),
          " is an OpenDocument file: save it as .xlsx or as CSV");
  if (!has("[Content_Types].xml") || !has("_rels/.rels")) return zip;
  return std::make_unique<workbook>(std::move(zip), limit);
}

}  // namespace rhodes::detail
