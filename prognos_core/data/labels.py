"""What readers see of clinical columns: their names, levels and units. None of it can change a number."""

import re

_RULE = re.compile(r"(.+?)\s*(!=|==|>=|<=|=|>|<)\s*([^<>=]+)")
_SIGNS = {"=": "", "==": "", "!=": "not ", ">=": "≥ ", "<=": "≤ ", ">": "> ", "<": "< "}
_ABBREVIATIONS = {"pos": "positive", "neg": "negative"}
_SNAKE_CASE = re.compile(r"[^\W_]+(_[^\W_]+)+")


def label_key(column: str, level: str | None = None) -> str:
    """The key in `labels` of a column's name, of a level's, or with the level '' of its unit."""
    return column if level is None else f"{column}\t{level}"


def level_text(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def class_words(name: str) -> str:
    """A signature's class: high_grade reads 'high grade', and ER_pos 'ER positive'."""
    if not _SNAKE_CASE.fullmatch(name := str(name)):
        return name
    first, *rest = name.split("_")
    return " ".join([first, *(_ABBREVIATIONS.get(word, word) for word in rest)])


def rule_column(rule: str) -> str:
    return parts[1] if (parts := _RULE.fullmatch(rule.strip())) else ""


class Labelled:
    """For a cohort, and for the card of a model that was trained on one."""

    labels: dict[str, str]

    @property
    def display_names(self) -> dict[str, str]:
        return self.labels

    def label(self, name: str) -> str:
        """What a reader sees of a column's name."""
        return self.display_names.get(name, name)

    def level(self, name: str, value: object) -> str:
        """What a reader sees of one of a column's values."""
        text = level_text(value)
        return self.display_names.get(label_key(name, text), text) if text else text

    def unit_of(self, name: str) -> str:
        return self.display_names.get(label_key(name, ""), "")

    def heading(self, name: str) -> str:
        """As in 'Age (years)'."""
        return f"{self.label(name)} ({unit})" if (unit := self.unit_of(name)) else self.label(name)

    def labels_of(self, *names: str) -> dict[str, str]:
        return {key: label for key, label in self.display_names.items() if key.partition("\t")[0] in names}

    def rule(self, text: str) -> str:
        """A filter in words: er=1 reads 'ER positive', and age>=50 'Age ≥ 50 years'."""
        if not (parts := _RULE.fullmatch(text.strip())):
            return text
        name, sign, values = parts.groups()
        levels = " or ".join(self.level(name, value.strip()) for value in values.split("|"))
        return f"{self.label(name)} {_SIGNS[sign]}{levels} {self.unit_of(name)}".strip()

    def term(self, name: str, term: str) -> str:
        """A regression's term that begins with the column's name, as 'er: 1 vs 0' and 'age (per unit)' do."""
        rest = term.removeprefix(name)
        if rest.startswith(": "):
            rest = ": " + " vs ".join(self.level(name, level) for level in rest[2:].split(" vs "))
        elif rest == " (per unit)" and (unit := self.unit_of(name)):
            rest = f" (per {re.sub(r'(?<=[a-z]{3})s$', '', unit)})"
        return self.label(name) + rest
