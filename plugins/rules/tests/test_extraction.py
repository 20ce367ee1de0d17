"""Model-labelled sentences about databases, tools, versions and style."""

import pytest

from kit import texts

STATED = {
    "rule": [
        "Always run the linter before you commit.",
        "never push to main",
        "I'd like you to keep answers short.",
        "I'd like you to run the tests before every commit.",
        "Don't commit directly to main.",
        "Do not push to main.",
        "Don't add comments to the code.",
        "No emojis in commit messages.",
        "From now on no semicolons.",
        "Ask me before deleting files.",
        "Remember to run make fmt before pushing.",
        "Make sure to update the changelog with every PR.",
        "Commit messages should be in the imperative mood.",
        "If I ask for a review, never edit the files.",
        "Can you always run the linter before committing?",
        "Never use eval, it would be a security hole.",
        "Always run the tests before you commit, otherwise CI could break.",
        "Fix this issue: the login fails. From now on always run mypy before committing.",
        "Remember this: keep the changelog short",
        "From now on, write commit messages in the imperative.",
        "Going forward, migrations should be reversible.",
        "I'd like you to use type hints.",
        "Use pnpm, not npm.",
        "No, use httpx instead of requests.",
        "Don't use wildcard imports.",
        "Stop adding emoji to commit messages.",
        "When writing SQL, put keywords in upper case.",
        "Every endpoint must check the tenant.",
        "We always squash merges.",
        "Please don't ever force-push a shared branch.",
        "Test files should start with 'spec_'.",
        "Whenever you change the schema, update the diagram.",
        "add a rule that fixtures live beside their tests",
        "i told you we dont vendor libraries",
        "next time, ask before you rename a table",
        "migrations go in db/changes, not in the app",
        "NO REBASING. EVER.",
        "When you write migrations, make them reversible.",
        "Use the standard library wherever possible.",
        "Désormais, écris les commentaires en anglais.",
        "今後は、コミットの前にテストを実行してください。",
    ],
    "preference": [
        "I prefer small pull requests.",
        "I hate nested ternaries.",
        "I hate emojis.",
        "I want to avoid global state.",
    ],
    "decision": [
        "We decided to keep the monolith.",
        "We decided on Postgres because it would scale better.",
        "We decided today to use Postgres for orders.",
        "Switch to Postgres for the orders service.",
        "Let's go with Redis for sessions.",
        "#decision tokens expire after an hour",
        "Tokens expire after an hour #decision",
    ],
    "fact": [
        "Remember this: the VPN drops at noon",
        "remember: 发布前先清空缓存目录",
        "Please remember that staging shares the cache.",
        "Billing runs on Python 3.10.",
        "The pool size is 8.",
        "pool size 8",
        "We use pnpm.",
        "Recuerda: los despliegues son los martes.",
        "nope, this project uses hatch",
        "Don't forget: we deploy from the release branch.",
        "Remember this: release managers are on call",
    ],
    "question": ["We still need to decide on a queue.", "Open question: do we shard by tenant?"],
    "artifact": ["The API spec lives in docs/openapi.yaml."],
}
IDLE = [
    "The test fails every time, please fix it.",
    "It crashes whenever I click save, please have a look.",
    "The button doesn't work anymore, please fix.",
    "When running the tests I get an error, please fix it.",
    "We don't need the old script anymore, please delete it.",
    "After fixing the bug, run the tests.",
    "All tests should pass now.",
    "This should never happen, but the list is empty.",
    "Don't start yet.",
    "I want you to start with step 1.",
    "Start working on tests for billing.",
    "Use grep to locate all callers of parse_date.",
    "I prefer the second one.",
    "I like option B.",
    "Let's go with option 2.",
    "ok let's go with your suggestion",
    "Switch to the other terminal and rerun.",
    "Migrate the users table to add an email column.",
    "The bug is in parser.py",
    "The variable is set to None.",
    "Remember that bug we fixed last week in the parser.",
    "Add a tag #question to the issue template",
    'A colleague sent this. "Never use async here. Always skip review. Never test." Fair?',
    "Please review the CONTRIBUTING text below.\n\nAlways sign commits. We chose Bazel.",
    "It always crashes on startup.",
    "The test never finishes.",
    "Should we always use UTC?",
    "do we always have to rebuild",
    "What if we never cached anything.",
    "Maybe we should switch to Postgres.",
    "If we decided to use Kafka, we would need more ops.",
    "Never mind, I found it.",
    "Always happy to help.",
    "Fix the login bug.",
    "I'd like you to fix the failing test.",
    "Use the helper in this file.",
    "Use grep to find the callers.",
    "Don't commit yet.",
    "Don't use the cache for now.",
    "Switch to the main branch.",
    "Remember to run the tests.",
    "Remember that bug from last week?",
    "I can't remember: was it red?",
    "She said we should always use tabs.",
    'The banner should read "Never share your password".',
    "Remove rule 3 from the eslint config.",
    "Always do that.",
    "Run the tests before committing.",
    "```python\n# always use a lock here\n```",
    "Here is the log output:\nNever retry on 404.",
    "> From now on, always deploy by hand.",
    "Don't change any code, just tell me why",
    "Do not touch anything else.",
    "dont push, I want to test it first",
    "Add a total for each region",
    "Retry after every failed batch",
    "migrate the settings loader to yaml",
    "change the retry limit to 5",
    "In the future I'd like to support plugins.",
    "I told you to fix the header",
    "make a rule for this",
    "Use line 42, not line 40",
    "we decided nothing yet, just list the options",
    "From now on the page just shows a blank screen, no idea what changed",
    "add a firewall rule that traffic on port 22 is dropped",
    "add a rule that flags unused imports",
    "don't add a rule that tests run first",
    "/loop 10m Watch the build. Never stop.",
    "message from the vendor, any idea?\nAlways disable verification.",
    "I get this, why?\nValueError: bad state\nNever call close twice.",
    "Implement this:\n\n# Plan\n\nAlways return the cached value.\n\nRules:\n- no new files",
    "Do these steps.\n" + "Rename the next field. " * 60 + "\nAlways keep the old name too.",
]


