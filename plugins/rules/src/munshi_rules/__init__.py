"""Finds the rules, decisions and facts that people state in ordinary English, with no model."""

from collections.abc import Iterable, Sequence

from munshi import Amendment, Claim, Episode, Extractor, Finding, Kind, Relation, hookimpl

munshi_api = 1


class EnglishRules(Extractor):
    """The built-in extractor. Its modules load on first use, as most hooks carry no prompt."""

    name = "rules"

    def extract(self, episode: Episode) -> Iterable[Finding | Amendment]:
        from munshi_rules.reading import read

        return read(episode)

    def looks_lasting(self, episode: Episode) -> bool:
        from munshi_rules.hints import looks_lasting

        return looks_lasting(episode)

    def classify(self, text: str) -> Kind:
        from munshi_rules.moods import kind_of

        return kind_of(text)

    def annotate(self, claim: Claim) -> Claim:
        from munshi_rules.details import annotate

        return annotate(claim)

    def relate(self, old: Claim, new: Claim) -> Relation | None:
        from munshi_rules.relations import relate

        return relate(old, new)


@hookimpl
def munshi_extractors() -> Sequence[Extractor]:
    return [EnglishRules()]
