// One function both writes a thing into a checkpoint and reads it back, so the two cannot drift
// apart. Structs are kept field by field: their layout is no part of the format.
#pragma once

#include <rhodes/core/context.hpp>
#include <rhodes/integrators/checkpoint.hpp>
#include <rhodes/rhs/parts.hpp>

#include <limits>

namespace rhodes::detail {

/// How the message starts that refuses a checkpoint which is sound.
inline constexpr std::string_view of_another_run = "the checkpoint belongs to another run";

class streamed_gather;

class archive {
 public:
  /// What is `split` needs a `lender`.
  static archive writing(const context& ctx, checkpoint& to, streamed_gather* lender = nullptr) {
    return {ctx, to, &to, lender};
  }
  static archive reading(const context& ctx, const checkpoint& from) {
    return {ctx, from, nullptr, nullptr};
  }

  [[nodiscard]] bool reads() const { return to_ == nullptr; }
  [[nodiscard]] const rhodes::context& context() const { return *context_; }
  /// The entries under `name`.
  [[nodiscard]] archive in(const std::string& name) const;
  /// What a checkpoint lacks is then left as it is: another path may have written it.
  [[nodiscard]] archive lenient() const;
  /// For states whose value i is the user's `order[i]`.
  [[nodiscard]] archive ordered(view<const int> order) const;
  /// For states and records in memory that are a rank's part, unless `own` is null.
  [[nodiscard]] archive split(const numbering* own) const;

  template <class Number>
  void operator()(const std::string& name, Number& number) const {
    if (!reads()) return to_->put(prefix_ + name, to_double(number));
    if (wants(name)) from_double(from_->number(prefix_ + name), number);
  }

  template <class Kind>
  void list(const std::string& name, Kind& values) const {
    if (!reads()) return to_->put(prefix_ + name, values);
    if (wants(name)) values = from_->get<Kind>(prefix_ + name);
  }

  /// Throws `input_error`, naming the setting, if the checkpoint was made with another.
  void same(const std::string& name, const checkpoint::entry& setting) const;

  /// In the context's memory.
  template <real T>
  void values(const std::string& name, view<T> memory) const;
  /// The same for one state, which is kept in the user's order.
  template <real T>
  void state(const std::string& name, view<T> memory) const;

  /// A column for each field that `fields(record, visit)` names.
  template <class Record, class Fields>
  void records(const std::string& name, std::vector<Record>& all, const Fields& fields) const {
    in(name).split(nullptr).table(all, fields);
  }

  /// The same in the context's memory, where their number is fixed.
  template <class Record, class Fields>
  void records(const std::string& name, view<Record> memory, const Fields& fields) const {
    std::vector<Record> all = reads() ? std::vector<Record>() : context_->to_host(memory);
    in(name).table(all, fields);
    if (reads()) upload(name, all, memory);
  }

  template <class Record, class Fields>
  void record(const std::string& name, Record& one, const Fields& fields) const {
    fields(one, in(name));
  }

  template <class X>
  void upload(const std::string& name, const std::vector<X>& values, view<X> memory) const {
    require_count(name, std::ssize(values), memory.size());
    if (values.empty()) return;
    copy_bytes(*context_, values.data(), memory.data(), values.size() * sizeof(X));
    context_->synchronize();
  }

  void require_count(const std::string& name, index_t found, index_t needed) const;

 private:
  archive(const rhodes::context& ctx, const checkpoint& from, checkpoint* to,
          streamed_gather* lender)
      : context_(&ctx), from_(&from), to_(to), lender_(lender) {}

  template <class Record, class Fields>
  void table(std::vector<Record>& all, const Fields& fields) const {
    index_t count = own_ != nullptr ? own_->whole() : std::ssize(all);
    (*this)("count", count);
    std::vector<std::string> names;
    Record blank{};
    fields(blank,
           [&names](const char* field, const auto& /*value*/) { names.emplace_back(field); });
    if (!wants(names[0])) return;
    std::vector<std::vector<double>> columns(names.size(), std::vector<double>(all.size()));
    for (std::size_t k = 0; reads() && k < names.size(); ++k)
      columns[k] = take<double>(names[k], count);
    all.resize(columns[0].size());
    for (std::size_t row = 0; row < all.size(); ++row) {
      auto column = columns.begin();
      fields(all[row], [&](const char* /*field*/, auto& value) {
        double& cell = (*column++)[row];
        if (reads())
          from_double(cell, value);
        else
          cell = to_double(value);
      });
    }
    for (std::size_t k = 0; !reads() && k < names.size(); ++k)
      give(names[k], std::move(columns[k]));
  }

  /// This rank's part of an entry, which has `count` values unless it is split.
  template <real T>
  [[nodiscard]] std::vector<T> take(const std::string& name, index_t count) const;
  template <real T>
  void give(const std::string& name, std::vector<T> part) const;

  [[nodiscard]] bool wants(const std::string& name) const {
    return !reads() || !is_lenient_ || from_->has(prefix_ + name);
  }

  // Every count is far below 2^53.
  template <class Number>
  static double to_double(Number number) {
    if constexpr (std::is_enum_v<Number>)
      return static_cast<int>(number);
    else
      return static_cast<double>(number);
  }

  template <class Number>
  static void from_double(double value, Number& number) {
    if constexpr (std::is_floating_point_v<Number>) {
      number = static_cast<Number>(value);
    } else {
      const double most = sizeof(Number) < sizeof(index_t) ? 0x1p31 : 0x1p53;
      require(value > -most && value < most, "the checkpoint has a count that is out of range");
      number = static_cast<Number>(static_cast<index_t>(value));
    }
  }

  const rhodes::context* context_;
  const checkpoint* from_;
  checkpoint* to_;
  streamed_gather* lender_;
  std::string prefix_;
  bool is_lenient_ = false;
  view<const int> order_;
  const numbering* own_ = nullptr;
};

/// A derivative that a stepper carries from one step to the next, if it has one.
template <real T>
void serialize_dxdt(const archive& ar, bool& is_known, view<T> dxdt) {
  ar("knows_slope", is_known);
  if (is_known) ar.state("slope", dxdt);
}

}  // namespace rhodes::detail
