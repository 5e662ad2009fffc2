#include <rhodes/equations/language/document.hpp>

#include <rhodes/core/errors.hpp>

// For keys such as θ without quotes. Under its own name it cannot clash with a user's copy.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#define TOML_ENABLE_FORMATTERS 0
#define TOML_MAX_NESTED_VALUES 8
#define TOML_ASSERT(condition) static_cast<void>(0)
#define toml rhodes_toml
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

namespace rhodes::detail::symbolic {
namespace {

class reader {
 public:
  explicit reader(const std::shared_ptr<const source_text>& source) : source_(source) {
    // Each point in a key nests a table, and toml++ follows them by recursion.
    constexpr int most_points = 1000;
    int points = 0;
    for (std::size_t byte = 0; byte < source->content.size(); ++byte) {
      const char c = source->content[byte];
      if (c == '\n') lines_.push_back(byte + 1);
      points = c == '\n' ? 0 : points + (c == '.' ? 1 : 0);
      if (points > most_points)
        source->refuse(byte, text("a line may hold ", most_points, " points"));
    }
  }

  [[nodiscard]] std::vector<entry> read() const {
    try {
      return entry_of({"", source_}, toml::parse(source_->content), 0).entries;
    } catch (const toml::parse_error& failed) {
      const std::size_t byte = byte_at(failed.source().begin);
      source_->refuse(byte, text("this is not TOML (", failed.description(), ")", advice_at(byte)));
    }
  }

 private:
  [[nodiscard]] std::size_t byte_at(toml::source_position place) const {
    const std::string& content = source_->content;
    std::size_t byte = lines_[std::clamp<std::size_t>(place.line, 1, lines_.size()) - 1];
    for (unsigned column = 1; column < place.column && byte < content.size(); ++column) {
      ++byte;
      while (byte < content.size() && (content[byte] & 0xc0) == 0x80) ++byte;
    }
    return byte;
  }

  [[nodiscard]] const char* advice_at(std::size_t byte) const {
    const std::size_t start = *(std::ranges::upper_bound(lines_, byte) - 1);
    const std::string line =
        source_->content.substr(start, source_->content.find('\n', start) - start);
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) return "";
    if (line.find("“") != std::string::npos) return ": use straight quotes";
    if (byte < start + equals && (source_->content[byte] & 0x80) != 0)
      return ": a key with this letter goes in quotes";
    if (line.find_first_of("'/") < equals) return ": the key is the variable's bare name";
    return line.find_first_of("\"'[{", equals) == std::string::npos && byte > start + equals
               ? ": an expression goes in quotes"
               : "";
  }

  [[nodiscard]] phrase phrase_at(std::string words, const toml::source_region& region) const {
    std::size_t byte = byte_at(region.begin);
    const std::string_view rest = std::string_view(source_->content).substr(byte);
    if (rest.starts_with(R"(""")") || rest.starts_with("'''")) {
      byte += rest.substr(3).starts_with('\n') ? 4 : 3;
    } else if (rest.starts_with('"') || rest.starts_with('\'')) {
      ++byte;
    }
    return {std::move(words), source_, byte};
  }

  // NOLINTNEXTLINE(misc-no-recursion)
  [[nodiscard]] entry entry_of(const phrase& key, const toml::node& node, int depth) const {
    constexpr int most_depth = 4;
    if (depth > most_depth) key.refuse("no part of a model nests this deep");
    entry made{key, entry::form::value, phrase_at("", node.source())};
    if (const toml::table* table = node.as_table()) {
      made.kind = entry::form::table;
      for (const auto& [name, value] : *table)
        made.entries.push_back(
            entry_of(phrase_at(std::string(name), name.source()), value, depth + 1));
      std::ranges::sort(made.entries, {}, [](const entry& each) { return each.key.first; });
    } else if (const toml::array* list = node.as_array()) {
      made.kind = entry::form::list;
      for (const toml::node& each : *list) made.entries.push_back(entry_of(key, each, depth + 1));
    } else if (const auto* truth = node.as_boolean()) {
      made.kind = entry::form::truth;
      made.value.words = truth->get() ? "true" : "false";
    } else if (const auto* words = node.as_string()) {
      made.value.words = words->get();
    } else if (const auto* whole = node.as_integer()) {
      made.value.words = text(whole->get());
    } else {
      const double number = node.value_or(static_cast<double>(NAN));
      if (!std::isfinite(number)) made.value.refuse("this is not a finite number");
      made.value.words = text(number);
    }
    return made;
  }

  std::shared_ptr<const source_text> source_;
  std::vector<std::size_t> lines_{0};
};

}  // namespace

std::vector<entry> entries_of(const std::shared_ptr<const source_text>& source) {
  return reader(source).read();
}

}  // namespace rhodes::detail::symbolic
