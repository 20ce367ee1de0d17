"""The words that the extractor knows."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


VERBS = _words(
    """add allow annotate answer apply ask assume avoid be begin branch build bump bypass cache call
    capitalise capitalize catch change check choose clean close comment commit compare configure
    confirm convert copy create declare define delete deploy describe disable do document drop edit
    emit enable encode encrypt end ensure escape explain export expose favor favour fetch fix follow
    force force-push format generate give go group handle hard-code hardcode hash ignore implement
    import include indent install keep label leave let limit link lint list load lock log make mark
    mention merge migrate mock modify move mutate name open order parse pass pin place prefer prefix
    print publish push put quote raise read rebase refactor reference release rely remove rename
    reply report require respond retry return review rewrite round run sanitize save send separate
    set share ship show sign skip sort specify spell split squash start stick store suffix summarise
    summarize swallow tag talk tell test throw touch treat trust try type update upgrade use
    validate verify wait work wrap write"""
)

# Of each family, one project uses one for one purpose. After the colon: other spellings.
CHOICES = {
    "database": "postgres:postgresql mysql mariadb sqlite:sqlite3 mongodb:mongo dynamodb mssql",
    "javascript package manager": "npm yarn pnpm",
    "python package manager": "pip poetry uv pipenv pdm conda",
    "python test runner": "pytest unittest",
    "javascript test runner": "jest vitest mocha jasmine",
    "browser test runner": "playwright cypress selenium",
    "python formatter": "black yapf autopep8",
    "python linter": "flake8 pylint ruff",
    "python type checker": "mypy pyright",
    "python web framework": "django flask fastapi",
    "frontend framework": "react vue svelte angular",
    "bundler": "webpack vite rollup esbuild",
    "message broker": "kafka rabbitmq sqs nats",
    "cache": "redis memcached valkey",
    "cloud": "aws gcp azure",
    "indentation": "tabs:tab spaces",
    "quotes": "single_quotes double_quotes",
    "case": "snake_case camelcase:camel_case pascalcase:pascal_case kebab-case:kebab_case",
    "spelling": "british american",
    "time zone": "utc local_time",
    "weekday": " ".join(f"{d}day:{d}days" for d in ("mon", "tues", "wednes", "thurs", "fri")),
    "language": "english german french spanish portuguese italian dutch japanese chinese hindi",
}
CHOICE_OF = {
    spelling: (family, member.partition(":")[0])
    for family, members in CHOICES.items()
    for member in members.split()
    for spelling in member.split(":")
}
# A project may well use several of one of these, so only a stated change replaces a member.
COMPATIBLE = {"python linter", "python type checker", "cloud", "weekday", "language"}
# Whatever "is" one of these has only one: "the default branch is main".
SINGLE_VALUED = _words(
    """account address branch bucket channel domain endpoint host hostname lead manager maintainer
    name namespace owner path prefix provider region registry server url zone"""
)
# Words that name a family, and so add nothing to a claim that names one of its members.
FAMILY_WORDS = _words(
    """cache caching database db engine package packages manager management install installs
    installing dependencies dependency runner framework formatter formatting linter linting indent
    indentation indenting spelling style broker store stored storage tool library"""
)

# A number after one of these is a value. After another noun it is a name, as in "shard 4".
QUANTITY_CUES = _words(
    """= above are at be below by count depth exceed is least length level limit max maximum min
    minimum most now of on over port retries size than threshold timeout to ttl under use uses
    using version was width within"""
)
UNITS = _words(
    """% attempts bytes characters chars columns connections gb kb lines mb min percent replicas
    retries rows sec space spaces threads times weeks workers"""
)
SECONDS_IN = {"ms": 0.001, "s": 1, "second": 1, "minute": 60, "hour": 3600, "day": 86_400}
VERSIONED = _words("python node nodejs java go ruby php rust typescript ubuntu debian dotnet")

PHRASE_OPENERS = _words(
    """, ; after and as at before but by for from if in into of on or so to under via when while
    with"""
)
SYNONYMS = {"naming": "name", "begin": "start", "prefix": "start", "suffix": "end"}
# The first of each pair is the second, negated.
OPPOSITES = {"disable": "enable", "disabled": "enable", "forbid": "allow", "exclude": "include"}
NEGATIONS = _words("never not no don't dont doesn't shouldn't mustn't cannot can't avoid stop")

# Words that say how firmly or how newly a thing is said, and nothing of its subject.
FILLER = _words(
    """actually additionally adopt agreed always anymore based bumped change changed choose chose
    chosen code codebase coding consistently convention conventions decided decision default do
    ensure ever every everywhere follow forward future go going henceforth i'd i'll increased
    instead keep kindly let's like longer lowered make migrate migrated migrating move moved moving
    must need new next now only onwards our please pls prefer preferred project raised rather really
    reduced remember repo repository rule running runs set settled should stick style sure switch
    switched switching team update updated upgrade upgraded use used uses using want we'll we're
    we've went you'll you're"""
)
