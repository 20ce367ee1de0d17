"""Judges whether a value looks like a secret or like code, whatever stands around it."""

import re
from enum import IntEnum

from munshi.text.secrets.patterns import Lazy

MASK = "[redacted]"
Span = tuple[int, int]


class Look(IntEnum):
    """How much a value looks like a secret. The less it does, the plainer its label must be."""

    CODE = 0
    """A reference, a call, a placeholder, a path, a quantity or a common word."""
    WORDS = 1
    """Letters alone: `opensesame`, `next_item`."""
    NAME = 2
    """Words and numbers, joined as names are: `prod-db-2024`."""
    MIXED = 3
    """Letters with digits or symbols, as people make passwords: `hunter22`."""
    RANDOM = 4
    """Long, and made by a machine."""


_CODE = Lazy(
    r"""(?x)
    # Variables, templates and flags.
      \$(?:[A-Z_][A-Z\d_]*|[A-Za-z_]+\d?|\d)(?![A-Za-z\d!#@%^&*$]).* | .*(?:\$[{(]|\{\{|\#\{).*
    | %\w+% | %[(\w]\w*\)s | [<{\[].*[>}\]] | [@:&*!+\\]{1,2}[A-Za-z_.]+ | --?[a-z][a-z-]*(?:=.*)?
    | [a-z][A-Za-z_]{2,}=(?:\{.*|[a-z]+|\d+)
    # Addresses, paths and packages.
    | [A-Za-z][\w+]*://.* | arn:aws.* | [\w.+-]+@[a-z\d-]+(?:\.[a-z\d-]+)*\.[a-z]{2,}
    | (?:~|\.\.?|\.[a-z]+|[A-Z]:)[/\\].* | /[a-z.][a-z\d_.-]*(?:/[\w.-]+)*/?
    | [\w./@-]+\.(?:[jt]sx?|[cm]js|py|rb|go|rs|java|cs|php|sh|md|txt|json|ya?ml|toml|env|pem|key
        |crt|p12|jks|log|html|sql|conf|xml|zip|png|jpg|pdf|csv|com|org|net|io|dev|test|local)
        (?:[:\#(/].*)?
    | @?[a-z][a-z-]*/[a-z][a-z-]*(?:@v?[\d.]+)?
    # Colours, dates, versions, tickets and quantities.
    | \#[\da-fA-F]{3,8} | \d{4}-\d\d-\d\d.* | [A-Z]{2,8}-\d{1,5}
    | [\^~<>=v]*\d+(?:[.:/,_-][\dx]+)+(?:[a-z%+]{1,3}|-[a-z.\d]+)?
    | \d{1,4}\+?(?:-[a-z-]+|[a-z]{1,2}|[KMG]i?B?|min|secs?|bits?|bytes?|chars?|days?|hours?|%)
    # What is hidden already.
    | .*(?:\.\.\.|…|\*\*\*|[xX]{5}|•••).* | \W+
    """
)
_CALL = Lazy(
    r"[&*!]?(?:[A-Za-z_$]\w*(?:\.|\?\.|!\.|::|->))*[A-Za-z_]+(?:\d{2,3}[a-z]*)?!?(?:[(\[<](?:\Z|.*[)\]>(\[]|[\w.]+\Z))"
)
_MEMBER = Lazy(
    r"[a-z_$][A-Za-z_]*\d?(?:(?:\.|\?\.|::|->)[A-Za-z_]+\d?)+!?|[A-Z][A-Za-z]+(?:\.|::)[A-Z][\w.]*"
)
# Names of technology, whose digits say nothing about a secret.
_TERM = Lazy(
    r"(?i)(?<![a-z\d])(?:(?:sha|md|aes|rsa|[hrep]s|base|utf|u?int|[uif]|float|pkcs|pbkdf|argon|oauth"
    r"|ipv|tls|http|ed|x|v|s|ec|es|ts|cs|rfc|iso|auth|gpt|python|py|node|java|win|windows|ios|android"
    r"|ubuntu|sqlite|psycopg|boto|fido|chacha|blake|secp|cl|p|k|h|e|a|l|log|neo|route)"
    r"-?(?:\d{1,3}|25519|\d{4}(?=\Z))(?:id|mb4|[a-z]\d?)?|1password|[2m]fa|i18n)(?![a-z\d!@#$%])"
    r"|(?:web3|u?int(?:8|16|32|64)|e2e|sha256|base64|ed25519|oauth2|utf8)(?!\d)"
)
_PARTS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_NOISE = Lazy(r"(?!\$[{(]|\{\{|\$[A-Z_]{3}|\w+://)(?=.*[A-Z])(?=.*[a-z])[!#-&(-~]{12,120}")
_VOWEL = re.compile("[aeiouyAEIOUY]")
_CLUSTER = re.compile("[^aeiouyAEIOUY]{5}")
_NAME = Lazy(
    r"(?:[a-z]+\d{0,2}[a-z]?|\d+[a-z]?)(?:[_./:-]+(?:[a-z]+\d{0,2}[a-z]?|\d+[a-z]?))+|[A-Z\d]+(?:_[A-Z\d]+)+"
)
_CHOSEN = Lazy(r"[a-z]{2,}(?:[_.-][a-z]{3,})*[_.-]?\d{2,4}")  # Words and then a number.
_DIGEST = Lazy(
    r"[\da-f]{7,12}|[\da-f]{40}|(?:sha\d+[:-]).*|(?i:[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})"
)
_PLACEHOLDER = frozenset(
    "your here example placeholder dummy redacted todo xxx xxxx insert replace enter "  # noqa: SIM905
    "invalid required".split()
)
_LABELS = frozenset(
    "password passwords passwd pass passphrase pwd pw secret token key apikey credential "  # noqa: SIM905
    "credentials auth".split()
)
_COMMON = frozenset(
    """true false none null undefined string text bytes boolean bool integer number object varchar
    optional value input data args config env self this await async function lambda return const
    write read include omit same-origin always never default auto bearer basic empty blank wrong
    correct incorrect right fine okay good weak strong short long same different valid unknown
    hidden secure insecure safe unsafe plain plaintext cleartext clear public private there below
    above gone lost sent kept shown given written forgotten stolen broken reset unset stale
    mandatory necessary unique random simple complex temporary current ready present absent known
    somewhere elsewhere nothing something whatever case-sensitive bcrypt scrypt argon hash hashes
    prompt field fields form login user username email name error failure success manager policy
    flow page again later first also still just only then that what when where which with from
    into should must will would could cannot change update check done work works yours mine
    enough better worse longer shorter stronger weaker latest""".split()  # noqa: SIM905
)
_INFLECTED = Lazy(
    r"[A-Za-z][a-z-]{1,10}(?:ed|ing|ly|[ai]ble|ive|ous|tion|ment|less|ical|[ae]nt|ful|ary|ate)"
)


