"""One review's picture of a sweep, and the directions that follow from a plan for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress

import numpy as np

from psesweep.control.state.ledger import Ledger
from psesweep.control.steering.budget import Budget, prices
from psesweep.control.steering.forecast import Pace, forecast
from psesweep.control.steering.placement import allowed_pools, ranks, sooner_on_idle, top_rank
from psesweep.control.steering.pool_state import PoolState
from psesweep.control.steering.stragglers import Restart, Stragglers, beaten, racing
from psesweep.model.arrays import Bools, Floats, Ints
from psesweep.model.directions import Directions, Rescue
from psesweep.model.estimates import Runtimes
from psesweep.model.planning import Plan, Problem
from psesweep.model.stages import longest_tails
from psesweep.planning.precedence import with_precedence


@dataclass(frozen=True, eq=False)
class Review:
    """The arrays follow `rows`: the waiting jobs, shuffled so that ties fall at random."""

    pools: PoolState
    rows: Ints
    eligible: Bools
    seconds: Floats
    """(rows, pools) the command's own time."""
    on_slot: Runtimes
    known: bool
    """Otherwise the times are merely in proportion to each other."""
    problem: Problem
    """It leaves out that some jobs wait for others."""

    @cached_property
    def tail(self) -> Floats:
        """(jobs,) over all rows: the seconds of the critical path that follows each."""
        jobs, seconds = self.pools.jobs, np.zeros(len(self.pools.jobs))
        if jobs.links:
            seconds[self.rows] = self.problem.etc.min(axis=1)
        return longest_tails(jobs.links, seconds)

    def in_stage_order(self, plan: Plan, within_goals: Bools) -> Plan:
        """The plan, timed again so that no job starts before its sources have ended."""
        links, running = self.pools.jobs.links, self.pools.running
        if not links or not len(self.rows):
            return plan
        open_to = within_goals | (np.arange(within_goals.shape[1]) == plan.pool[:, None])
        problem = replace(self.problem, etc=np.where(open_to, self.problem.etc, np.inf))
        ends = dict(zip(running.row.tolist(), self.pools.left.tolist(), strict=True))
        timed = with_precedence(problem, self.rows, self._length(), links, ends)
        path = (self.problem.etc.min(axis=1) + self.tail[self.rows]).max()
        return replace(timed, lower_bound=max(plan.lower_bound, float(path)))

    def with_mean_times(self) -> "Review":
        """A lognormal's mean exceeds its median most where the model is in doubt."""
        sigma = np.minimum(self.on_slot.sigma, self.pools.sweep.tuning.review.widest_mean_sigma)
        etc = self.problem.etc * np.exp(sigma**2 / 2)
        return replace(self, problem=replace(self.problem, etc=etc))

    def on_all_eligible(self) -> Problem:
        """The problem if every eligible pool gave cores, as one that gives none yet may."""
        widest = self.pools.jobs.cpus[self.rows].max(initial=1)
        ready = [np.r_[r, np.zeros(max(widest - len(r), 0))] for r in self.problem.slot_ready]
        unserved = self.eligible & np.isinf(self.problem.etc)
        etc = np.where(unserved, self.on_slot.seconds, self.problem.etc)
        return replace(self.problem, etc=etc, slot_ready=tuple(ready))

    def core_seconds_left(self, plan: Plan) -> Floats:
        """(pools,) of the planned and the running jobs."""
        running, cpus = self.pools.running, self.pools.jobs.cpus
        work = np.r_[(plan.end - plan.start) * cpus[self.rows], self.pools.left * cpus[running.row]]
        left = np.bincount(np.r_[plan.pool, running.pool], work, len(self.pools.usable))
        return left.astype(float)

    def restarts(self, plan: Plan, ledger: Ledger, eligible: Bools) -> list[Restart]:
        """`eligible` is (running attempts, pools)."""
        pools, running, jobs = self.pools, self.pools.running, self.pools.jobs
        sweep, duplicate = pools.sweep, pools.sweep.policy.stragglers == "duplicate"
        open_to = pools.available(running.row, eligible) & ~pools.catch_all
        column = {pool.name: index for index, pool in enumerate(sweep.pools)}
        held = [column.get(pools.in_hand.get(a.key.job, ""), -1) for a in running.attempts]
        # A waiting job of higher priority would take the slot that a rescue counts on.
        next_up = jobs.priority[running.row] >= jobs.priority[self.rows].max(initial=-np.inf)
        # A job moves only once, so a wrong estimate cannot chase it from pool to pool.
        most = sweep.tuning.stragglers.most_duplicates if duplicate else 1
        movable = [
            not a.bundled and sum(earlier.rescue for earlier in ledger.current(a.key.job)) < most
            for a in running.attempts
        ]
        work = (plan.end - plan.start) * jobs.cpus[self.rows]
        cost = float(work @ prices(sweep.pools)[plan.pool])
        stragglers = Stragglers(
            running,
            jobs.cpus[running.row],
            open_to & (next_up & np.array(movable, bool))[:, None],
            racing=np.array([racing(ledger, attempt) for attempt in running.attempts], bool),
            held=np.array(held, dtype=np.int64),
            contested=pools.shares.listed - pools.usable,
            duplicate=duplicate,
            budget=Budget(sweep.pools, self.problem.goals, cost),
            latency=pools.shares.latency,
            tuning=sweep.tuning,
            tail=self.tail[running.row],
        )
        return stragglers.choose(pools.slot_ready(pools.usable), plan.makespan)

    def directions(
        self, plan: Plan, within_goals: Bools, restarts: Sequence[Restart], pace: Pace
    ) -> Directions:
        """`within_goals` is (rows, pools): eligible, and not too costly for the sweep's goals."""
        rows, pools, tuning = self.rows, self.pools, self.pools.sweep.tuning
        order = np.lexsort((plan.start, -pools.level[rows]))
        seconds, running = self.seconds[np.arange(len(rows)), plan.pool], pools.running
        assured = [restart for restart in restarts if restart.assured]
        end = forecast(plan, self.on_slot, running, assured, pace, tuning) if self.known else None
        return Directions(
            rows=rows[order],
            pool=plan.pool[order],
            allowed=(pools.keeping_moves(rows, within_goals) & self._harmless(plan))[order],
            fallback=within_goals[order],
            rank=self._ranks()[order],
            seconds=seconds[order] if self.known else np.full(len(rows), np.nan),
            start=plan.start[order].tolist() if self.known else (),
            rescues=tuple(map(self._rescue, restarts)),
            beaten=tuple(beaten(running, tuning)),
            forecast=end,
        )

    def _harmless(self, plan: Plan) -> Bools:
        """A job that no pool serves takes whichever comes first. Unlisted machines stay open."""
        if not self.known:
            return self.eligible
        pools, problem = self.pools, replace(self.problem, etc=self.on_slot.seconds)
        unserved = ~pools.serving(self.rows, self.eligible).any(axis=1, keepdims=True)
        tuning = pools.sweep.tuning.placement
        sigma, neglected, tail = self.on_slot.sigma, pools.shares.neglected, self.tail[self.rows]
        allowed = allowed_pools(problem, plan, sigma, neglected, tuning, tail)
        allowed |= sooner_on_idle(self.problem, plan, pools.jobs.cpus[self.rows])
        return np.asarray(allowed | unserved | pools.catch_all)

    def _length(self) -> Floats:
        """(rows,) the upward rank. A job in doubt goes early, while it has time to prove long."""
        length = np.exp((np.log(self.seconds) + self.on_slot.sigma).mean(axis=1))
        seconds = np.zeros(len(self.pools.jobs))
        seconds[self.rows] = length
        return np.asarray(length + longest_tails(self.pools.jobs.links, seconds)[self.rows])

    def _ranks(self) -> Ints:
        level, row_of = self.pools.level[self.rows], self.pools.jobs.row_of
        moved = [row_of.get(a.key.job, -1) for a in self.pools.moved]
        by_length = ranks(level, self._length(), self.pools.sweep.tuning.placement)
        return np.where(np.isin(self.rows, moved), top_rank(level), by_length)

    def _rescue(self, restart: Restart) -> Rescue:
        pools, running = self.pools, self.pools.running
        return Rescue(
            straggler=running.attempts[restart.index].key,
            pools=tuple(pool.name for pool in compress(pools.sweep.pools, restart.pools)),
            rank=int(top_rank(pools.level[running.row])[restart.index]),
        )