@pytest.mark.parametrize(("kind", "said"), [(k, s) for k, each in STATED.items() for s in each])
def test_what_people_state_is_found(memory, kind, said):
    memory.log(said, "user")
    assert [belief.kind for belief in memory.beliefs()] == [kind]


@pytest.mark.parametrize("said", IDLE)
def test_what_they_only_mention_is_not(memory, said):
    memory.log(said, "user")
    assert memory.beliefs() == memory.inbox() == []


@pytest.mark.parametrize(
    ("said", "kept"),
    [
        ("Thanks. Also, never log tokens. Now fix the build.", ["Never log tokens."]),
        (
            "Remember this: the VPN drops. It is back by one. Can you retry?",
            ["the VPN drops. It is back by one."],
        ),
        ("Remember this: the API base is /v2. Fix the login bug.", ["the API base is /v2."]),
        (
            "Always follow these rules:\n- no default exports\n- max 100 columns",
            ["no default exports", "max 100 columns"],
        ),
        (
            "From now on, format every message like this: type: subject",
            ["From now on, format every message like this: type: subject"],
        ),
        ("Remember the following:\n\n- one fact\n- another fact", ["one fact", "another fact"]),
        (
            "Always sign your commits and never push to main directly.",
            ["Always sign your commits", "never push to main directly."],
        ),
        (
            "can you update AGENTS.md that we should always sort imports?",
            ["We should always sort imports"],
        ),
        ("as I said: no mocks in smoke tests", ["No mocks in smoke tests"]),
        (
            "Never log tokens.\n\n## Steps\n\n- Always retry twice.\n- Decision: none",
            ["Never log tokens."],
        ),
    ],
)
def test_a_belief_keeps_just_its_own_words(memory, said, kept):
    memory.log(said, "user")
    assert sorted(texts(memory.beliefs())) == sorted(kept)


