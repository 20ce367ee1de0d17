"""Finds secrets that give themselves away: private keys, JWTs and vendors' tokens."""

import re
from collections.abc import Iterator

from munshi.text.secrets.patterns import Lazy
from munshi.text.secrets.values import Look, Span, look_of

_PRIVATE_KEY = Lazy(
    r"(?s)-----BEGIN [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----.*?"
    r"(?:-----END [A-Z\d ]{1,50}-----|\Z)"
)
# What is left of a private key when a host has cut off the start of a long output.
_END_OF_KEY = Lazy(
    r"(?m)(?:^[A-Za-z\d+/=]++\r?\n)++(?P<end>-----END [A-Z\d ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----)?"
)
_RUN = re.compile(r"(?<![\w.-])[\w.-]{16,}", re.ASCII)
_HAS_DIGIT_OR_CAPITALS = re.compile(r"\d|[A-Z][a-z]?[A-Z]")
_EXACT = (
    r"sk-(?:ant|proj|or|live|test|svcacct|admin)-[\w-]{12,}|[sr]k_(?:live|test|prod)_\w{10,}"
    r"|(?:gh[pousr]|github_pat|npm|hf|gsk|whsec|do[por]_v1|shp(?:at|ca|pa|ss))_"
    r"(?=\w{0,40}[A-Za-z\d]{20})\w+"
    r"|(?:gl(?:pat|rt|dt|ptt|cbt)|(?:xoxe\.)?xox[a-z]|xapp|xai|pypi)-"
    r"(?=[\w-]{0,80}[A-Z\d])[\w-]{16,}"
    r"|A[KS]IA[\dA-Z]{16}|AIza[\w-]{30,}|ya29\.[\w.-]{20,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,2000}\.eyJ[\w-]{8,}\.[\w-]*|AGE-SECRET-KEY-1\w{20,}"
    r"|(?:dapi|SK|key-)[\da-f]{32}\b(?:-\d)?|[\da-f]{32}-us\d{1,2}\b"
    r"|[MNO][\w-]{23,27}\.[\w-]{6}\.[\w-]{27,40}(?![\w.-])|pat[A-Za-z\d]{14}\.[\da-f]{64}"
)
# These count when what follows is random. The last is how most vendors make a prefix, new or old.
_PREFIX = (
    r"(?:ntn|r8|re|sbp|sntry[su]|gl(?:sa|c)|figd|pscale_[a-z]{2,5}|rnd|nf[pcou]|vc[pkiar]|fw|fo1"
    r"|fm[12]"
    r"|ops|ph[xs]|rubygems|lsv2_[a-z]{2}|wandb_v1|napi|npg|rpa|jina|tgp_v1|dd[a-z]{2}|cfut|bkua"
    r"|sgp|pnu"
    r"|CCIPAT|HRKU|PMAK|NRAK|GOCSPX|pplx|tvly|fc(?=-)|pa|pul|sq0[a-z]{3}|xkeysib|xsmtpsib|tfp"
    r"|ck|waka)[_-]"
    r"|hv[sbr]\.|dp\.(?:st|pt|ct|sa)\.|sl\.|dt0c01\.|atlasv1\.|AT[AC]TT|ATBB|AKCp|LTAI|EAA[A-Z]"
    r"|ABSK|cmVmdGtu"
    r"|LS0tLS1CRUdJTi|sk\.|(?:[a-z\d]{1,12}[_-])?(?:[a-z]{0,2}sk|[a-z]{0,3}(?:pat|api)"
    r"|[a-z]{0,6}key|secret"
    r"|token|tok|live|ak|oat)(?<!task)(?<!disk)(?<!mask)(?<!pk_live)[_-]"
)
_VENDOR = Lazy(
    rf"(?a)(?<![A-Za-z\d])(?:{_EXACT}|(?:{_PREFIX})(?P<rest>"
    rf"(?=[\w-]{{0,40}}[A-Za-z\d]{{12}})[\w-]{{20,}}"
    r"(?:\.[\w-]{16,})*))"
)
_TELEGRAM = Lazy(r"(?a)\d{8,10}:AA[\w-]{30,}")
_GOOGLE_OR_AZURE = Lazy(r"(?a)\b1//0[\w-]{40,}|[\w~.-]{3}\dQ~[\w~.-]{31,34}")
_PASSWORD_HASH = Lazy(r"\$(?:2[aby]|argon2i?d?|apr1|[156y])\$[\w$=,./+]{20,}")


def of_known_shape(text: str) -> Iterator[Span]:
    """Yield the secrets that are known by their shape, and so need no label."""
    if "PRIVATE KEY" in text:
        yield from (match.span() for match in _PRIVATE_KEY.re.finditer(text))
        yield from (match.span() for match in _END_OF_KEY.re.finditer(text) if match["end"])
    if ":AA" in text:
        yield from (match.span() for match in _TELEGRAM.re.finditer(text))
    if "1//0" in text or "Q~" in text:
        yield from (match.span() for match in _GOOGLE_OR_AZURE.re.finditer(text))
    if "$" in text:
        yield from (match.span() for match in _PASSWORD_HASH.re.finditer(text))
    for run in _RUN.finditer(text):
        if _HAS_DIGIT_OR_CAPITALS.search(run[0]) or len(run[0]) > 30:
            for match in _VENDOR.re.finditer(text, *run.span()):
                if not match["rest"] or _is_random(match["rest"][:120]):
                    yield match.span()


def _is_random(rest: str) -> bool:
    """Say whether a token's tail is random, even where it happens to read as words."""
    is_jumbled = (
        re.search(r"[A-Za-z\d]{20}", rest) and len(re.findall(r"\d+|[a-z][A-Z]{2}", rest)) > 2
    )
    return bool(is_jumbled) or look_of(rest) is Look.RANDOM
