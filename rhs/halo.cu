#include <rhodes/rhs/halo.hpp>

namespace rhodes::detail {
namespace {

template <class T>
struct packing {
  view<const int> sites;
  const T* x;
  index_t stride;
  T* packed;

  RHODES_FN void operator()(index_t i) const {
    const index_t field = i / sites.size();
    packed[i] = x[field * stride + sites[i - field * sites.size()]];
  }
};

template <class T>
std::vector<parcel> parcels_at(T* next, const std::vector<halo_plan::border>& borders, int fields) {
  std::vector<parcel> all;
  for (int field = 0; field < fields; ++field) {
    for (const auto& [rank, count] : borders) {
      all.push_back({rank, next, count * sizeof(T)});
      next += count;
    }
  }
  return all;
}

}  // namespace

template <real T>
halo<T>::halo(const context& ctx, const halo_plan& plan, int fields)
    : context_(ctx), fields_(fields), ghosts_(plan.ghosts), sent_(ctx, plan.sent) {
  const index_t leaving = fields * sent_.size();
  const std::size_t count = leaving + fields * ghosts_ + 1;
  if (!ctx.on_gpu()) {
    parcels_.owner = std::make_unique<T[]>(count);
  } else if (ctx.ranks().placement().direct_device == gpu_of(ctx).properties().device_id) {
    // Not from the context's pool, whose memory other processes cannot map.
    parcels_.owner = gpu_of(ctx).allocate_lasting(count * sizeof(T));
  } else {
    parcels_.owner = gpu_of(ctx).allocate_pinned(count * sizeof(T));
    packed_ = {ctx, leaving};
  }
  wire_ = static_cast<T*>(parcels_.owner.get());
  parcels_.sends = parcels_at(wire_, plan.sends, fields);
  parcels_.receives = parcels_at(wire_ + leaving, plan.receives, fields);
}

template <real T>
void halo<T>::begin(const std::vector<const T*>& vectors, index_t stride) {
  T* const packed = packed_.size() > 0 ? packed_.data() : wire_;
  const index_t of_each = fields_ / std::ssize(vectors) * sent_.size();
  for (index_t k = 0; k < std::ssize(vectors); ++k)
    context_.for_each(of_each,
                      packing<T>{sent_.values(), vectors[k], stride, packed + k * of_each});
  copy_bytes(context_, packed_.data(), wire_, packed_.size() * sizeof(T));
  context_.synchronize();
  context_.ranks().messenger()->begin(parcels_);
}

template <real T>
void halo<T>::finish(T* ghosts, index_t stride) {
  context_.ranks().messenger()->finish();
  const T* arrived = wire_ + fields_ * sent_.size();
  for (int field = 0; field < fields_; ++field)
    copy_bytes(context_, arrived + field * ghosts_, ghosts + field * stride, ghosts_ * sizeof(T));
}

template class halo<float>;
template class halo<double>;

}  // namespace rhodes::detail
