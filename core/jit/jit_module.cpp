#include <rhodes/core/jit/jit_module.hpp>

#include <rhodes/core/jit/cache.hpp>
#include <rhodes/core/jit/headers.hpp>
#include <rhodes/core/jit/kernel_list.hpp>

#include <atomic>

namespace rhodes::detail {

class jit_module::entry : public jit_code {
 public:
  entry(const jit_module& owner, bool on_gpu, std::string header, std::string name,
        std::string scope)
      : module_(owner),
        on_gpu_(on_gpu),
        header_(std::move(header)),
        name_(std::move(name)),
        scope_(std::move(scope)) {}

  [[nodiscard]] code_request request() const {
    return {header_,
            text(module_.source_, "#include <rhodes/", header_,
                 ">\nusing namespace rhodes::detail;\n", scope_),
            name_};
  }

  [[nodiscard]] void* address() const override {
    if (void* ready = address_.load()) return ready;
    const std::scoped_lock alone(guard_);
    if (!loaded_) loaded_ = obtain();
    return address_ = loaded_.get();
  }

 private:
  [[nodiscard]] std::shared_ptr<void> load(const std::string& code) const {
    if (!on_gpu_) return load_function(code);
    const std::size_t end = code.find('\n');
    return load_kernel(code.substr(end + 1), code.substr(0, end));
  }

  [[nodiscard]] std::shared_ptr<void> obtain() const {
    const code_request wanted = request();
    const int architecture = module_.architecture_;
    const std::string key =
        text(embedded_headers_digest(), "\n", on_gpu_ ? gpu_target(architecture) : cpu_target(),
             "\n", wanted.function, "\n", wanted.source);
    if (const std::optional<std::string> kept = from_cache(key)) {
      try {
        return load(*kept);
      } catch (const device_error&) {  // NOLINT(bugprone-empty-catch)
        // It may come from a machine with other libraries.
      }
    }
    const std::string code =
        on_gpu_ ? compile_for_gpu(wanted, architecture) : compile_for_cpu(wanted);
    to_cache(key, code);
    return load(code);
  }

  const jit_module& module_;
  bool on_gpu_;
  std::string header_;
  std::string name_;
  std::string scope_;
  mutable std::mutex guard_;
  mutable std::shared_ptr<void> loaded_;
  mutable std::atomic<void*> address_ = nullptr;
};

jit_module::jit_module(std::string source, int architecture)
    : source_(std::move(source)), architecture_(architecture) {}

jit_module::~jit_module() = default;

const jit_code& jit_module::find(bool on_gpu, const std::string& header, const std::string& name,
                                 const std::string& scope) {
  const std::scoped_lock alone(guard_);
  std::unique_ptr<entry>& found = entries_[{on_gpu, scope + name}];
  if (!found) found = std::make_unique<entry>(*this, on_gpu, header, name, scope);
  return *found;
}

std::vector<code_request> jit_module::requests(bool on_gpu) const {
  const std::scoped_lock alone(guard_);
  std::vector<code_request> all;
  for (const auto& [key, each] : entries_) {
    if (key.first == on_gpu) all.push_back(each->request());
  }
  return all;
}

jit_modules& jit_modules::lasting() {
  // Never destroyed, since the CUDA runtime may have shut down by then.
  static auto* const all = new jit_modules;
  return *all;
}

jit_module& jit_modules::of(const context& ctx, const std::string& source) {
  const int architecture = ctx.on_gpu() ? gpu_of(ctx).properties().architecture : 0;
  const std::scoped_lock alone(guard_);
  return modules_.try_emplace({architecture, source}, source, architecture).first->second;
}

std::vector<code_request> jit_modules::requests(bool on_gpu) const {
  const std::scoped_lock alone(guard_);
  std::vector<code_request> all;
  for (const auto& [key, code] : modules_) {
    for (code_request& each : code.requests(on_gpu)) all.push_back(std::move(each));
  }
  return all;
}

void jit_scope::declare(std::string_view aliases, std::initializer_list<std::string_view> types) {
  if (module_ == nullptr) return;
  for (const std::string_view type : types) {
    const std::size_t comma = aliases.find(',');
    declarations_.append("using ").append(aliases.substr(0, comma));
    declarations_.append(" = ").append(type).append(";\n");
    aliases.remove_prefix(std::min(aliases.size(), comma + 1));
  }
}

void jit_scope::declare(std::string_view constant, int value) {
  if (module_ != nullptr) declarations_ += text("constexpr int ", constant, " = ", value, ";\n");
}

void jit_scope::declare(std::string_view name, jit_constant value) {
  declarations_ += text("struct ", name, " { static constexpr ", value.type, " value",
                        value.initialiser, "; };\n");
}

void jit_scope::hurry() { declarations_ += hurry_mark; }

const jit_code* jit_scope::find(bool on_gpu, const char* header, const char* name) const {
  return module_ != nullptr ? &module_->find(on_gpu, header, name, declarations_) : nullptr;
}

}  // namespace rhodes::detail
