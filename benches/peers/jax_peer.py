"""The same learners in JAX: jit, vmap and scan, and the active-set prox with no sort."""

import jax
import jax.numpy as jnp
from jax import Array

from job import BETA1, BETA2, DELTA, EPSILON, EPSILON_MAX, EPSILON_MIN, GRADIENT_BOUND, MAX_PASSES

RATE = (EPSILON_MAX / EPSILON_MIN) ** 0.5 / GRADIENT_BOUND

# A GPU would otherwise round the operands of a product to 10 bits.
jax.config.update("jax_default_matmul_precision", "highest")

# Passes so far, the last two counts of kept coordinates, θ, the shift, and x·(w⁺ − v).
Search = tuple[Array, Array, Array, Array, Array, Array]


def prox(w: Array, d: Array, p: Array, s: Array, lam: Array, q: Array) -> tuple[Array, Array]:
    """The log-return prox on the simplex, and x·(w⁺ − v)."""

    def refine(search: Search) -> Search:
        passes, _, last_count, theta, shift, _ = search
        kept = (w + (s + theta) * d + shift >= 0).astype(w.dtype)
        count, kept_d, kept_dd = kept @ jnp.stack([jnp.ones_like(d), d, d * d], axis=1)
        clipped_w, clipped_wd = (w - kept * w) @ jnp.stack([jnp.ones_like(d), d], axis=1)
        mean_d = kept_d / count
        spread, drift = kept_dd - kept_d * mean_d, clipped_w * mean_d - clipped_wd
        base = 1 + p + drift + s * spread
        theta = 2 * lam / (base + jnp.sqrt(base * base + 4 * spread * lam))
        shift = clipped_w / count - (s + theta) * mean_d
        pull = theta * spread + drift - s * (q - spread)
        return passes + 1, last_count, count, theta, shift, pull

    def is_open(search: Search) -> Array:
        passes, last_count, count, *_ = search
        return (passes < MAX_PASSES) & (count != last_count)

    zero = jnp.zeros_like(p)
    start = (zero, zero - 1, zero, lam / (1 + p), zero, zero)
    *_, theta, shift, pull = jax.lax.while_loop(is_open, refine, start)
    return jnp.maximum(w + (s + theta) * d + shift, 0), pull


def one_apas(x: Array, y: Array, lam: Array) -> Array:
    State = tuple[Array, Array, Array]

    def play(state: State, row: tuple[Array, Array, Array]) -> tuple[State, None]:
        (w, epsilon, squared_error), (x, y, t) = state, row
        p, q = w @ x, x @ x
        r = y - p
        s = jnp.sign(r) * jnp.maximum(jnp.abs(r) - epsilon, 0) / q
        w, pull = prox(w, x - x.mean(), p, s, lam, q)
        slope = jnp.sign(r) * pull / (lam * q)
        zeta = jnp.clip(jnp.abs(r), EPSILON_MIN, EPSILON_MAX)
        gradient = jnp.where(epsilon < zeta, slope, jnp.maximum(slope, 0))
        moved = jnp.clip(epsilon - zeta * RATE / jnp.sqrt(t) * gradient, EPSILON_MIN, EPSILON_MAX)
        return (w, jnp.where(jnp.abs(r) > EPSILON_MIN, moved, epsilon), squared_error + r * r), None

    rounds, assets = x.shape
    start = (jnp.full(assets, 1 / assets), jnp.float32(EPSILON), jnp.float32(0))
    (*_, squared_error), _ = jax.lax.scan(play, start, (x, y, jnp.arange(1.0, rounds + 1)))
    return jnp.sqrt(squared_error / rounds)


def one_pa2(x: Array, y: Array, c: Array) -> Array:
    State = tuple[Array, Array]

    def play(state: State, row: tuple[Array, Array]) -> tuple[State, None]:
        (w, squared_error), (x, y) = state, row
        r = y - w @ x
        s = jnp.sign(r) * jnp.maximum(jnp.abs(r) - EPSILON, 0) / (x @ x + 0.5 / c)
        return (w + s * x, squared_error + r * r), None

    (_, squared_error), _ = jax.lax.scan(play, (jnp.zeros(x.shape[1]), jnp.float32(0)), (x, y))
    return jnp.sqrt(squared_error / len(y))


def one_ogd(x: Array, y: Array, rate: Array) -> Array:
    State = tuple[Array, Array]

    def play(state: State, row: tuple[Array, Array, Array]) -> tuple[State, None]:
        (w, squared_error), (x, y, factor) = state, row
        r = y - w @ x
        return (w + 2 * rate * factor * r * x, squared_error + r * r), None

    start, factors = (jnp.zeros(x.shape[1]), jnp.float32(0)), jnp.arange(1.0, len(y) + 1) ** -0.5
    (_, squared_error), _ = jax.lax.scan(play, start, (x, y, factors))
    return jnp.sqrt(squared_error / len(y))


def one_adagrad(x: Array, y: Array, rate: Array) -> Array:
    State = tuple[Array, Array, Array]

    def play(state: State, row: tuple[Array, Array]) -> tuple[State, None]:
        (w, squares, squared_error), (x, y) = state, row
        r = y - w @ x
        gradient = -2 * r * x
        squares += gradient * gradient
        w -= rate * gradient / (jnp.sqrt(squares) + DELTA)
        return (w, squares, squared_error + r * r), None

    zeros = jnp.zeros(x.shape[1])
    (*_, squared_error), _ = jax.lax.scan(play, (zeros, zeros, jnp.float32(0)), (x, y))
    return jnp.sqrt(squared_error / len(y))


def one_adam(x: Array, y: Array, rate: Array) -> Array:
    State = tuple[Array, Array, Array, Array]

    def play(state: State, row: tuple[Array, Array, Array, Array]) -> tuple[State, None]:
        (w, m, v, squared_error), (x, y, of_mean, of_square) = state, row
        r = y - w @ x
        gradient = -2 * r * x
        m = BETA1 * m + (1 - BETA1) * gradient
        v = BETA2 * v + (1 - BETA2) * gradient * gradient
        w -= rate * of_mean * m / (jnp.sqrt(v * of_square) + DELTA)
        return (w, m, v, squared_error + r * r), None

    zeros, counts = jnp.zeros(x.shape[1]), range(1, len(y) + 1)
    of_means, of_squares = (jnp.array([1 / (1 - it**t) for t in counts]) for it in (BETA1, BETA2))
    start = (zeros, zeros, zeros, jnp.float32(0))
    (*_, squared_error), _ = jax.lax.scan(play, start, (x, y, of_means, of_squares))
    return jnp.sqrt(squared_error / len(y))


# The rmse on one stream, for each λ, C or rate.
apas, pa2, ogd, adagrad, adam = (
    jax.jit(jax.vmap(one, in_axes=(None, None, 0)))
    for one in (one_apas, one_pa2, one_ogd, one_adagrad, one_adam)
)