def look_of(value: str) -> Look:
    """Judge how much a value, given without its quotes, looks like a secret."""
    if is_noise(value):
        return Look.MIXED
    if re.fullmatch("[a-z]+!|[A-Z]+!", value):
        value = value[:-1]  # An exclamation.
    if (
        len(value) < 4
        or value.lower() in _COMMON
        or MASK[:-1] in value
        or _CODE.re.fullmatch(value)
    ):
        return Look.CODE
    if _is_random(value):
        return Look.RANDOM
    if _CALL.re.match(value) or _MEMBER.re.fullmatch(value):
        return Look.CODE
    words = words_of(value)
    plain = _TERM.re.sub("", value)
    if not _PLACEHOLDER.isdisjoint(words) and re.fullmatch(r"[A-Za-z_-]+\d?", value):
        return Look.CODE
    if len(value) >= 8 and value.isalpha() and _is_jumbled(value):
        return Look.MIXED
    if not re.search(r"\d|[!@#$%^&*+=?~].|.[!@#$%^&*+~]", plain):
        names_a_secret = words and words[-1] in _LABELS and (len(words) == 1 or "-" not in value)
        is_code = names_a_secret or (plain != value and not re.fullmatch(r"[a-z]{6,}\d+", value))
        return Look.CODE if is_code else Look.WORDS
    if value.isdecimal() or (_NAME.re.fullmatch(value) and not _CHOSEN.re.fullmatch(value)):
        return Look.NAME
    return Look.MIXED


def is_noise(value: str) -> bool:
    """Say whether a value looks made by a password manager, so that its symbols are not code."""
    if not _NOISE.re.fullmatch(value) or MASK[:-1] in value:
        return False
    return len(set(re.findall(r"[^\w/+=.:-]", value))) > 1 and _is_jumbled(value)


def words_of(name: str) -> list[str]:
    """Split an identifier into its words and numbers, in lower case."""
    return [part.lower() for part in _PARTS.findall(name)]


def names_a_label(value: str) -> bool:
    """Say whether a value has a word such as "password" in it, as messages and variables do."""
    return not _LABELS.isdisjoint(words_of(value))


def reads_as_prose(word: str) -> bool:
    """Say whether a word ends like one that describes a password: "expired", "mandatory"."""
    return bool(_INFLECTED.re.fullmatch(word))


def is_digest(value: str) -> bool:
    """Say whether a value could be a commit hash or a UUID, which is seldom a secret."""
    return bool(_DIGEST.re.fullmatch(value))


def _is_random(value: str) -> bool:
    return len(value) >= 16 and bool(re.fullmatch(r"[\w+/=.~%:|$-]+", value)) and _is_jumbled(value)


def _is_jumbled(value: str) -> bool:
    """Say whether a value falls into short runs of one case or of digits, and not into words."""
    parts = _PARTS.findall(value)
    in_words = sum(len(part) for part in parts if len(part) > 2 and _is_speakable(part))
    return len(parts) > 3 and in_words < 0.55 * sum(map(len, parts))


def _is_speakable(part: str) -> bool:
    if part.isdecimal():
        return len(part) == 8 and part.startswith("20")  # A date, as in a model's name.
    is_hex = not part.lower().strip("abcdef")
    return not is_hex and _VOWEL.search(part) is not None and not _CLUSTER.search(part)
