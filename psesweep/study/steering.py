"""One review of a sweep: estimate, plan and decide where each waiting job may run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from psesweep import planning
from psesweep.control.forecast import forecast
from psesweep.control.ledger import Ledger
from psesweep.control.outlook import Outlook
from psesweep.control.pacing import Pacing
from psesweep.control.placement import allowed_pools, ranks, top_rank
from psesweep.control.progress import remaining
from psesweep.control.rescue import Restart, Stragglers, beaten, may_restart, racing
from psesweep.control.shares import Shares
from psesweep.control.spending import Purse
from psesweep.estimation.estimator import Estimator
from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.directions import Directions, Rescue
from psesweep.model.estimates import Forecast, History, Runtimes, Trail
from psesweep.model.jobs import Jobs
from psesweep.model.planning import Plan, Problem
from psesweep.model.sweep import Policy, Pool

_LIVE_ITERATIONS = 2


@dataclass(frozen=True, eq=False)
class Survey:
    """The waiting jobs as a problem to plan. The arrays follow `rows`, which are shuffled."""

    rows: Ints
    permitted: Bools
    runtimes: Runtimes
    slot_sigma: Floats
    outlook: Outlook
    problem: Problem


class Steering:
    def __init__(
        self,
        jobs: Jobs,
        pools: Sequence[Pool],
        policy: Policy,
        *,
        history: History | None = None,
        trails: Sequence[Trail] = (),
        input_bytes: Floats | None = None,
        began: float = 0.0,
        seed: int = 0,
    ) -> None:
        self.estimator = Estimator(jobs, pools, history, trails, input_bytes)
        self.pacing = Pacing()
        self.trails = trails
        """As of the latest review, for the store."""
        self.speeds: Mapping[str, float] = {}
        """Learned, relative to the slowest pool."""
        self.work_done: float | None = None
        """The finished share of the predicted work."""
        self._jobs, self._pools, self._policy = jobs, pools, policy
        self._began, self._seed = began, seed
        self._names = [pool.name for pool in pools]
        self._shares = Shares(jobs, self._names)
        self._level = np.unique(jobs.priority, return_inverse=True)[1]
        self._shuffle = np.random.default_rng(seed).permutation(len(jobs))
        self._ended_seen = 0
        self._predicted = np.full((len(jobs), len(pools)), np.nan, dtype=np.float32)
        self._short_of_cores = False

    def due(self, ledger: Ledger, now: float, urgent: bool) -> bool:
        """`urgent` means that some job cannot be submitted until there has been a review."""
        shares = self._shares
        self._short_of_cores |= shares.observe(ledger, now)
        idle = bool((shares.busy < shares.usable).any())
        return self.pacing.due(now, len(ledger.ended), urgent or self._short_of_cores, idle)

    def learn(self, ledger: Ledger, now: float) -> None:
        """Bring the estimates, trails and speeds up to date."""
        ended = filter(ledger.counts_now, ledger.ended[self._ended_seen :])
        self.estimator.update(ended, list(filter(ledger.counts_now, ledger.live.values())), now)
        self._ended_seen = len(ledger.ended)
        self.trails = self.estimator.trails.listed()
        self.speeds = self.estimator.speeds()

    def survey(
        self, ledger: Ledger, waiting: Ints, permitted: Bools, slots: Mapping[str, int], now: float
    ) -> Survey:
        self.learn(ledger, now)
        self._shares.relist(slots)
        estimator, order = self.estimator, np.argsort(self._shuffle[waiting])
        rows, setbacks = waiting[order], estimator.setbacks
        outlook = Outlook(
            self._jobs, self._pools, self._shares, estimator.running, setbacks.availability
        )
        permitted = outlook.available(rows, permitted[order])
        runtimes = estimator.model.predict(rows)
        on_slot = setbacks.slot_time(rows, runtimes)
        goals = outlook.goals_left(self._policy.goals, now - self._began, estimator.core_seconds())
        if not estimator.model.known:
            # Any price may break a budget while the runtimes are unknown.
            goals = replace(goals, deadline=None, budget=None if goals.budget is None else 0.0)
        problem = outlook.problem(
            rows, on_slot.seconds, permitted, estimator.pheromone(rows), goals
        )
        return Survey(rows, permitted, runtimes, on_slot.sigma, outlook, problem)

    def review(
        self, ledger: Ledger, waiting: Ints, permitted: Bools, slots: Mapping[str, int], now: float
    ) -> Directions:
        survey = self.survey(ledger, waiting, permitted, slots, now)
        planner = self._policy.planner.text
        plan = planning.plan(survey.problem, planner, iterations=_LIVE_ITERATIONS, seed=self._seed)
        restarts = self._restarts(ledger, survey, plan)
        directions = self._direct(ledger, survey, plan, restarts)
        self._take_stock(survey, plan)
        span = directions.forecast.seconds if directions.forecast else None
        self.pacing.reviewed(now, len(waiting), len(ledger.ended), span)
        self._short_of_cores = False
        return directions

    def predict(self, row: int, pool: str) -> float | None:
        """Expected seconds as of the latest review; None while nothing is known."""
        seconds = self._predicted[row, self._names.index(pool)] if pool in self._names else np.nan
        return None if np.isnan(seconds) else float(seconds)

    def forecast(
        self, survey: Survey, plan: Plan, restarts: Sequence[Restart] = ()
    ) -> Forecast | None:
        if not self.estimator.model.known:
            return None
        sigma = survey.slot_sigma[np.arange(len(plan.pool)), plan.pool]
        return forecast(plan, sigma, survey.runtimes.noise, survey.outlook.running, restarts)

    def _direct(
        self, ledger: Ledger, survey: Survey, plan: Plan, restarts: Sequence[Restart]
    ) -> Directions:
        rows, known = survey.rows, self.estimator.model.known
        fallback = survey.permitted
        allowed = fallback
        if known:
            etc = self.estimator.setbacks.slot_time(rows, survey.runtimes).seconds
            problem = replace(survey.problem, etc=etc)
            allowed = allowed_pools(problem, plan, survey.slot_sigma, self._shares.neglected)
            allowed |= ~survey.outlook.serving(rows, survey.permitted).any(axis=1, keepdims=True)
            allowed &= fallback
        length = np.exp(np.log(survey.runtimes.seconds).mean(axis=1))
        rank = ranks(self._level[rows], length)
        moved = [self._jobs.row_of.get(a.key.job, -1) for a in ledger.live.values() if a.rescue]
        rank = np.where(np.isin(rows, moved), top_rank(self._level[rows]), rank)
        seconds = survey.runtimes.seconds[np.arange(len(rows)), plan.pool]
        order = np.lexsort((plan.start, -self._level[rows]))
        return Directions(
            rows=rows[order],
            pool=plan.pool[order],
            allowed=allowed[order],
            fallback=fallback[order],
            rank=rank[order],
            seconds=seconds[order] if known else np.full(len(rows), np.nan),
            rescues=tuple(map(self._rescue, restarts)),
            beaten=tuple(beaten(self.estimator.running)),
            forecast=self.forecast(survey, plan, restarts),
        )

    def _restarts(self, ledger: Ledger, survey: Survey, plan: Plan) -> list[Restart]:
        running, outlook = self.estimator.running, survey.outlook
        if self._policy.stragglers == "wait" or not self.estimator.timed:
            return []
        permitted = np.ones(running.afresh.seconds.shape, dtype=bool)
        open_to = outlook.serving(running.row, outlook.available(running.row, permitted))
        first_in_line = self._level[running.row] >= self._level[survey.rows].max(initial=0)
        duplicate = self._policy.stragglers == "duplicate"
        once = [may_restart(ledger, attempt, duplicate) for attempt in running.attempts]
        open_to &= (first_in_line & np.array(once, dtype=bool))[:, None]
        stragglers = Stragglers(
            running,
            self._jobs.cpus[running.row],
            open_to,
            racing=np.array([racing(ledger, a) for a in running.attempts], dtype=bool),
            duplicate=duplicate,
            purse=Purse(self._pools, survey.problem.goals, np.inf),
        )
        return stragglers.choose(survey.problem.slot_ready, plan.makespan, self._shares.latency)

    def _rescue(self, restart: Restart) -> Rescue:
        running = self.estimator.running
        return Rescue(
            straggler=running.attempts[restart.index].key,
            pools=tuple(self._names[pool] for pool in np.flatnonzero(restart.pools)),
            rank=int(top_rank(self._level[running.row])[restart.index]),
        )

    def _take_stock(self, survey: Survey, plan: Plan) -> None:
        if not self.estimator.model.known:
            return
        running = self.estimator.running
        self._predicted[survey.rows] = survey.runtimes.seconds
        left = np.bincount(
            np.r_[plan.pool, running.pool],
            np.r_[plan.end - plan.start, remaining(running)]
            * self._jobs.cpus[np.r_[survey.rows, running.row]],
            len(self._pools),
        )
        self.work_done = self.estimator.share_done(left)
