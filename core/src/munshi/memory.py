"""`Memory`, the one class through which commands, tools and programs use a store.

This file is a table of contents. Each method is documented here, and does its work in the folder of
its subject.
"""

import dataclasses
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Self

from munshi.agents import host_sessions as session_costs
from munshi.agents import tool_calls
from munshi.agents.agent import HostSession
from munshi.agents.contradictions import Contradiction, contradictions
from munshi.agents.conversation import Conversation
from munshi.agents.tool import Reply, Toolset
from munshi.backup import actions as backup_actions
from munshi.backup import replay as log_replay
from munshi.backup.backups import Backup
from munshi.backup.replay import ReplayedEvent
from munshi.backup.restore import Restored
from munshi.backup.verify import Verdict
from munshi.base.home import Home
from munshi.base.vocabulary import Kind, Mode, Role, Standing
from munshi.beliefs import actions as belief_actions
from munshi.beliefs import describing, queries, review, set_aside, timeline
from munshi.beliefs.description import Description
from munshi.beliefs.extractor import Finding
from munshi.beliefs.fold import Proposal
from munshi.beliefs.handler import Outcome
from munshi.beliefs.model import Belief, Claim, Relation
from munshi.beliefs.queries import Explanation, Milestone
from munshi.beliefs.reader import Reference
from munshi.beliefs.timeline import Chronicle
from munshi.caller import Caller
from munshi.dream import actions as dream_actions
from munshi.dream.actions import Gate, IdleDreams
from munshi.dream.dreamer import Dream
from munshi.dream.provider import ChatRequest
from munshi.engine import Engine
from munshi.episodes import actions as episode_actions
from munshi.episodes.model import Episode, Turn
from munshi.episodes.projection import Session, list_sessions
from munshi.health import checks, evaluation
from munshi.health import reports as health_reports
from munshi.health import status as health_status
from munshi.health.check import Checked, Only, Sign
from munshi.health.checks import ProjectionHealth
from munshi.health.evaluation import Evaluation
from munshi.health.report import Report, Reported
from munshi.health.status import Overview
from munshi.health.vitals import Vitals, try_provider, vitals
from munshi.indexes import actions as index_actions
from munshi.indexes.actions import VECTORS
from munshi.plugins import events as plugin_events
from munshi.plugins.registry import PluginInfo
from munshi.projects import actions as project_actions
from munshi.projects.actions import existing_folder
from munshi.projects.model import Project
from munshi.purge import actions as purge_actions
from munshi.purge.preview import Purge
from munshi.recall import actions as recall_actions
from munshi.recall import feedback
from munshi.recall.feedback import Unhelpful
from munshi.recall.injections import Injection, latest_injections
from munshi.recall.query import Hit, Recall, searchable
from munshi.settings import S
from munshi.store.log.envelope import Event, new_id
from munshi.store.log.log import Clock, system_clock
from munshi.store.projections.contract import Rows
from munshi.store.projections.view import Progress, quietly
from munshi.sync import actions as sync_actions
from munshi.sync.remotes import Remote
from munshi.tasks import actions as task_actions
from munshi.tasks.projection import Task
from munshi.text.redaction import redact
from munshi.transfer import exports, imports, mirrors
from munshi.transfer.exports import Exported
from munshi.transfer.importing.result import Import
from munshi.transfer.imports import Source

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from munshi.sync.exchange import Synced


