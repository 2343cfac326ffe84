"""Finds a plate's diffusivity from its final temperatures, by gradients through the time steps."""

import ndfuse as nd

SIDE, STEPS, END = 65, 400, 0.02
GRID = nd.linspace(0, 1, SIDE)
START = nd.sin(nd.pi * GRID)[:, None] * nd.sin(2 * nd.pi * GRID)


@nd.checkpoint
def twenty_steps(start: nd.Array, rate: nd.Array) -> nd.Array:
    u = start.copy()
    for _ in range(20):
        inner = u[1:-1, 1:-1]
        inner += rate * (u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * inner)
    return u


def misfit(diffusivity: nd.Array, measured: nd.Array) -> nd.Array:
    u = START
    for _ in range(STEPS // 20):
        u = twenty_steps(u, diffusivity * END / STEPS * (SIDE - 1) ** 2)
    return nd.mean((u - measured) ** 2)


def main() -> None:
    # The exact solution for a diffusivity of 0.7 stands in for a measurement.
    measured = START * nd.exp(-5 * nd.pi**2 * 0.7 * END)
    slope = nd.grad(misfit)
    guess = nd.asarray(0.2)
    for _ in range(6):  # Newton's method, with the gradient of the gradient
        first, second = nd.value_and_grad(slope)(guess, measured)
        guess = guess - first / second
        print(f"diffusivity {guess:.5f}, misfit {misfit(guess, measured):.2e}")


if __name__ == "__main__":
    main()
