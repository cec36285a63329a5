"""PA-II in scikit-learn, and a market drawn by NumPy for each learner."""

import numpy as np
from sklearn.linear_model import SGDRegressor

import numba_peer
from job import ASSETS, EPSILON, ROUNDS, Floats


def scikit_pa2(x: Floats, y: Floats, cs: Floats) -> Floats:
    """The rmse for each C. `fit` hides the predictions, so this goes a round at a time."""
    rmse = np.empty_like(cs)
    for learner, c in enumerate(cs):
        model = SGDRegressor(
            loss="epsilon_insensitive",
            epsilon=EPSILON,
            learning_rate="pa2",
            eta0=float(c),
            penalty=None,
            fit_intercept=False,
        )
        residuals = y.copy()
        for t in range(1, len(y)):
            residuals[t] -= model.partial_fit(x[t - 1 : t], y[t - 1 : t]).coef_ @ x[t]
        rmse[learner] = np.sqrt(np.mean(residuals**2))
    return rmse


def numpy_and_numba(lam: float, seeds: int) -> Floats:
    """The rmse of APAS on each of many streams of a market like regretta's."""
    rng = np.random.Generator(np.random.SFC64(0))
    mean = rng.normal(6e-4, 5e-4, ASSETS).astype(np.float32)
    volatility = (0.012 * rng.lognormal(0, 0.33, ASSETS)).astype(np.float32)
    index_weights = rng.dirichlet(np.ones(ASSETS)).astype(np.float32)
    sectors = 0.008 * (np.arange(ASSETS) % 10 == np.arange(10)[:, None])
    loadings = np.vstack([rng.normal(0.013, 0.005, ASSETS), sectors]).astype(np.float32)

    rmse, lambdas = np.empty(seeds, np.float32), np.array([lam], np.float32)
    x = np.empty((ROUNDS, ASSETS), np.float32)
    for seed in range(seeds):
        common = rng.standard_normal((ROUNDS, 12), np.float32)
        rng.standard_normal(dtype=np.float32, out=x)
        x *= volatility
        x += common[:, :11] @ loadings + mean
        y = x @ index_weights + 1e-3 * common[:, 11]
        rmse[seed] = numba_peer.apas(x, y, lambdas)[0]
    return rmse