class Memory:
    """One project's view of a store. Get one from `Memory.open`.

    Threads may share it, and any number of processes may have the same store open. A change that
    is made with an agent's standing may wait in the inbox, and its `Outcome` then says so.
    """

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    @classmethod
    def open(
        cls,
        home: str | Path | None = None,
        project: str | Path | None = None,
        *,
        standing: Standing | None = None,
        plugins: Iterable[object] = (),
        clock: Clock = system_clock,
        environment: Mapping[str, str] | None = None,
        verbose: bool = False,
    ) -> Self:
        """Open a store, creating it on first use, for the project that holds a folder.

        `standing` is the most that anything written will be trusted. Left out, it is "agent"
        inside an agent's shell and "user" elsewhere. `verbose` shows on stderr the problems that
        Munshi carries on after.
        """
        environment = os.environ if environment is None else environment
        place = Home.locate(home or environment.get("MUNSHI_HOME"))
        engine = Engine(place, environment, plugins=plugins, clock=clock, echo=verbose)
        standing = standing or ("agent" if engine.in_agents_shell(environment) else "user")
        return cls(Caller(engine, existing_folder(project or Path.cwd()), standing, cls))

    def close(self) -> None:
        """Close the store's files. They are opened again if this is used again."""
        self._caller.engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def as_agent(self) -> Self:
        """Return a view with no more than an agent's standing."""
        return type(self)(self._caller.as_agent())

    def proposing(self, reason: str) -> Self:
        """Return a view whose every change to a belief waits in the inbox, with this reason."""
        return self._with(standing="outside", hold=redact(reason, 300))

    @property
    def standing(self) -> Standing:
        """The highest standing that anything written through this view can have."""
        return self._caller.standing

    @property
    def home(self) -> Path:
        """The store's folder."""
        return self._caller.engine.home.path

    def host_command(self) -> str | None:
        """Return what a person types, such as "/munshi", in the agent that started this process.

        It is None outside an agent, and in one that has no such command to make changes with.
        """
        return self._caller.host_command()

    def settings(self, section: type[S]) -> S:
        """Return one table of the settings, by its `Section` class."""
        return self._caller.engine.settings.get(section)

    # Projects

    @property
    def project(self) -> Project:
        """The project that this is a view of."""
        return self._caller.project

    def projects(self) -> list[Project]:
        """List every project that something was recorded in."""
        return self._caller.projects()

    def at(self, project: str | Path) -> Self:
        """Return a view of the same store for the project that holds a folder."""
        return self._with(place=project_actions.place_at(self._caller, project))

    def named(self, name: str, *, new: bool = False) -> Self:
        """Return a view of the same store for the project with this name or id.

        With `new`, an unknown name is a project with no folder, which a marker can later join.
        """
        return self._with(place=project_actions.place_named(self._caller, name, new=new))

    def switch_capture(self, on: bool) -> Project:
        """Turn recording by hooks and imports on or off, here and in every folder below.

        The nearest switch wins, and recall carries on. Only a person can switch it on.
        """
        return project_actions.switch_capture(self._caller, on)

    def switch_sync(self, on: bool) -> Project:
        """Let this project, and every project below it, into personal sync, or keep them out.

        The nearest switch wins. Only a person can switch it on, which sends what was kept back.
        """
        return project_actions.switch_sync(self._caller, on)

    def merge_project(self, other: str) -> Project:
        """Make another project, named by its id, a part of this one. This cannot be undone.

        To merge beliefs, use `merge`.
        """
        return project_actions.merge_project(self._caller, other)

    def split_project(self) -> Project:
        """Make this folder a new project, apart from the other folders of the one that it is in.

        What was recorded stays with those. `take` moves beliefs here, and `merge_project` rejoins.
        """
        return project_actions.split_project(self._caller)

    def take(self, *references: Reference) -> list[Outcome]:
        """Move beliefs to this project from any other, by their ids, as one step for `undo`."""
        return belief_actions.take(self._caller, *references)

    def join_group(self, name: str) -> Project:
        """Share beliefs with every project that joins the group of this name, and leave any other.

        Episodes and tasks stay with their own project. Only a person can, and `undo` reverses it.
        """
        return project_actions.join_group(self._caller, name)

    def leave_group(self) -> Project:
        """Stop sharing beliefs. Each belief stays with the project that it was first stated in."""
        return project_actions.leave_group(self._caller)

    # Recording

    def log(
        self,
        text: str,
        role: Role,
        *,
        session: str | None = None,
        at: str | datetime | None = None,
        **details: Any,
    ) -> Episode:
        """Record one turn, and return its episode. `details` are other fields of `Turn`."""
        return episode_actions.log_turn(self._caller, text, role, session=session, at=at, **details)

    def would_record(self, text: str) -> bool:
        """Say whether a hook would record a text: capture is on, and not all of it is left out."""
        return self._caller.project.capture and bool(searchable(text).strip())

    def sessions(self) -> list[Session]:
        """List this project's sessions, latest first. To read one, use `session`.

        Turns that name no session are under the id "".
        """
        return list_sessions(self._caller.engine.store, self._caller.project.scopes)

    def session(self, reference: str) -> list[Episode]:
        """Return one session's episodes, oldest first, by its id or any unique start of that.

        To list the sessions, use `sessions`.
        """
        return episode_actions.session_episodes(self._caller, reference)

    def episode(self, reference: str) -> Episode:
        """Return one episode of any project, by its id or any unique start of that."""
        return episode_actions.episode_by_id(self._caller, reference)

    def episodes(self) -> Iterator[Episode]:
        """Yield this project's episodes in the log's order, less those purged or undone.

        An episode is undone when the import that brought it is.
        """
        return episode_actions.all_episodes(self._caller)

    # Recall

    def recall(
        self,
        query: str | None = None,
        *,
        budget: int | None = None,
        as_of: str | datetime | None = None,
        explain: bool = False,
        agent: str | None = None,
        session: str | None = None,
    ) -> Recall:
        """Return what a prompt would be told or, with no query, a new session's briefing.

        With `explain`, `rejected` holds every other candidate and not only the best ten. Name the
        `agent` that will read the result to record that it was served. Its `session` is then told
        nothing twice.
        """
        if not query:
            set_aside.bring_up_to_date(self._caller)
        return recall_actions.recall(
            self._caller,
            query,
            budget=budget,
            as_of=as_of,
            explain=explain,
            agent=agent,
            session=session,
        )

    def search(
        self,
        query: str,
        *,
        limit: int = 10,
        all_projects: bool = False,
        mode: Mode = "hybrid",
        kind: str | None = None,
        role: Role | None = None,
        agent: str | None = None,
        session: str | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
    ) -> list[Hit]:
        """Rank beliefs and episodes against a query, best first.

        Unlike `recall`, it has no relevance floor, so weak matches are returned too.

        `kind` is a kind of belief, or "belief", or "episode". An `until` that is a bare date
        includes that day.
        """
        return recall_actions.search(
            self._caller,
            query,
            limit=limit,
            all_projects=all_projects,
            mode=mode,
            kind=kind,
            role=role,
            agent=agent,
            session=session,
            since=since,
            until=until,
        )

    def served(self, reference: str) -> Recall:
        """Return a past recall, by the id that `why` shows: what it served, and its top rejects."""
        return recall_actions.past_recall(self._caller, reference)

    def injections(self, *, session: str | None = None, limit: int = 5) -> list[Injection]:
        """List the latest times that an agent was told anything in this project, latest first.

        `session` is a session's id, or any unique start of that.
        """
        return latest_injections(self._caller, session, limit)

    def mark_unhelpful(self, *references: Reference) -> list[Unhelpful]:
        """Keep episodes, or beliefs as now worded, from being told, as one step for `undo`.

        `search` still finds them. Only a person can, and not for a rule or a preference: `forget`
        ends those.
        """
        return feedback.mark_unhelpful(self._caller, references)

    def unhelpful(self) -> list[Unhelpful]:
        """List what is marked as unhelpful, of all that this project sees, oldest first."""
        return feedback.list_unhelpful(self._caller)

    def stages(self) -> dict[str, bool]:
        """Return the retrieval stages in the order that they run, and whether each is on."""
        return recall_actions.list_stages(self._caller)

    def conversation(self, session: str | None = None, *, agent: str = "python") -> Conversation:
        """Start a session for an agent loop in Python, or resume the one that `session` names."""
        return Conversation(self._caller, session or new_id(), agent)

    def toolset(self, name: str = "munshi") -> Toolset:
        """Return the named set of tools for agents. It is empty while Munshi is disabled."""
        return tool_calls.named_toolset(self._caller, name)

    def call(
        self, tool: str, arguments: Mapping[str, Any] | str, *, toolset: str = "munshi"
    ) -> Reply:
        """Run a tool with an agent's standing. A failure comes back as text for the model."""
        return tool_calls.call(self._caller, tool, arguments, toolset=toolset)

    # Beliefs

    def remember(
        self,
        text: str,
        *,
        kind: Kind | None = None,
        everywhere: bool = False,
        quote: str = "",
        replaces: Sequence[Reference] = (),
        **details: Any,
    ) -> Outcome:
        """State a belief, in any language. `details` are other fields of `Claim`.

        If an agent gives a `quote` from a recorded prompt, the user's own sentences are saved, as
        theirs. `replaces` names the beliefs that this one supersedes.
        """
        return belief_actions.remember(
            self._caller,
            text,
            kind=kind,
            everywhere=everywhere,
            quote=quote,
            replaces=replaces,
            **details,
        )

    def beliefs(
        self,
        *,
        all: bool = False,
        only_global: bool = False,
        as_of: str | datetime | None = None,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        author: str | None = None,
        session: str | None = None,
    ) -> list[Belief]:
        """List this project's beliefs and the global ones, oldest first.

        `all` includes those that have ended. With `as_of`, they are as they stood at that time.
        `since`, `until` and `session` go by when and where each was first said. `author` is a
        standing or a teammate's name. To forget what is found, pass the ids to `forget`.
        """
        return queries.list_beliefs(
            self._caller,
            all=all,
            only_global=only_global,
            as_of=as_of,
            since=since,
            until=until,
            author=author,
            session=session,
        )

    def why(self, reference: Reference) -> Explanation:
        """Explain a belief: its evidence, its history and when it was served.

        Here and elsewhere, a `Reference` is a belief's id, any unique start of that, or a rule's
        number.
        """
        return queries.why(self._caller, reference)

    def evidence(self, beliefs: Iterable[Belief]) -> dict[str, Episode]:
        """Return the episodes that these beliefs cite and that still exist, by id."""
        return queries.cited_episodes(self._caller, beliefs)

    def edit(self, reference: Reference, *, seen: str | None = None, **fields: Any) -> Outcome:
        """Change a belief. `fields` are those of `Claim`, such as `text` or `priority`.

        Give the text that you read as `seen`, and the edit is refused if that has changed since.
        """
        return belief_actions.edit(self._caller, reference, seen=seen, **fields)

    def promote(self, reference: Reference) -> Outcome:
        """Make a belief global, so that it holds in every project."""
        return belief_actions.promote(self._caller, reference)

    def pin(self, reference: Reference, pinned: bool = True) -> Outcome:
        """Put a belief first in briefings, and let nothing replace it unasked."""
        return belief_actions.pin(self._caller, reference, pinned)

    def confirm(self, reference: Reference) -> Outcome:
        """Vouch for a belief, which makes a stale, contested or archived one active."""
        return belief_actions.confirm(self._caller, reference)

    def merge(self, keep: Reference, *others: Reference) -> Outcome:
        """Merge beliefs that say the same into `keep`, which gains their evidence.

        To merge projects, use `merge_project`.
        """
        return belief_actions.merge(self._caller, keep, *others)

    def supersede(self, old: Reference, by: Reference) -> Outcome:
        """Retire one belief in favour of another."""
        return belief_actions.supersede(self._caller, old, by)

    def contest(self, reference: Reference, note: str | None = None) -> Outcome:
        """Mark a belief as disputed, so that it is served with a warning."""
        return belief_actions.contest(self._caller, reference, note)

    def mark_stale(self, reference: Reference, note: str | None = None) -> Outcome:
        """Mark a belief as perhaps out of date, so that it is served with a warning."""
        return belief_actions.mark_stale(self._caller, reference, note)

    def archive(self, reference: Reference, note: str | None = None) -> Outcome:
        """Take a belief out of recall until it is confirmed. This also withdraws a question."""
        return belief_actions.archive(self._caller, reference, note)

    def answer(self, reference: Reference, text: str) -> Outcome:
        """Close a question. The answer becomes a decision, which supersedes it."""
        return belief_actions.answer_question(self._caller, reference, text)

    def forget(self, *references: Reference, all_projects: bool = False) -> list[Outcome]:
        """Take beliefs out of use, as one step for `undo`. Their words stay until a `purge`.

        With `all_projects`, which only a person can give, the ids may be of any project.
        """
        return belief_actions.forget(self._caller, *references, all_projects=all_projects)

    # The inbox, undo and tasks

    def inbox(self) -> list[Proposal]:
        """List the proposals that wait in this project, oldest first."""
        return review.list_inbox(self._caller)

    def accept(self, reference: str) -> Proposal:
        """Accept a proposal, and make its changes. Only a person can."""
        return review.accept(self._caller, reference)

    def reject(self, reference: str) -> Proposal:
        """Reject a proposal, so that it is not made again. Only a person can."""
        return review.reject(self._caller, reference)

    def describe_proposal(self, proposal: Proposal) -> Description:
        """Say what accepting a proposal would do now or, once it is answered, what that did."""
        return describing.of_proposal(self._caller, proposal)

    def describe_batch(self, batch: str) -> list[Description]:
        """List the changes that a dream or a command made, and what has happened to each since."""
        return describing.of_batch(self._caller, batch)

    def set_aside(self) -> list[Belief]:
        """List the beliefs that an upgrade has set aside and that wait for an answer, oldest first.

        Any that are yet to be set aside are dealt with first. Answer with `bring_back`.
        """
        return set_aside.list_set_aside(self._caller)

    def bring_back(self, *references: Reference) -> list[Belief]:
        """Confirm these beliefs of `set_aside`, and leave the rest archived. Only a person can.

        This empties the list, even if no belief is named, as one step for `undo`.
        """
        return set_aside.settle(self._caller, references)

    def contradictions(self) -> list[Contradiction]:
        """List the beliefs that contradict an instruction file, such as CLAUDE.md or AGENTS.md."""
        engine = self._caller.engine
        return contradictions(engine, engine.store, self._caller.project)

    def undo(self, batch: str | None = None) -> tuple[str, list[Belief]]:
        """Reverse a command, a dream or an import, by default the latest in this project.

        Return the id that undoes this in turn, and the affected beliefs as they were before.
        """
        return review.undo(self._caller, batch)

    def tasks(self, *, all: bool = False) -> list[Task]:
        """List this project's open tasks, oldest first. `all` includes those that are done."""
        return task_actions.project_tasks(self._caller, all=all)

    def add_task(self, text: str) -> Task:
        """Add a task to this project's scratchpad, which each briefing shows."""
        return task_actions.add_task(self._caller, text)

    def tick_task(self, reference: str, done: bool = True) -> Task:
        """Mark a task as done, or reopen it.

        `reference` is any unique start of its id, or its number among the open tasks.
        """
        return task_actions.tick_task(self._caller, reference, done)

    # Dreams

    def dream(self, *, dry_run: bool = False) -> Dream:
        """Consolidate this project's new episodes now, whether or not a dream is due.

        It uses the chosen model, or else the extractors. A dry run changes no belief, though it
        does ask the model and so spends tokens. See also `dream_if_due` and `dreaming`.
        """
        if not dry_run:
            set_aside.bring_up_to_date(self._caller)
        return dream_actions.dream_now(self._caller, dry_run=dry_run)

    def dream_if_due(self) -> Dream | None:
        """Run `dream` only if enough is new, or it has waited overnight. Otherwise return None."""
        set_aside.bring_up_to_date(self._caller)
        return dream_actions.dream_if_due(self._caller)

    def dreaming(self, idle_seconds: float | None = None) -> IdleDreams:
        """Return a context manager that calls `dream_if_due` whenever the log has been idle.

        Put `with` or `async with` around a long-running loop. The dreams run in a thread.
        """
        return dream_actions.dreaming(self._caller, idle_seconds)

    def dream_request(self) -> ChatRequest | None:
        """Return the next batch as a request, for an agent to distil in place of a model.

        It is None if nothing is new. Give the agent's answer to `hand_in`.
        """
        return dream_actions.dream_request(self._caller)

    def hand_in(self, answer: str, *, dry_run: bool = False) -> Dream:
        """Apply an answer to `dream_request`, under the same checks as a model's."""
        return dream_actions.hand_in(self._caller, answer, dry_run=dry_run)

    # Import, export and sync

    def import_from(
        self,
        path: str | Path,
        *,
        format: str | None = None,
        apply: bool = False,
        mapping: Mapping[str, str | Path] | None = None,
        here: bool = False,
        trust: bool = False,
        progress: Progress = quietly,
    ) -> Import:
        """Preview the import of a file or folder, or with `apply` do it. Bad input adds nothing.

        Each item goes to the project that it came from, found by `mapping`, path or name. With
        `here`, what is not mapped goes to this one, unless it is a store of several projects.
        With `trust`, a bundle counts as the user's own.
        """
        return imports.import_from(
            self._caller,
            path,
            format=format,
            apply=apply,
            mapping=mapping,
            here=here,
            trust=trust,
            progress=progress,
        )

    def import_turns(self, turns: Iterable[Turn], *, progress: Progress = quietly) -> Import:
        """Add past turns to this project. `index` then gives them vectors."""
        return imports.import_turns(self._caller, turns, progress=progress)

    def sources(self) -> list[Source]:
        """List what could be imported from the places where each tool usually keeps its data."""
        return imports.sources(self._caller)

    def export(
        self,
        format: str,
        output: str | Path | BinaryIO,
        *,
        only_project: bool = False,
        redacted: bool = False,
    ) -> Exported:
        """Export to a path or a stream: every project or only this one, and what is global.

        The "events" format is the whole log, and refuses `only_project`.
        """
        return exports.export_to(
            self._caller, format, output, only_project=only_project, redacted=redacted
        )

    def refresh_mirrors(self) -> list[str]:
        """Bring each mirror up to date with the log, and return any notices for the user.

        Commands and the daemon call this. A program that writes through `Memory` may too.
        """
        return mirrors.refresh_mirrors(self._caller)

    def sync(
        self,
        address: str,
        *,
        team: bool = False,
        name: str | None = None,
        trust: bool | None = None,
        quotes: bool | None = None,
        apply: bool = True,
        rewrite_history: bool = False,
        interactive: bool = False,
        share: Collection[str] | None = None,
        keep: Collection[str] = (),
        offer_again: bool = False,
    ) -> "Synced":
        """Sync with a remote, and remember it. Without `apply`, only count what would leave.

        With `team`, this project's beliefs are shared there from now on, under `name`. `trust` and
        `quotes` are remembered too.

        A team gets a new or reworded belief only if `share` has the id of its entry in the result's
        `offers`. With `team` and no `share`, the caller chooses all that this project now offers.
        The beliefs in `keep` are not offered any more, until `offer_again`.
        """
        return sync_actions.sync(
            self._caller,
            address,
            team=team,
            name=name,
            trust=trust,
            quotes=quotes,
            apply=apply,
            rewrite_history=rewrite_history,
            interactive=interactive,
            share=share,
            keep=keep,
            offer_again=offer_again,
        )

    def remotes(self) -> list[Remote]:
        """List the remotes that this store syncs with.

        Print `Remote.name`, because `address` may hold a password.
        """
        return sync_actions.list_remotes(self._caller)

    def syncs_with(self, address: str, *, team: bool = False) -> bool:
        """Say whether a remote is remembered and, with `team`, already has this project."""
        return sync_actions.syncs_with(self._caller, address, team=team)

    def drop_remote(self, address: str) -> None:
        """Stop syncing with a remote. What it holds stays there."""
        sync_actions.drop_remote(self._caller, address)

    # Purge and backup

    def purge(
        self,
        *ids: str,
        text: str | None = None,
        session: str | None = None,
        agent: str | None = None,
        whole_project: bool = False,
        apply: bool = False,
        progress: Progress = quietly,
    ) -> Purge:
        """Preview erasing words for good, or with `apply` erase them. This cannot be undone.

        It erases whatever any of the arguments names, in any project, and all that was made from
        that. An id is a belief's, an episode's, a proposal's or a task's.
        """
        return purge_actions.purge(
            self._caller,
            *ids,
            text=text,
            session=session,
            agent=agent,
            whole_project=whole_project,
            apply=apply,
            progress=progress,
        )

    def mask_secrets(self, *, apply: bool = False, progress: Progress = quietly) -> Purge:
        """Find the stored secrets that `redact` knows, or with `apply` mask them for good.

        Nothing else is lost. In the result, `scrubbed` lists the items that hold a secret, and
        `backups` the files that do.
        """
        return purge_actions.mask_secrets(self._caller, apply=apply, progress=progress)

    def verify(self, *, progress: Progress = quietly) -> Verdict:
        """Verify the whole log and all that is derived from it, and mend what can be made again.

        This is `munshi verify`, which is about the stored data. `check` tries the installation.
        """
        return backup_actions.verify_store(self._caller, progress=progress)

    def backup(self, path: str | Path | None = None) -> Backup:
        """Back up the log to a file, to a new one in a folder, or among the store's own backups."""
        return backup_actions.backup(self._caller, path)

    def backups(self) -> list[Path]:
        """List the store's own backups, oldest first."""
        return backup_actions.list_backups(self._caller)

    def restore(
        self, path: str | Path | None = None, *, salvage: bool = False, progress: Progress = quietly
    ) -> Restored:
        """Go back to a backup, by default the latest. What was purged since stays purged.

        With `salvage`, keep what can be read of a damaged backup or, by default, of the log.
        """
        return backup_actions.restore_store(self._caller, path, salvage=salvage, progress=progress)

    # The log and its projections

    def rows(self, projection: str) -> AbstractContextManager[Rows]:
        """Open a projection's rows for a `with` block, once it has caught up with the log."""
        return self._caller.rows(projection)

    def append(self, event: Event, *, subject: str | None = None) -> str:
        """Append a plugin's event in this project's scope, and return its id.

        Every string in it is redacted, at any depth. `subject` is the id of the episode or belief
        that it is about: a purge of either then erases the other too.
        """
        return plugin_events.append(self._caller, event, subject=subject)

    def replay(
        self,
        *,
        after: int = 0,
        since: str | datetime | None = None,
        until: str | datetime | None = None,
        types: Sequence[str] = (),
        session: str | None = None,
        only_project: bool = False,
        only_here: bool = False,
    ) -> Iterator[ReplayedEvent]:
        """Yield the log's events in order, from after a position.

        `session`, and each of `types`, may be a prefix. `only_here` leaves out what was written on
        the user's other machines.
        """
        return log_replay.replay(
            self._caller,
            after=after,
            since=since,
            until=until,
            types=types,
            session=session,
            only_project=only_project,
            only_here=only_here,
        )

    def replay_into(self, folder: str | Path, *, until: int | None = None) -> int:
        """Make a new store of the events up to a position, and return how many those are."""
        return log_replay.replay_into(self._caller, folder, until=until)

    def head(self) -> int:
        """Return the position of the latest event in the log."""
        return health_status.head(self._caller)

    def now(self) -> datetime:
        """Return the time, by the clock that the store was opened with."""
        return self._caller.engine.clock()

    def projections(self) -> list[str]:
        """List the names of the projections, as `rebuild` takes them."""
        return [*self._caller.engine.store.generation.views, VECTORS]

    def rebuild(self, projection: str, *, progress: Progress = quietly) -> None:
        """Make a projection again from the log, beside the one in use, and then swap it in."""
        index_actions.rebuild(self._caller, projection, progress=progress)

    def index(self, *, progress: Progress = quietly) -> None:
        """Wait until everything recorded can be found, by meaning too if there is a model."""
        index_actions.finish_indexing(self._caller, progress=progress)

    def passages(self) -> tuple[int, int]:
        """Count the passages in the store, and those of them that still wait for a vector."""
        return index_actions.count_passages(self._caller)

    def vectors(self, positions: Sequence[int]) -> "NDArray[np.float32] | None":
        """Return the vector of the text at each log position, or None if there is no model.

        The row of a text that is not yet embedded is all zeros.
        """
        return index_actions.vectors_at(self._caller, positions)

    def missing_model(self) -> str | None:
        """Describe what `fetch_model` would download, or return None if nothing is missing."""
        return index_actions.missing_model(self._caller)

    def fetch_model(self) -> None:
        """Download the embedding model, if it is missing."""
        index_actions.fetch_model(self._caller)

    # Health

    def status(self) -> Overview:
        """Return the counts, the queues and what is degraded, as `munshi status` shows them.

        Unlike `check` and `verify`, it tests nothing and repairs nothing.
        """
        return health_status.status(self._caller)

    def check(
        self, *, fix: bool = False, watched: bool = True, only: Only | None = None
    ) -> list[Checked]:
        """Run every plugin's checks, and with `fix` their safe repairs, as `munshi doctor` does.

        They try each part of the installation, whereas `verify` goes through the whole log. Unless
        a person `watched`, each new failure is shown at the start of the next session.
        `only` is "glances" to run just each `Check.glance`, or "rest" for the checks with none.
        """
        return checks.run_checks(self._caller, fix=fix, watched=watched, only=only)

    def plugins(self) -> list[PluginInfo]:
        """List the plugins, each with its hooks, and why it failed if it did."""
        return self._caller.engine.plugins.survey()

    def reports(self) -> list[Report]:
        """List the reports that `report` can run."""
        return list(self._caller.engine.plugins.reports.values())

    def report(self, name: str, **options: Any) -> Reported:
        """Run a report by name. `options` must be among its `Report.options`."""
        return health_reports.run_report(self._caller, name, **options)

    def evaluate(self, questions: str | Path, k: int = 10) -> Evaluation:
        """Score `search` on a JSON Lines file of questions. `evaluations` keeps the result."""
        return evaluation.evaluate(self._caller, questions, k)

    def evaluations(self) -> list[Evaluation]:
        """List this project's past results of `evaluate`, oldest first."""
        return evaluation.evaluations(self._caller)

    # For the bundled plugins

    def chronicle(self, earlier: Chronicle | None = None) -> Chronicle:
        """Return the history of every project's beliefs, by log position.

        An `earlier` one is brought up to date and returned, unless a purge or a restore has
        replaced the log that it was read from. One thread at a time may use it.
        """
        return timeline.read_chronicle(self._caller, earlier)

    def presently(self, beliefs: Iterable[Belief]) -> list[Belief]:
        """Return these beliefs as they read today: faded, and stale if a cited file is gone.

        They may be of any project.
        """
        return queries.presently(self._caller, beliefs)

    def cited(self, episode: Episode, words: str) -> bool:
        """Say whether a belief or a proposal ever cited these words, whatever became of it."""
        return queries.cited(self._caller, episode, words)

    def extract(self, episode: Episode) -> list[Finding]:
        """Return what the extractors find in an episode. Nothing is recorded."""
        findings = self._caller.engine.extractors.findings(episode)
        return [finding for finding in findings if isinstance(finding, Finding)]

    def host_sessions(self) -> Iterator[HostSession]:
        """Yield what each session in this project cost, by the agents' own transcripts."""
        return session_costs.host_sessions(self._caller)

    def milestones(self, beliefs: Iterable[Belief]) -> list[Milestone]:
        """List what happened to each of these beliefs in turn, oldest first."""
        return queries.milestones(self._caller, beliefs)

    def overturned(self, episode: Episode, words: str = "") -> bool:
        """Say whether an episode, or these words of it, states something that no longer holds."""
        return queries.overturned(self._caller, episode, words)

    def relate(self, old: Claim, new: Claim) -> Relation:
        """Judge how two claims relate, as a dream with no model would."""
        return self._caller.engine.extractors.relate(old, new)

    def soundness(self) -> Iterator[ProjectionHealth]:
        """Read every row of every projection, and yield the health of each.

        A damaged one is set aside, as on any read. Unlike `verify`, it does not check the log.
        """
        return checks.soundness(self._caller)

    def try_embedder(self) -> str | None:
        """Test the embedder on one word, and return its model's name, or None if it has none."""
        return checks.try_embedder(self._caller)

    def try_provider(self) -> str | None:
        """Test the chat model on a few tokens, and return its name, or None if none is chosen."""
        return try_provider(self._caller)

    def vitals(self) -> Vitals:
        """Say how the model and the hooks have fared lately. It is quick, and asks no model."""
        return vitals(self._caller)

    def try_writing(self) -> None:
        """Raise an error unless the log could be written to now."""
        checks.try_writing(self._caller)

    def bad_settings(self) -> list[Sign]:
        """Return a `Sign` for each mistake or unknown table in the settings, and for `disabled`."""
        return checks.bad_settings(self._caller)

    def dream_gate(self) -> Gate:
        """Measure how much is new in this project, and whether a dream is due."""
        return dream_actions.dream_gate(self._caller)

    def unknown_ids(self, ids: Iterable[str], session: str = "") -> list[str]:
        """Return those of a source's own ids that no turn in this project and session has yet."""
        return episode_actions.unknown_ids(self._caller, ids, session)

    def _with(self, **changes: Any) -> Self:
        return type(self)(dataclasses.replace(self._caller, **changes))