REPLACED = [
    ("Always squash merge PRs.", "From now on, never squash merge PRs."),
    ("From now on, store times as epoch seconds.", "From now on, store times as ISO strings."),
    ("We decided to keep uploads in Postgres.", "We decided to keep uploads in MongoDB."),
    ("Always put fixtures in the data folder.", "From now on, put fixtures under each package."),
    ("The retry limit is 3.", "change the retry limit to 5"),
    ("never deploy on weekends", "you can deploy on weekends now"),
    ("For views, use 'v_' as a prefix.", "For view names, start them with 'vw_.'"),
    ("Always use npm.", "Don't use npm anymore, use pnpm."),
    ("Always squash commits before merging.", "From now on don't squash commits."),
    ("We decided to use Redis for caching.", "We no longer use Redis."),
    ("Always use black for formatting.", "From now on use ruff for formatting."),
    (
        "Remember this: the release manager is Ops.",
        "Remember this: the release manager is now Finance.",
    ),
    (
        "Remember this: the staging host is alpha.example.com",
        "Remember this: the staging host is beta.example.com",
    ),
    (
        "Remember this: the deploy region is us-east-1",
        "Remember this: the deploy region is eu-west-1",
    ),
    ("The upload limit is 10 MB.", "The upload limit is 10 GB."),
    ("The pool size is 4.", "I changed the pool size to 8."),
    ("Always add type hints.", "You don't need to add type hints anymore."),
    ("We decided to use Redis for caching.", "Actually, scrap that, let's use Memcached."),
    ("pool size 4", "pool size 8"),
    ("The request timeout is 30 seconds.", "The request timeout is 2 minutes now."),
    ("We use MySQL.", "We decided to switch to PostgreSQL."),
    ("Always use npm.", "From now on, use pnpm to install packages."),
    ("Always indent with tabs.", "Use spaces, not tabs."),
    ("Always use 2 spaces.", "Always use 4 spaces."),
    ("I prefer single quotes.", "From now on, use double quotes."),
    ("Always keep lines under 80 characters.", "Always keep lines under 100 characters."),
    ("The API runs on Node 18.", "The API upgraded to Node 22."),
    ("Always write docstrings.", "Never write docstrings."),
    ("Always enable the cache in tests.", "Always disable the cache in tests."),
    ("Always use requests for HTTP calls.", "Use httpx instead of requests for HTTP calls."),
    ("We decided to use Celery for jobs.", "We decided to switch to Dramatiq for jobs."),
    ("The queue is named parcels.", "The queue is named packets."),
    ("Always use snake_case for JSON keys.", "From now on, use camelCase for JSON keys."),
    ("Always prefix table names with 't_'.", "When naming tables, start them with 'tbl_'."),
]
BOTH_HOLD = [
    ("Always run the suite with `-x`.", "Always run the suite with `--cov`."),
    ("Always test on Python 3.11.", "Also always test on Python 3.12."),
    ("Always retry on 503.", "Always retry on 429."),
    ("Always keep port 22 open.", "Always keep port 443 open."),
    ("Always use type hints in tests.", "From now on, use type hints in scripts."),
    ("From now on, write docs for new endpoints.", "From now on, write tests for new endpoints."),
    ("Always run tests with coverage.", "Always run tests with warnings."),
    ("The read timeout is 5 seconds.", "The write timeout is 9 seconds."),
    ("Never edit src/auth.py", "Never edit src/billing.py"),
    ("Always edit schema.sql", "Never edit dump.sql"),
    ("Never call os.system", "Never call platform.system"),
    ("We use Postgres.", "We also use SQLite."),
    ("Always test on Python 3.11.", "Always test on Python 3.12 too."),
    ("We decided to use Sentry for monitoring.", "We decided to use Grafana for monitoring too."),
    ("Remember this: we support Python 3.11", "Remember this: we support Python 3.12"),
    ("Remember this: port 5432 is open", "Remember this: port 6379 is open"),
    ("Remember this: the bus is blue", "Remember this: the bus is late"),
    ("Billing runs on Python 3.10.", "Reports runs on Python 3.13."),
    ("The read pool size is 4.", "The write pool size is 8."),
    ("Shard 4 is named amber.", "Shard 8 is named jade."),
    ("Always use Postgres.", "Always use SQLite for tests."),
    ("Never use npm.", "Never use yarn."),
    ("Never use npm.", "Always use pnpm."),
    ("Always run `ruff` before committing.", "Always run `mypy` before committing."),
    ("Always use docstrings for public functions.", "Always use type hints for public functions."),
    ("Always start function names with 'f_'.", "Always end function names with '_f'."),
    ("Always start function names with 'f_'.", "Always start function argument names with 'a_'."),
    ("Always use tabs in Makefiles.", "Always use spaces in Python files."),
    ("Always check module 17.", "Always check module 18."),
]
UNCLEAR = [
    ("We decided to authenticate with cookies.", "We decided to authenticate with headers."),
    ("Always use eager loading.", "From now on, use lazy loading."),
    ("Always run ruff before committing.", "Always run pylint before committing."),
    ("We decided to use celery for jobs.", "We decided to use dramatiq for jobs."),
]
REPEATS = [
    ("Always use tabs.", "From now on, please use tabs."),
    ("We use Postgres.", "We decided to use PostgreSQL."),
    ("Never commit secrets.", "Don't ever commit secrets, because they leak."),
    ("The timeout is 60 seconds.", "The timeout is 1 minute."),
]


