"""A study's search, as commands that follow no sweep see it."""

from collections.abc import Iterable

from psesweep.control.growth.points import Points, PointState
from psesweep.control.state.ledger import Ledger
from psesweep.model.growth import AddedJob
from psesweep.model.search_space import Point
from psesweep.workspace.workspace import Workspace


def read_points(workspace: Workspace, ledger: Ledger) -> Points:
    """With every result so far."""
    points = Points(workspace.definition.growth, workspace.definition.point_names)
    read_into(points, workspace, ledger, workspace.jobs.ids)
    return points


def read_into(points: Points, workspace: Workspace, ledger: Ledger, jobs: Iterable[str]) -> None:
    main = workspace.of_stage()
    accepted = (ledger.accepted(job) for job in jobs if job in main.jobs.row_of)
    for attempt, reading in main.readings().all_of(filter(None, accepted)):
        points.note(attempt.key, main.values(attempt.key.job), reading, attempt.runtime)


def points_so_far(workspace: Workspace) -> tuple[Points, list[PointState]]:
    points = read_points(workspace, workspace.ledger)
    return points, points.states(workspace.of_stage().jobs, workspace.ledger)


def jobs_for(workspace: Workspace, points: list[Point]) -> list[AddedJob]:
    replicates = range(workspace.definition.growth.replicates)
    return [AddedJob(point, replicate) for point in points for replicate in replicates]


def looking_ahead(workspace: Workspace) -> Workspace:
    if workspace.definition.growth.adaptive:
        workspace.notify("This covers only the jobs so far. The sweep adds more as results come.")
    return with_first_point(workspace)


def with_first_point(workspace: Workspace) -> Workspace:
    """A search that has picked none yet has no job to check, to plan or to begin with."""
    goal, space = workspace.definition.growth.search, workspace.definition.space
    if not (goal and space) or len(workspace.of_stage().jobs):
        return workspace
    from psesweep.analysis.search import Search

    return workspace.with_added(jobs_for(workspace, [*Search(space, goal.seed).pick(1, [])]))
