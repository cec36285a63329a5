"""The same learners in Numba: float32, fastmath, and the active-set prox with no sort."""

import numpy as np
from numba import njit

from job import (
    BETA1,
    BETA2,
    DELTA,
    EPSILON,
    EPSILON_MAX,
    EPSILON_MIN,
    GRADIENT_BOUND,
    MAX_PASSES,
    Floats,
)

ZERO, HALF, ONE, TWO, FOUR = (np.float32(value) for value in (0, 0.5, 1, 2, 4))
NU, D, FIRST_EPSILON = np.float32(EPSILON_MIN), np.float32(EPSILON_MAX), np.float32(EPSILON)
RATE = np.float32(np.sqrt(EPSILON_MAX / EPSILON_MIN) / GRADIENT_BOUND)

compiled = njit(fastmath=True, error_model="numpy")
inlined = njit(fastmath=True, error_model="numpy", inline="always")


@inlined
def dot(a: Floats, b: Floats) -> np.float32:
    total = ZERO
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@inlined
def prox(
    w: Floats, d: Floats, p: np.float32, s: np.float32, lam: np.float32, q: np.float32
) -> np.float32:
    """Replace w by the log-return prox on the simplex, and return x·(w⁺ − v)."""
    theta, shift, last_count, pull = lam / (ONE + p), ZERO, -ONE, ZERO
    for _ in range(MAX_PASSES):
        count = kept_d = kept_dd = clipped_w = clipped_wd = ZERO
        for i in range(w.size):
            kept = ONE if w[i] + (s + theta) * d[i] + shift >= ZERO else ZERO
            clipped = w[i] - kept * w[i]
            count += kept
            kept_d += kept * d[i]
            kept_dd += kept * d[i] * d[i]
            clipped_w += clipped
            clipped_wd += clipped * d[i]
        if count == last_count:
            break
        last_count, mean_d = count, kept_d / count
        spread, drift = kept_dd - kept_d * mean_d, clipped_w * mean_d - clipped_wd
        base = ONE + p + drift + s * spread
        theta = TWO * lam / (base + np.sqrt(base * base + FOUR * spread * lam))
        shift = clipped_w / count - (s + theta) * mean_d
        pull = theta * spread + drift - s * (q - spread)
    for i in range(w.size):
        w[i] = max(w[i] + (s + theta) * d[i] + shift, ZERO)
    return pull


@compiled
def apas(x: Floats, y: Floats, lambdas: Floats) -> Floats:
    """The rmse of APAS on one stream, for each λ."""
    rounds, assets = x.shape
    d, q = np.empty_like(x), np.empty_like(y)
    for t in range(rounds):
        mean = x[t].sum() / np.float32(assets)
        for i in range(assets):
            d[t, i] = x[t, i] - mean
        q[t] = dot(x[t], x[t])

    rmse, w = np.empty_like(lambdas), np.empty(assets, np.float32)
    for learner, lam in enumerate(lambdas):
        w[:] = 1 / assets
        epsilon, squared_error = FIRST_EPSILON, ZERO
        for t in range(rounds):
            p = dot(w, x[t])
            r = y[t] - p
            squared_error += r * r
            sign = ONE if r > ZERO else -ONE
            s = sign * max(abs(r) - epsilon, ZERO) / q[t]
            slope = sign * prox(w, d[t], p, s, lam, q[t]) / (lam * q[t])
            if abs(r) > NU:
                zeta = min(abs(r), D)
                gradient = slope if epsilon < zeta else max(slope, ZERO)
                rate = zeta * RATE / np.sqrt(np.float32(t + 1))
                epsilon = min(max(epsilon - rate * gradient, NU), D)
        rmse[learner] = np.sqrt(squared_error / rounds)
    return rmse


@compiled
def pa2(x: Floats, y: Floats, cs: Floats) -> Floats:
    """The rmse of PA-II on the free set, on one stream, for each C."""
    rounds, assets = x.shape
    q = (x * x).sum(axis=1)
    rmse, w = np.empty_like(cs), np.empty(assets, np.float32)
    for learner, c in enumerate(cs):
        w[:] = 0
        damping, squared_error = HALF / c, ZERO
        for t in range(rounds):
            r = y[t] - dot(w, x[t])
            squared_error += r * r
            if abs(r) > FIRST_EPSILON:
                s = (r - FIRST_EPSILON if r > ZERO else r + FIRST_EPSILON) / (q[t] + damping)
                for i in range(assets):
                    w[i] += s * x[t, i]
        rmse[learner] = np.sqrt(squared_error / rounds)
    return rmse


@compiled
def ogd(x: Floats, y: Floats, rates: Floats) -> Floats:
    """The rmse of gradient descent at η/√t on the free set, on one stream, for each η."""
    rounds, assets = x.shape
    factors = (2 / np.sqrt(np.arange(1, rounds + 1))).astype(np.float32)
    rmse, w = np.empty_like(rates), np.empty(assets, np.float32)
    for learner, rate in enumerate(rates):
        w[:] = 0
        squared_error = ZERO
        for t in range(rounds):
            r = y[t] - dot(w, x[t])
            squared_error += r * r
            s = rate * factors[t] * r
            for i in range(assets):
                w[i] += s * x[t, i]
        rmse[learner] = np.sqrt(squared_error / rounds)
    return rmse


@compiled
def adagrad(x: Floats, y: Floats, rates: Floats) -> Floats:
    """The rmse of AdaGrad on the free set, on one stream, for each η."""
    rounds, assets = x.shape
    rmse, delta = np.empty_like(rates), np.float32(DELTA)
    w, squares = np.empty(assets, np.float32), np.empty(assets, np.float32)
    for learner, rate in enumerate(rates):
        w[:] = squares[:] = 0
        squared_error = ZERO
        for t in range(rounds):
            r = y[t] - dot(w, x[t])
            squared_error += r * r
            for i in range(assets):
                gradient = -TWO * r * x[t, i]
                squares[i] += gradient * gradient
                w[i] -= rate * gradient / (np.sqrt(squares[i]) + delta)
        rmse[learner] = np.sqrt(squared_error / rounds)
    return rmse


@compiled
def adam(x: Floats, y: Floats, rates: Floats) -> Floats:
    """The rmse of Adam on the free set, on one stream, for each η."""
    rounds, assets = x.shape
    counts = np.arange(1, rounds + 1)
    of_means = (1 / (1 - BETA1**counts)).astype(np.float32)
    of_squares = (1 / (1 - BETA2**counts)).astype(np.float32)
    keep1, keep2, delta = np.float32(BETA1), np.float32(BETA2), np.float32(DELTA)
    take1, take2 = np.float32(1 - BETA1), np.float32(1 - BETA2)
    rmse, w = np.empty_like(rates), np.empty(assets, np.float32)
    m, v = np.empty(assets, np.float32), np.empty(assets, np.float32)
    for learner, rate in enumerate(rates):
        w[:] = m[:] = v[:] = 0
        squared_error = ZERO
        for t in range(rounds):
            r = y[t] - dot(w, x[t])
            squared_error += r * r
            step, correction = rate * of_means[t], of_squares[t]
            for i in range(assets):
                gradient = -TWO * r * x[t, i]
                m[i] = keep1 * m[i] + take1 * gradient
                v[i] = keep2 * v[i] + take2 * gradient * gradient
                w[i] -= step * m[i] / (np.sqrt(v[i] * correction) + delta)
        rmse[learner] = np.sqrt(squared_error / rounds)
    return rmse
