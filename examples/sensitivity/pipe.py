"""The heat lost by a metre of insulated pipe in a cross wind."""

import argparse
import math

PIPE_RADIUS = 0.05  # m
AIR = 10.0  # °C
ZERO_CELSIUS = 273.15
STEFAN_BOLTZMANN = 5.670374e-8


def conducted(case, surface):
    """Watts a metre through the insulation."""
    thickening = math.log(1 + case.thickness / PIPE_RADIUS)
    return 2 * math.pi * case.conductivity * (case.fluid - surface) / thickening


def shed(case, surface):
    """Watts a metre from the surface, to the wind and as radiation."""
    diameter = 2 * (PIPE_RADIUS + case.thickness)
    convection = 4 * case.wind**0.6 / diameter**0.4 * (surface - AIR)
    fourth_powers = (surface + ZERO_CELSIUS) ** 4 - (AIR + ZERO_CELSIUS) ** 4
    return math.pi * diameter * (convection + case.emissivity * STEFAN_BOLTZMANN * fourth_powers)


def surface_temperature(case):
    """Bisect for the temperature at which the surface sheds all that reaches it."""
    low, high = AIR, case.fluid
    while high - low > 1e-9:
        middle = (low + high) / 2
        if conducted(case, middle) > shed(case, middle):
            low = middle
        else:
            high = middle
    return low


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("conductivity", "emissivity", "thickness", "wind", "fluid"):
        parser.add_argument(f"--{name}", type=float, required=True)
    given = parser.parse_args()
    temperature = surface_temperature(given)
    print(f"surface: {temperature:.3f} C")
    print(f"heat loss: {conducted(given, temperature):.4f} W/m")
