"""A tuned mass damper of 5% of an undamped structure's mass."""

MASS_RATIO = 0.05


def peak(tuning, damping):
    """The structure's largest response to a harmonic force, over its static deflection."""

    def response(frequency):
        spring = tuning**2 + 2j * damping * tuning * frequency
        damper = spring - frequency**2
        return abs(damper / ((1 - frequency**2) * damper - MASS_RATIO * frequency**2 * spring))

    return max(response(0.5 + step / 2000) for step in range(2000))
