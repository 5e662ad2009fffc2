#pragma once

#include <rhodes/core/ranks/packing.hpp>
#include <rhodes/integrators/sweep/summary.hpp>

#include <map>
#include <tuple>

namespace rhodes {
namespace detail {
template <real T>
class sweep_runner;
template <real T>
class kept_saves;
template <real T>
class shared_sweep;

/// A value, or several, for each member. The last chunk's stay where they were made until asked
/// for.
template <class X>
class gathered {
 public:
  void keep(const context& ctx, buffer<X> values) {
    std::ignore = all();
    context_ = ctx;
    waiting_ = std::move(values);
  }

  [[nodiscard]] std::vector<X>& all() const {
    if (!context_ || waiting_.size() == 0) return host_;
    const std::vector<X> more = context_->to_host(waiting_.values());
    host_.insert(host_.end(), more.begin(), more.end());
    waiting_ = {};
    return host_;
  }

  /// Into either memory. It waits.
  void copy_to(X* to) const {
    if (!context_) return;
    if (!host_.empty()) copy_bytes(*context_, host_.data(), to, host_.size() * sizeof(X));
    if (waiting_.size() > 0)
      copy_bytes(*context_, waiting_.data(), to + host_.size(), waiting_.size() * sizeof(X));
    context_->synchronize();
  }

 private:
  std::optional<context> context_;
  mutable buffer<X> waiting_;
  mutable std::vector<X> host_;
};

}  // namespace detail

/// How one member of a sweep went.
struct member_report {
  rhodes::ending ending = ending::reached;
  double time = 0;  ///< Of its final state.
  index_t steps = 0;
  index_t rejections = 0;
  index_t saves = 0;  ///< How many saves it reached, whether or not they are kept.
};

/// What is still on the GPU is fetched by the first call that needs it, so one thread at a time
/// may use this. Functions throw `input_error` for a member that is out of range.
template <real T>
class sweep_result {
 public:
  rhodes::path path = path::automatic;
  std::string reason;
  /// The name of a network's, where each stage served all members; otherwise empty, and the model's
  /// own was used.
  std::string formulation;
  index_t chunks = 0;
  /// Of the saves, if they are kept.
  std::vector<double> times;
  /// By member, and then in the order in which they took place.
  std::vector<event_record> events;

  /// The members that were run, which are fewer than given only if the sweep was cancelled.
  [[nodiscard]] index_t size() const { return size_; }
  [[nodiscard]] index_t failure_count() const { return failures_; }
  [[nodiscard]] const std::vector<member_report>& reports() const { return reports_.all(); }
  /// How a member ended, in a sentence that says what to try after a failure.
  [[nodiscard]] std::string describe(index_t member) const;

  /// The last good state of each, member after member. Empty unless they are kept.
  [[nodiscard]] const std::vector<T>& final_states() const { return states_.all(); }
  [[nodiscard]] std::span<const T> final_state(index_t member) const;
  /// Copies them all to the context's memory, with no trip to the host, or to the host's. Throws
  /// `input_error` for a view of another size.
  void copy_final_states(view<T> to) const {
    detail::require(to.size() == size_ * values_, "the final states have ", size_ * values_,
                    " values, not ", to.size());
    states_.copy_to(to.data());
  }
  /// At `times[save]`. It is NaN if the member had ended by then.
  [[nodiscard]] std::span<const T> saved(index_t member, index_t save) const;
  /// For each member. Throws `input_error` for a name that the sweep did not have.
  [[nodiscard]] const std::vector<member_summary>& summary(std::string_view name) const;

 private:
  friend detail::sweep_runner<T>;
  friend detail::kept_saves<T>;
  friend detail::shared_sweep<T>;
  /// All but the saves.
  void serialize(const detail::archive& ar);
  void pack(detail::packer& to) const;
  /// Adds the packed result of the next members.
  void append(const context& ctx, detail::unpacker from);
  void check_member(index_t member) const;

  index_t size_ = 0;
  index_t failures_ = 0;
  index_t values_ = 0;
  bool is_explicit_ = true;
  detail::gathered<member_report> reports_;
  detail::gathered<T> states_;
  std::vector<T> saves_;
  std::map<std::string, detail::gathered<member_summary>, std::less<>> summaries_;
  std::map<index_t, std::string> messages_;
};

extern template class sweep_result<float>;
extern template class sweep_result<double>;

}  // namespace rhodes
