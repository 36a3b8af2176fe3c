"""Says why a page is a hit."""

from PySide6.QtWidgets import QFrame

from desktop import wording
from desktop.widgets import bar, column, empty, label, say, table
from retrieval import stages
from retrieval.records import Hit
from retrieval.text.display import plain

_WORDS, _PLACES, _PASSAGE = 6, 3, 200


def _reason(hit: Hit) -> str:
    reasons = [one.reason for one in stages.ranking() if one.name in hit.matched] or ["the filters"]
    sentence = f"Found by {wording.listed(reasons)}."
    if hit.closest:
        return f"{sentence} The phrase is on no page, and this one only comes close."
    return f"{sentence} The match is weak." if hit.weak else sentence


class Why(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "top")
        self.reason = label(role="strong", wrap=True)
        self.passage = label(role="muted", wrap=True)
        self._places = label(role="small", wrap=True)
        self._weights = table(16, 4)
        self._explained: Hit | bool | None = False
        parts = (self.reason, self.passage, self._weights, self._places)
        self.setLayout(column(*parts, margins=(18, 12, 18, 14)))

    def explain(self, hit: Hit | None) -> None:
        if hit is self._explained:
            return
        self._explained = hit
        self.reason.setText(
            _reason(hit) if hit else "This page is not the hit. Choose a hit to see why it was found."
        )
        passage = plain(" ".join(hit.passage.split())) if hit else ""
        say(self.passage, passage and f"“{passage[:_PASSAGE]}{'…' if len(passage) > _PASSAGE else ''}”")
        places = hit.other_places if hit else ()
        named = [f"{wording.folder(place.path)}, {wording.page(place.page)}" for place in places[:_PLACES]]
        rest = f" and {len(places) - _PLACES:,} more" if len(places) > _PLACES else ""
        say(self._places, f"Also in {'; '.join(named)}{rest}" if places else "")
        empty(self._weights)
        weights = sorted(hit.weights.items(), key=lambda item: -item[1])[:_WORDS] if hit else []
        for number, (word, share) in enumerate(weights):
            text = f"{plain(word)[:24]}  {share:.0%}"
            meter = bar(text)
            meter.setValue(round(share * meter.maximum()))
            meter.setMaximumWidth(120)
            self._weights.addWidget(label(text, "small"), 0, number)
            self._weights.addWidget(meter, 1, number)
        for number in range(_WORDS + 1):
            self._weights.setColumnStretch(number, 1 if number == _WORDS else 0)
