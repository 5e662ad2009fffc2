#include <rhodes/core/device/backend.hpp>
#include <rhodes/core/device/machine.hpp>
#include <rhodes/core/device/vectorise.hpp>
#include <rhodes/core/errors.hpp>

#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

namespace rhodes::detail {
namespace {

class cpu_backend final : public backend {
 public:
  explicit cpu_backend(int threads) : threads_(threads) {}

  [[nodiscard]] std::string describe() const override {
    constexpr const char* names[] = {"", ", AVX2", ", AVX-512"};
    return text("CPU (", threads_, threads_ == 1 ? " thread" : " threads",
                names[static_cast<int>(widest_vectors())], ")");
  }

  void* allocate(std::size_t bytes) override {
    // Linux would promise more than it has, and kill the process when the pages are touched.
    if (bytes > total_memory()) return nullptr;
    constexpr std::size_t cache_line = 64;
    constexpr std::size_t huge_page = std::size_t{2} << 20;
    const bool large = bytes >= 2 * huge_page;
    void* memory = nullptr;
    if (posix_memalign(&memory, large ? huge_page : cache_line, bytes) != 0) return nullptr;
    // A random gather over small pages misses the TLB on nearly every read.
    if (large) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
  }

  void deallocate(void* memory) noexcept override { std::free(memory); }

  [[nodiscard]] std::size_t total_memory() const override { return host_memory(); }

  void copy(const void* from, void* to, std::size_t bytes) override {
    std::memmove(to, from, bytes);
  }

  void clear(void* memory, std::size_t bytes) override { std::memset(memory, 0, bytes); }

  void synchronize() override {}

  [[nodiscard]] bool reaches(const void* memory, memory_space space) const override {
    if (space != memory_space::unknown) return space == memory_space::host;
    // The system reads a byte for us, and reports a GPU's memory where we would fault.
    char byte = 0;
    const iovec to{&byte, 1};
    const iovec from{const_cast<void*>(memory), 1};
    return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT;
  }

 private:
  int threads_;
};

}  // namespace

double host_room() { return static_cast<double>(host_memory()) / 2; }

std::unique_ptr<backend> open_cpu(int threads) { return std::make_unique<cpu_backend>(threads); }

vector_width widest_vectors() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl")) {
    return vector_width::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return vector_width::avx2;
#endif
  return vector_width::baseline;
}

}  // namespace rhodes::detail
