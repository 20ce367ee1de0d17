"""Finds the words and identifiers that announce a secret, in several languages."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from munshi.text.secrets.patterns import any_of
from munshi.text.secrets.values import words_of


class Kind(IntEnum):
    """What a label announces."""

    KEY = 1
    """A key. The word often means something else, so only a random value counts."""
    TOKEN = 2
    """Something that a machine made."""
    PASSWORD = 3
    """Something that a person chose, which may look like anything."""


class Label(NamedTuple):
    """A whole word or identifier, such as `DB_PASSWORD_PROD`, and its place in the text."""

    start: int
    stop: int
    name: str
    kind: Kind


_PASSWORDS = (
    "password|passwd|passphrase|passcode|passwort|kennwort|mot de passe|contraseña|contrasena"
    "|seed phrase|recovery phrase|wachtwoord|lösenord|losenord"
    "|adgangskode|passord|salasana|hasło|haslo|jelszó|şifre|parola"
    "|kata sandi|mật khẩu|парол|κωδικός"
    "|סיסמ|كلمة المرور|كلمة السر|رمز عبور|पासवर्ड"
    "|รหัสผ่าน"
    "|密码|密碼|口令|パスワード|暗証番号|비밀번호|비번|암호"
)
_TOKENS = (
    "secret|token|recovery code|backup code|access code|credential|apikey|geheimnis"
    "|токен|секрет|密钥|秘钥|密鑰|金鑰|令牌|トークン|토큰"
)
_KEYS = "schlüssel|clé|chiave|sleutel|klucz|anahtar|ключ|キー|鍵|키"
# These are found inside other words too, so they count only as whole words of a name.
_WORDS = {
    **dict.fromkeys(("pass", "pwd", "pw", "psk", "pin", "mdp", "senha", "heslo"), Kind.PASSWORD),
    **dict.fromkeys(("identified", "clave", "securestring"), Kind.PASSWORD),
    **dict.fromkeys(("creds", "bearer", "authorization", "jeton"), Kind.TOKEN),
    **dict.fromkeys(("key", "keys", "auth", "salt", "sig", "signature", "chave"), Kind.KEY),
    **dict.fromkeys(("pat", "jwt", "hmac", "pepper", "sessionid", "phpsessid"), Kind.KEY),
    **dict.fromkeys(("jsessionid", "sid", "signing"), Kind.KEY),
}
_PROGRAMS_PASS = re.compile(
    r"(?:db|pg|sql|bind|admin|root|user|store|key|require|smtp|ftp|mail)(?:pass|pwd?)|masterauth"
)
_KINDS_OF_KEY = frozenset(
    "api access secret private account signing encryption master license licence app client "  # noqa: SIM905
    "subscription auth deploy admin service shared".split()
)
_STEMS = ((_PASSWORDS, Kind.PASSWORD), (_TOKENS, Kind.TOKEN), (_KEYS, Kind.KEY))
_KIND_OF_STEM = {stem: kind for stems, kind in _STEMS for stem in stems.split("|")}
_HINT = re.compile(
    any_of([*_KIND_OF_STEM, *_WORDS]) + "(?<!pat(?=[a-z]))(?<!pin(?=g))(?<!si[dg](?=[en]))"
)
_IDENTIFIER = re.compile(r"[A-Za-z\d_]*(?:[.-][A-Za-z\d_]+)*")
_ENDING = re.compile(r"[a-zà-ɏа-я]{0,4}")
# After a label, these make it the name of something about the secret: `TOKEN_URL`.
_ABOUT = frozenset(
    """url uri endpoint path file dir name names id ids type kind length len size min max count
    limit ttl expiry expires expiration timeout lifetime age policy regex pattern field label
    header prefix format version algorithm alg hasher encoder arn ref usage budget index error
    message hint placeholder reset rounds mode method provider store manager at stdin rate
    class service controller input fingerprint strength host port user username email""".split()  # noqa: SIM905
)
_NOT_SECRET = frozenset(
    """public publishable pub primary foreign partition sort cache idempotency object row routing
    page next continuation cancellation eos bos pad unk max design color existing""".split()  # noqa: SIM905
)


def labels_in(text: str, lowered: str) -> Iterator[Label]:
    """Yield the labels in a text, in order. `lowered` is the same text in lower case."""
    stop = 0
    for hint in _HINT.finditer(lowered):
        if hint.start() < stop:
            continue
        before = text[max(stop, hint.start() - 60) : hint.start()]
        start = hint.start() - _length(_IDENTIFIER, before[::-1])
        if hint[0].isascii() and " " not in hint[0]:
            stop = hint.start() + _length(_IDENTIFIER, text[hint.start() : hint.start() + 80])
            kind = kind_of(text[start:stop])
        else:
            start, stop = (
                hint.start(),
                hint.end() + _length(_ENDING, lowered[hint.end() : hint.end() + 4]),
            )
            kind = _KIND_OF_STEM.get(hint[0])
        if text.endswith("--- PASS", 0, stop):
            continue  # A test's result.
        if hint[0] == "identified" and not lowered.startswith((" by ", " with "), stop):
            continue
        if kind is Kind.KEY:
            earlier = lowered[max(0, start - 14) : start].split()[-1:]
            if not _NOT_SECRET.isdisjoint(earlier):
                continue
            kind = kind if _KINDS_OF_KEY.isdisjoint(earlier) else Kind.TOKEN
        if kind:
            yield Label(start, stop, text[start:stop], kind)


@lru_cache(maxsize=512)
def kind_of(name: str) -> Kind | None:
    """Return the kind of secret that an identifier announces, if any."""
    if name.lower() == "1password":
        return None
    found, words = None, words_of(name.replace("SecureString", "Securestring"))
    for earlier, word in zip(["", *words], words, strict=False):
        if kind := _kind_of_word(word, earlier):
            found = None if earlier in _NOT_SECRET else max(kind, found or kind)
        elif word in _ABOUT:
            found = None
    return found


def _kind_of_word(word: str, earlier: str) -> Kind | None:
    if word.endswith("key") and (word[:-3] or earlier) in _KINDS_OF_KEY:
        return Kind.TOKEN
    if _PROGRAMS_PASS.fullmatch(word):
        return Kind.PASSWORD
    stems = (kind for stem, kind in _KIND_OF_STEM.items() if word.removesuffix("s").endswith(stem))
    return _WORDS.get(word) or next(stems, None)


def _length(pattern: re.Pattern[str], text: str) -> int:
    return match.end() if (match := pattern.match(text)) else 0
