"""Finds secrets in shell commands, where a short flag or a position stands for the label."""

import re
from collections.abc import Iterator

from munshi.text.secrets.patterns import Lazy
from munshi.text.secrets.values import Look, Span, look_of

_WORD = r"(?:\"(?P<double>[^\"\n]{1,500})\"|'(?P<single>[^'\n]{1,500})'|(?P<bare>[^\s\"'`]+))"
_LATER = r"(?:[^\n|;]|(?<=\\)\n){0,300}?"
_USER = r"[\"']?[^\s:%]{1,100}"
_READS_A_SECRET = r"sudo -\w{0,3}S|-stdin|passwd|with-token|secrets? (?:set|put|create)|login|kinit"

# Programs, what leads from their name to the secret, and the lowest `Look` that counts.
_COMMANDS = [
    (r"mysql\w{0,8}|mariadb[\w-]{0,8}|7za?|unrar|rar", rf"{_LATER} -p(?![\d:]+\s)", Look.WORDS),
    (r"sshpass|mongo\w{0,8}|twine|cqlsh|neo4j|cypher-shell|login", rf"{_LATER} -p ?", Look.WORDS),
    (r"sqlcmd|bcp|zip|unzip|ipmitool|mosquitto_[ps]ub", rf"{_LATER} -P ?", Look.WORDS),
    (r"redis-cli|valkey-cli", rf"{_LATER} (?:-a|AUTH) ", Look.WORDS),
    (r"ldap[a-z]{3,6}|security", rf"{_LATER} -w ?", Look.WORDS),
    (r"ssh-keygen", rf"{_LATER} -[NP] ", Look.WORDS),
    (r"openssl", rf"{_LATER} (?:-k|passwd(?: -\w+)?) ", Look.WORDS),
    (
        r"curl|https?|xh|smbclient|lftp",
        rf"(?= ){_LATER} (?:-[uUa]|--user|--auth)[ =]?{_USER}[:%,]",
        Look.WORDS,
    ),
    (r"curl", rf"{_LATER} (?:-b|--cookie) (?=[\"']?[\w.-]{{1,60}}=)", Look.NAME),
    (r"curl", rf"{_LATER} (?:-u|--user) (?=\S{{16,200}}:[\"']?\s)", Look.RANDOM),
    (r"htpasswd", r" -\w{0,4}b\w{0,4}(?: \S{1,100}){1,2}? (?=\S+[ \t]*(?:$|[|;&>]))", Look.WORDS),
    (
        r"secrets?",
        rf" (?:set|create|put){_LATER} (?:-b|--body|--value|--from-literal=[\w.-]{{1,60}})[ =]",
        Look.WORDS,
    ),
    (r"rabbitmqctl|net", r" (?:add_user|change_password|user) \S{1,60} ", Look.MIXED),
    (r"sqlplus", r" (?:-\w )?\w{1,60}/(?=\S{1,100}@)", Look.WORDS),
    (r"login|unseal", " ", Look.RANDOM),
    (
        r"echo|printf",
        rf" (?:-[ne] |'%s' )?(?=[^\n|]{{1,500}}\|[^\n|]{{0,100}}?(?:{_READS_A_SECRET}))",
        Look.WORDS,
    ),
    (r"sudo|chpasswd|passwd|login", rf"{_LATER} <<< ?", Look.WORDS),
    # Any program that is given a user by one flag is given the password by the other.
    (r"-u|-U|--user|--username", r"[ =]\S{1,60} -[pP] ", Look.MIXED),
]
_PATTERNS = [
    (Lazy(rf"(?:{programs})\Z"), Lazy(rf"(?m){lead}{_WORD}"), look)
    for programs, lead, look in _COMMANDS
]
_PROGRAM = Lazy(rf"(?:{'|'.join(programs for programs, _, _ in _COMMANDS)})(?= )")
_HINT = re.compile(r" -| <<<| \| |login |unseal |sqlplus |rabbitmqctl |net user | AUTH ")


def in_commands(text: str) -> Iterator[Span]:
    """Yield the secrets that are arguments of known programs."""
    if not _HINT.search(text):
        return
    for program in _PROGRAM.re.finditer(text):
        if text[program.start() - 1 : program.start()].isalnum():
            continue
        for names, pattern, least in _PATTERNS:
            found = names.re.match(program[0]) and pattern.re.match(
                text, program.end(), program.end() + 4_000
            )
            if found and found.lastgroup and look_of(found[found.lastgroup][:120]) >= least:
                yield found.span(found.lastgroup)
