# The Gaussian log-densities of a column-major n × n × m array, and a model as text.
#   julia examples/from_julia.jl build/lib/librhodes_c.so
using LinearAlgebra

const rhodes = abspath(ARGS[1])
const CPU, DOUBLE, COLUMN_MAJOR = 1, 8, 1

check(status) = status == 0 || error(unsafe_string(@ccall rhodes.rhodes_message()::Cstring))

function log_density(context, K::Array{Float64,3}, y::Matrix{Float64})
    n, m = size(y)
    size(K) == (n, n, m) || throw(DimensionMismatch("K must be n × n × m"))
    out = Vector{Float64}(undef, m)
    check(@ccall rhodes.rhodes_log_density(
        context::Ptr{Cvoid}, DOUBLE::Cint, COLUMN_MAJOR::Cint, m::Int64, n::Int64,
        K::Ptr{Float64}, y::Ptr{Float64}, C_NULL::Ptr{Cvoid}, out::Ptr{Float64},
        C_NULL::Ptr{Cint})::Cint)
    return out
end

function solve(context, text, x0, span, options...)
    model = Ref{Ptr{Cvoid}}()
    check(@ccall rhodes.rhodes_model_create(
        context::Ptr{Cvoid}, DOUBLE::Cint, text::Cstring, C_NULL::Ptr{Cvoid},
        model::Ref{Ptr{Cvoid}})::Cint)
    try
        x = Vector{Float64}(x0)
        length(x) == @ccall(rhodes.rhodes_model_size(model[]::Ptr{Cvoid})::Int64) ||
            throw(DimensionMismatch("x0 is not a state of this model"))
        # Julia ends an array of strings with NULL.
        check(@ccall rhodes.rhodes_solve(
            model[]::Ptr{Cvoid}, x::Ptr{Float64}, span[1]::Float64, span[2]::Float64,
            String[options...]::Ptr{Cstring}, 0::Int64, C_NULL::Ptr{Cvoid}, C_NULL::Ptr{Cvoid},
            C_NULL::Ptr{Cvoid})::Cint)
        return x
    finally
        @ccall rhodes.rhodes_model_destroy(model[]::Ptr{Cvoid})::Cvoid
    end
end

context = Ref{Ptr{Cvoid}}()
check(@ccall rhodes.rhodes_context_create(CPU::Cint, context::Ref{Ptr{Cvoid}})::Cint)

n, m = 20, 100
# Only the lower triangle is read.
K = [i >= j ? exp(-(i - j)^2 / k) + 0.1 * (i == j) : 0.0 for i in 1:n, j in 1:n, k in 1:m]
y = [sin(i * k) for i in 1:n, k in 1:m]
found = log_density(context[], K, y)
expected = map(1:m) do k
    C = cholesky(Symmetric(K[:, :, k], :L))
    -(dot(y[:, k], C \ y[:, k]) + logdet(C) + n * log(2π)) / 2
end
println("largest difference from LinearAlgebra: ", maximum(abs, found - expected))
@assert found ≈ expected

x = solve(context[], "[equations]\nθ = 'ω'\nω = '-θ'", [1, 0], (0, π), "rtol=1e-10")
println("after half a swing: ", x)
@assert isapprox(x, [-1, 0], atol=1e-7)

@ccall rhodes.rhodes_context_destroy(context[]::Ptr{Cvoid})::Cvoid
