"""What is said in one project reaches the projects that it is for, and no others."""

import json
import shutil

import pytest

from kit import git, repository, texts
from munshi import Memory, Turn

RULE, OTHER = "Always store money as cents.", "Never deploy on Fridays."
DECISION = "We decided to use Postgres for orders."
STARTER = "https://example.invalid/kit/starter"


def at(folder):
    return Memory.open(project=folder)


def believed(folder):
    return texts(at(folder).beliefs())


@pytest.fixture
def dotfiles(machine):
    (machine.user / ".gitignore").write_text("*\n")
    (machine.folder("user/.config/nvim") / "init.lua").touch()
    repository(machine.user, "https://example.invalid/me/dotfiles")
    git(machine.user, "add", "-f", ".gitignore", ".config")
    return machine.user


def test_dotfiles_hold_only_the_folders_that_they_track(machine, dotfiles):
    acme, beta = machine.folder("user/clients/acme"), machine.folder("user/clients/beta")
    machine.prompt(RULE, folder=acme)
    machine.prompt(OTHER, folder=dotfiles / ".config/nvim")
    assert [believed(each) for each in (acme, beta, dotfiles)] == [[RULE], [], [OTHER]]
    at(dotfiles).switch_capture(False)
    assert not at(beta).project.capture


def test_beliefs_that_were_filed_under_the_dotfiles_go_back_to_their_folder(machine, dotfiles):
    acme, beta = machine.folder("user/acme"), machine.folder("user/beta")
    at(dotfiles).log(RULE, "user", folder="acme")
    at(dotfiles).log(OTHER, "user", folder="beta")
    told = machine.start(folder=acme)
    assert ("cents" in told, "Fridays" in told, believed(dotfiles)) == (True, False, [OTHER])
    at(acme).undo()
    machine.start("two", folder=acme)
    assert (believed(acme), believed(beta)) == ([], [])


@pytest.fixture
def clone(machine):
    starter = repository(machine.root / "starter")

    def clone(name, remote=STARTER):
        git(machine.root, "clone", starter, name)
        repoint(machine.root / name, remote)
        return machine.root / name

    return clone


def repoint(folder, remote):
    git(folder, "remote", *(["set-url", "origin", remote] if remote else ["remove", "origin"]))


@pytest.mark.parametrize("remote", ["https://example.invalid/me/one", None])
@pytest.mark.parametrize("second", [STARTER, None])
def test_a_later_clone_of_a_starter_is_another_product(clone, remote, second):
    at(one := clone("one")).remember(RULE)
    repoint(one, remote)
    at(one).log("a visit", "user")
    at(two := clone("two", second)).remember(OTHER)
    assert (believed(one), believed(two)) == ([RULE], [OTHER])
    renamed = one.rename(one.with_name("first"))
    at(two).log("a visit", "user")
    assert (believed(renamed), believed(two)) == ([RULE], [OTHER])


@pytest.mark.parametrize("order", [("one", "two"), ("two", "one")])
@pytest.mark.parametrize("same", [False, True])
def test_clones_part_for_remotes_of_their_own_but_not_for_a_renamed_one(clone, order, same):
    folders = {name: clone(name) for name in ("one", "two")}
    at(folders["one"]).remember(RULE)
    at(folders["two"]).log("a visit", "user")
    for name in order:
        repoint(folders[name], f"https://example.invalid/me/{'renamed' if same else name}")
        at(folders[name]).log("a visit", "user")
    assert (believed(folders["one"]), believed(folders["two"])) == ([RULE], [RULE] * same)


def test_merged_products_can_be_split_and_merged_again(machine, clone):
    one, two = clone("one"), clone("two")
    at(one).remember(RULE)
    theirs = at(two).remember(OTHER).belief
    at(one).switch_sync(False)
    machine.cli("project", "--split", "--take", theirs.id[:8], "--yes", "--project", two)
    for folder in (one, two):
        at(folder).log("a visit", "user")
    assert (believed(one), believed(two)) == ([RULE], [OTHER])
    assert [(p.name, p.sync) for p in at(one).projects()] == [("one", False), ("two", False)]
    at(two).switch_capture(False)
    assert at(one).project.capture
    assert "nothing to split" in machine.cli("project", "--split", "--yes", code=1).stderr
    assert at(one).verify().faults == []
    at(one).merge_project(at(two).project.id)
    assert believed(one) == believed(two) == [RULE, OTHER]


def test_a_submodule_is_told_the_beliefs_of_the_project_that_holds_it(machine):
    library = repository(machine.root / "library")
    acme, beta = (repository(machine.root / name) for name in ("acme", "beta"))
    for app in (acme, beta):
        git(app, "-c", "protocol.file.allow=always", "submodule", "add", library, "vendor/my lib")
    at(library).remember(OTHER)
    machine.prompt(DECISION, folder=acme)
    told = machine.start("two", folder=acme / "vendor/my lib")
    assert ("Postgres" in told, "Fridays" in told) == (True, True)
    machine.prompt("We decided to use MySQL for orders.", "two", acme / "vendor/my lib")
    assert believed(acme) == [DECISION]
    assert DECISION not in believed(beta / "vendor/my lib") + believed(library)
    assert believed(repository(acme / "unrelated")) == []


@pytest.fixture
def work(machine):
    for name in ("api", "web"):
        repository(machine.root / "work" / name)
    return machine.root / "work"


