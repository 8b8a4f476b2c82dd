"""The constants of the search, of adaptive replicates and of sensitivity."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AnalysisTuning:
    """The benchmarks measure the defaults. Each model's outputs have a variance of 1."""

    # Search: features
    most_levels: int = 32
    """A number with up to this many values is also a category, as when only powers of 2 do well."""
    most_indicators: int = 48
    """A category with more values gets random codes of this length, not an indicator for each."""
    cosines: int = 6
    """Terms of each number's main effect."""

    # Search: the priors' medians. A weight is 1 / length scale², times the number of parameters.
    number_weight: float = 6.0
    category_weight: float = 1.5
    level_weight: float = 0.2
    """Of a number as a category."""
    main_effect_variance: float = 0.3
    noise_variance: float = 0.01
    weight_sigma: float = 1.5
    variance_sigma: float = 1.0
    noise_sigma: float = 2.5
    """The priors' standard deviations, of the natural logarithm."""
    least_noise: float = 1e-6

    # Search: fitting
    least_results: int = 5
    least_spread_out: int = 10
    """Points are spread out, with no model, until there are this many results and points."""
    spread_candidates: int = 8
    """Of this many random points, the one farthest from all others is taken."""
    refit_growth: float = 1.2
    """The kernel is fitted again when the results have grown by this factor."""
    fit_iterations: int = 25
    most_fitted: int = 250
    most_modelled: int = 600
    """Results to fit the kernel to, and to predict from: half the best, half from the rest."""
    most_pending: int = 400
    """Pending and failed points for which the model allows."""
    warp_quantile: float = 0.5
    """The objective's scale is about linear from the best to this quantile, and then logarithmic."""

    # Search: maximising the expected improvement
    random_candidates: int = 300
    neighbours: int = 300
    """Candidates in each round."""
    rounds: int = 3
    parents: int = 6
    """The best candidates of a round, whose neighbours make the next."""
    least_step: float = 0.003
    largest_step: float = 0.5
    """Bounds on a step's standard deviation, as a share of an axis that is not listed."""
    success_power: float = 3.0
    """The expected improvement is multiplied by the chance of success to this power."""

    # Adaptive replicates
    spread_confidence: float = 0.9
    """The stopping rule takes the standard deviation at its upper bound of this confidence."""
    most_growth: float = 2.0
    """The factor by which one round may raise a point's replicates."""
    least_growth: float = 1.1


DEFAULT_TUNING = AnalysisTuning()
