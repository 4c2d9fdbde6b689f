"""Builds the packages that others import through ignored files, such as `dist/`."""

import graphlib
from collections.abc import Mapping, Sequence

from shadowd.checks.running import StepSide
from shadowd.checks.scripts import script_step, script_steps
from shadowd.checks.step import CheckStep, StepSearch
from shadowd.checks.verdict import StepReader, StepResult
from shadowd.entries import Change, Digest, Kind
from shadowd.lint.job import Job, Rebuilt
from shadowd.lint.project import Project
from shadowd.lint.report import LinterFailed
from shadowd.paths import RelPath, ancestors, is_within, relative
from shadowd.project.file_types import is_prose
from shadowd.project.node import built_files, dependants, dependencies, owner_of, table
from shadowd.tasks import in_thread


def to_rebuild(project: Project, changes: Sequence[Change]) -> dict[RelPath, tuple[RelPath, ...]]:
    """Each with its outputs, after those that it needs. They are out of date, or not built."""
    job, packages = project.job, project.node_packages(project.job.head)
    graph = dependencies(packages)
    paths = [p for c in changes for p in (c.path, c.old_path) if not is_prose(p)]
    reached = dependants({owner_of(packages, path) for path in paths}, graph)
    users = {folder: [u for u in graph if folder in graph[u]] for folder in graph}
    needed = dependants(reached, users)
    found = {}
    for folder in _in_order(graph):
        if folder and users[folder] and "build" in table(packages[folder], "scripts"):
            entries = _entries(project, folder)
            is_unbuilt = folder in needed and not any(project.on_disk(p).exists() for p in entries)
            if entries and (folder in reached or is_unbuilt):
                tops = (_outermost(job, folder, path) for path in entries)
                found[folder] = tuple(sorted(set(tops)))
    return found


def _in_order(graph: Mapping[str, list[RelPath]]) -> list[RelPath]:
    try:
        return list(map(RelPath, graphlib.TopologicalSorter(graph).static_order()))
    except graphlib.CycleError:
        return sorted(map(RelPath, graph), key=lambda folder: len(graph[folder]))


def _entries(project: Project, folder: RelPath) -> list[RelPath]:
    job = project.job
    found = (
        built_files(job.store, t, folder, project.node_packages(t).get(folder))
        for t in job.originals
    )
    return [path for paths in found for path in paths if is_within(path, folder)]


def _outermost(job: Job, folder: RelPath, path: RelPath) -> RelPath:
    """The folder of a built file that holds no source."""
    inside = (up for up in reversed([path, *ancestors(path)]) if len(up) > len(folder))
    return next(
        (p for p in inside if not any(job.store.trees.find(t, p) for t in job.originals)), path
    )


async def rebuild(
    searches: Sequence[StepSearch],
    sides: Sequence[StepSide],
    changes: Sequence[Change],
    wanted: Mapping[RelPath, tuple[RelPath, ...]],
) -> tuple[Rebuilt, list[StepResult]]:
    """One that cannot be built on the base stays as it is on disk."""
    project = searches[0].project
    trees, store = [side.tree for side in sides], project.job.store
    done: dict[RelPath, tuple[RelPath, ...]] = {}
    results = []
    for folder, outputs in wanted.items():
        steps = [_build_step(search, folder) for search in searches]
        if not (step := steps[1]) or project.host.obstacle(step.tool):
            continue
        notes = [
            RelPath(relative(f, project.workspace))
            for f in (project.workspace / folder).glob("*.tsbuildinfo")
        ]
        stale = [*outputs, *notes, *(top for tops in done.values() for top in tops)]
        try:
            old, new = [
                each
                and await side.at(tree, stale).run(each, (), outputs, _inputs(search, tree, folder))
                for each, side, tree, search in zip(steps, sides, trees, searches, strict=True)
            ]
        except LinterFailed:
            continue
        assert new
        if new.status and (not old or old.status) and steps[0]:
            continue
        results.append(result := StepResult(step, time=new.seconds, has_passed=not new.status))
        result.introduced = StepReader(project, step, changes).findings(trees[1], (), new)
        # After a failure the old build stays, or each import of it would be a finding too.
        for at, built in enumerate((old, old if new.status else new)):
            made = {top: store.trees.find(built.tree, top) for top in outputs} if built else {}
            trees[at] = await in_thread(store.trees.update, trees[at], made)
            sides[at].spare(trees[at])
        done[folder] = outputs
    return Rebuilt((trees[0], trees[1]), done), results


def _build_step(search: StepSearch, folder: RelPath) -> CheckStep | None:
    scripts = table(search.project.node_packages(search.tree).get(folder), "scripts")
    steps = list(script_steps(scripts, "build"))
    return script_step(search, folder, "build", steps) if steps else None


def _inputs(search: StepSearch, tree: Digest, folder: RelPath) -> object:
    """The package, those that it needs, and the files in the folders above it."""
    graph, trees = (
        dependencies(search.project.node_packages(search.tree)),
        search.project.job.store.trees,
    )
    users = {each: [u for u in graph if each in graph[u]] for each in graph}
    own = [trees.find(tree, each) for each in sorted(dependants([folder], users)) if each]
    above = [
        tree,
        *(found.digest for up in ancestors(folder) if up and (found := trees.find(tree, up))),
    ]
    files = (
        item
        for up in above
        for item in trees.listing(up).items()
        if item[1].kind is not Kind.FOLDER
    )
    return *own, *files
