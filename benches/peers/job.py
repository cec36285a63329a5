"""The standard job's constants, which are regretta's defaults."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

ASSETS = 100
ROUNDS = 200
EPSILON = 1e-3
EPSILON_MIN = 1e-4
EPSILON_MAX = 1e-2
GRADIENT_BOUND = 10.0
MAX_PASSES = 12
DELTA = 1e-8
BETA1 = 0.9
BETA2 = 0.999