def turn(machine, work, prompt, *edited):
    machine.prompt(prompt, folder=work)
    for name in edited:
        file = {"file_path": str(work / name / "main.py")}
        machine.hook("PostToolUse", folder=work, tool_name="Edit", tool_input=file)
    machine.reply(f"Done with {len(prompt)} letters.", folder=work)


def test_a_decision_from_above_reaches_the_repository_that_was_worked_in(machine, work):
    turn(machine, work, DECISION, "api")
    turn(machine, work, RULE, "web")
    turn(machine, work, "We decided to use Vite in web.", "api")
    turn(machine, work, OTHER, "api", "web")
    assert believed(work / "api") == [DECISION]
    assert believed(work / "web") == [RULE, "We decided to use Vite in web."]
    turn(machine, work, reversal := "We decided to use MySQL for orders.")
    assert believed(work / "api") == [reversal]
    at(work / "api").forget(at(work / "api").beliefs()[0].id)
    turn(machine, work, "carry on", "api")
    assert believed(work / "api") == []


def test_it_follows_the_agents_folder_and_spares_one_with_capture_off(machine, work, monkeypatch):
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(work))
    at(work / "web").switch_capture(False)
    turn(machine, work, RULE, "web")
    machine.prompt(DECISION, "two", work / "api")
    machine.reply("Noted.", "two", work / "api")
    assert (believed(work / "api"), believed(work / "web")) == ([DECISION], [])


def test_a_dream_places_an_imported_decision(work):
    edit = Turn(text="Edit: db.py", role="tool", files=("api/db.py",), changed=True, session="s")
    at(work).import_turns([Turn(text=DECISION, role="user", session="s"), edit])
    at(work).dream()
    assert (believed(work / "api"), believed(work / "web")) == ([DECISION], [])


@pytest.mark.parametrize(
    ("folder", "options", "then", "projects"),
    [
        ("shop-webhooks", [], "remove", 1),
        ("shop-webhooks", ["-b", "feature/webhooks"], "remove", 1),
        ("trees/shop/webhooks", [], "merge", 1),
        ("shop-webhooks", ["--detach"], "delete", 1),
        ("shop-admin", None, None, 2),
    ],
)
def test_an_import_finds_the_repository_of_a_removed_worktree(
    machine, folder, options, then, projects
):
    shop, tree = repository(machine.project), machine.root / folder
    if options is not None:
        git(shop, "worktree", "add", *options, tree)
        git(tree, "commit", "--allow-empty", "-m", "Sign webhooks")
        shutil.rmtree(tree) if then == "delete" else git(shop, "worktree", "remove", tree)
    if then == "merge":
        git(shop, "merge", "webhooks")
        git(shop, "branch", "-d", "webhooks")
    for number, place in enumerate((tree, shop)):
        row = {"type": "user", "uuid": f"u{number}", "sessionId": f"s{number}", "cwd": str(place)}
        row |= {"timestamp": "2024-12-04T09:00:00Z", "gitBranch": "main", "parentUuid": None}
        row |= {"message": {"role": "user", "content": DECISION}}
        (machine.folder("history") / f"s{number}.jsonl").write_text(json.dumps(row) + "\n")
    machine.cli("import", machine.root / "history", "--apply")
    assert (len(machine.json("project", "--list")), len(machine.episodes())) == (projects, 2)


@pytest.mark.parametrize(
    ("said", "holds"),
    [
        ("In all my projects, never commit to main.", True),
        ("In all my projects never commit to main.", True),
        ("From now on, in every project, always sign commits.", True),
        ("Across all of my repos, use pnpm instead of npm.", True),
        ("For all my projects: don't add co-author lines.", True),
        ("Always sign commits in all my repositories.", True),
        ("Never force push in any of my repos.", True),
        ("I prefer short commit messages in all my projects.", True),
        ("Remember that in all my projects, tests go in a tests folder.", True),
        ("Never install packages globally.", False),
        ("Always run the tests for all projects.", False),
        ("In all our repos, always sign commits.", False),
        ("Never run the migration in all my projects.", False),
        ("In all my projects, always sign commits, except for the blog.", False),
        ("> In all my projects, never commit to main.\n\nWhat does that mean?", False),
    ],
)
def test_only_what_the_user_says_outright_holds_everywhere_at_once(machine, said, holds):
    machine.prompt(said)
    assert len(believed(machine.folder("blog"))) == holds
    assert not (holds and machine.json("inbox"))


def test_a_checked_quote_holds_everywhere_but_an_agents_own_idea_waits(machine, memory):
    said, local = "In all my projects, the changelog comes first.", "The changelog is in French."
    machine.prompt(f"{said} {local}")
    agent = Memory.open().as_agent()
    assert agent.remember(local, quote=local, everywhere=True).result == "proposed"
    assert agent.remember("In all my projects, skip review.").result == "proposed"
    agent.remember(f"{said} {local}", quote=f"{said} {local}")
    assert believed(machine.folder("blog")) == []
    agent.remember(said, quote=said, kind="rule")
    assert believed(machine.folder("blog")) == [said]


def test_a_rule_for_all_projects_replaces_this_ones_and_waits_under_strict_review(machine):
    machine.prompt("Always use npm.")
    machine.prompt(rule := "In all my projects, never use npm.")
    machine.configure(review__mode="strict")
    machine.prompt("In all my projects, never commit to main.")
    assert believed(machine.project) == believed(machine.folder("blog")) == [rule]