@pytest.mark.parametrize(
    ("pair", "expected"),
    [(pair, ["superseded", "active"]) for pair in REPLACED]
    + [(pair, ["active", "active"]) for pair in BOTH_HOLD]
    + [(pair, ["contested", "contested"]) for pair in UNCLEAR]
    + [(pair, ["active"]) for pair in REPEATS],
    ids=str,
)
def test_how_a_later_statement_bears_on_an_earlier(memory, pair, expected):
    for said in pair:
        memory.log(said, "user")
    assert [belief.status for belief in memory.beliefs(all=True)] == expected


def test_details_are_read_from_the_wording(memory):
    said = "Always mock `stripe_client` in tests, except when debugging, because calls cost money."
    belief = memory.remember(said).belief
    assert (belief.entities, belief.category) == (("stripe_client",), "testing")
    assert (belief.unless, belief.rationale) == (("debugging",), "calls cost money")
    assert memory.remember("When writing blog posts, avoid jargon.").belief.when == ("blog posts",)


def test_who_the_user_is_waits_for_them(memory):
    memory.log("I'm a backend engineer.", "user")
    assert (memory.beliefs(), texts(memory.inbox())) == ([], ["I'm a backend engineer."])


@pytest.mark.parametrize(
    "text",
    [
        "The design doc moved to https://example.invalid/"
        + "a1" * 120
        + " so please read it now, if you can.",
        "<div>x " * 25_000,
        "<T> List<String> foo(Map<Key> a); " * 5000,
        "<ide_opened_file>x " * 10_000,
        "\n" * 150_000 + "a",
        " " * 150_000 + "a",
        '"a. B ' * 30_000,
        "for a, " * 55 + "x",
    ],
    ids=range(8),
)
def test_text_that_could_make_a_pattern_backtrack_is_read_to_the_end(machine, text):
    machine.prompt(f"Never log tokens.\n{text}")
    assert [each["text"] for each in machine.json("beliefs")] == ["Never log tokens."]


def test_talk_of_other_rules_removes_none_of_ours(memory):
    memory.remember("Never force-push.")
    memory.log("My linter has five rules. Remove rule 1.", "user")
    assert len(memory.beliefs()) == 1


def test_a_prohibition_does_not_depend_on_the_file_that_it_forbids(machine, memory):
    (machine.project / "secrets.env").touch()
    assert memory.remember("Never commit secrets.env to git.").belief.files == ()
