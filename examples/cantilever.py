"""A steel beam that is clamped at one end: its sag under a load at the other, and its lowest modes.

The beam is in plane stress, and is meshed with four-node rectangles.
"""

import itertools
import math

import ndfuse as nd
from ndfuse import sparse

LENGTH, HEIGHT = 2.0, 0.1  # m; the forces and masses are those of 1 m of width
YOUNG, POISSON, DENSITY = 210e9, 0.3, 7850.0
LOAD = 1e4  # N


def element(width: float, height: float) -> tuple[nd.Array, nd.Array]:
    """The stiffness and the mass of a rectangle, by Gauss's rule of 2 x 2 points."""
    hooke = nd.asarray([[1, POISSON, 0], [POISSON, 1, 0], [0, 0, (1 - POISSON) / 2]])
    hooke = hooke * YOUNG / (1 - POISSON**2)
    corner_x, corner_y = nd.asarray([-1, 1, 1, -1]), nd.asarray([-1, -1, 1, 1])
    stiffness, mass = nd.zeros((8, 8)), nd.zeros((8, 8))
    for s, t in itertools.product([-(3**-0.5), 3**-0.5], repeat=2):
        shape, strain = nd.zeros((2, 8)), nd.zeros((3, 8))
        shape[0, ::2] = shape[1, 1::2] = (1 + corner_x * s) * (1 + corner_y * t) / 4
        strain[0, ::2] = strain[2, 1::2] = corner_x * (1 + corner_y * t) / (2 * width)
        strain[1, 1::2] = strain[2, ::2] = corner_y * (1 + corner_x * s) / (2 * height)
        stiffness += strain.T @ hooke @ strain * (width * height / 4)
        mass += shape.T @ shape * (DENSITY * width * height / 4)
    return stiffness, mass


def assemble(along: int, across: int) -> tuple[nd.SparseArray, nd.SparseArray]:
    """The stiffness and mass of the clamped beam. Each node has two unknowns, x and y."""
    nodes = nd.arange((along + 1) * (across + 1)).reshape(along + 1, across + 1)
    corners = nd.stack([nodes[:-1, :-1], nodes[1:, :-1], nodes[1:, 1:], nodes[:-1, 1:]], axis=-1)
    unknowns = (2 * corners[..., None] + nd.arange(2)).reshape(-1, 8)
    rows, columns = nd.broadcast_arrays(unknowns[:, :, None], unknowns[:, None, :])
    places = sparse.TripletMap(rows.ravel(), columns.ravel())
    stiffness, mass = (
        places.assemble(nd.broadcast_to(local, rows.shape).ravel())
        for local in element(LENGTH / along, HEIGHT / across)
    )
    # A clamped unknown gets the equation u = 0, and no mass, so that it makes no mode.
    clamped = nd.arange(2 * (across + 1))
    return sparse.zero_rows_columns(stiffness, clamped), sparse.zero_rows_columns(mass, clamped, 0)


def analyse(along: int, across: int) -> tuple[float, list[float]]:
    """The sag of the tip in metres, and the four lowest frequencies in hertz."""
    stiffness, mass = assemble(along, across)
    tip = slice(1 - 2 * (across + 1), None, 2)
    forces = nd.zeros(stiffness.shape[0])
    forces[tip] = LOAD / (across + 1)
    sag = sparse.solve(stiffness, forces)[tip].mean()
    squares, _shapes = sparse.eigsh(stiffness, k=4, M=mass, sigma=0)
    return float(sag), (nd.sqrt(squares) / (2 * math.pi)).tolist()


def beam_theory() -> tuple[float, float]:
    """Euler and Bernoulli's sag and lowest frequency."""
    rigidity = YOUNG * HEIGHT**3 / 12
    frequency = 1.875104**2 * math.sqrt(rigidity / (DENSITY * HEIGHT)) / (2 * math.pi * LENGTH**2)
    return LOAD * LENGTH**3 / (3 * rigidity), frequency


if __name__ == "__main__":
    found, frequencies = analyse(400, 20)
    print(f"sag: {found * 1e3:.3f} mm (beam theory: {beam_theory()[0] * 1e3:.3f})")
    print("modes:", *(f"{x:.1f}" for x in frequencies), f"Hz (the first: {beam_theory()[1]:.1f})")
