"""Pages held in memory, for trying `Answerer` without an index."""

from pathlib import Path

import numpy as np

from retrieval.errors import Refused, Unreadable
from retrieval.records import Hit, Place, Results
from retrieval.settings import Settings

REVENUE = Place(Path("/shared/report.pdf"), 7)
STAFF = Place(Path("/shared/staff.pdf"), 2)
SALARY = Place(Path("/private/salary.pdf"), 1)


class Shelf:
    """Every search finds all pages, in order. /private is marked "never send"."""

    def __init__(self, **settings):
        self.current = Settings(**{"answer_model": "seer", "folders_never_send": ("/private",), **settings})
        self.texts = {
            SALARY: "The salary is 98765 a year.",
            REVENUE: "Costs fell slightly. Revenue rose to 4,210 million in 2023. The outlook is calm.",
            STAFF: "The firm has 312 employees.",
        }
        self.offline = set()

    def settings(self):
        return self.current

    def search(self, query, *, limit, exhaustive=False, sendable_only=False):
        hits = tuple(
            Hit(place.path, place.page, 1.0, "", ("keyword",))
            for place in self.texts
            if self.may_send(place) or not sendable_only
        )
        return Results(query, hits[:limit], len(hits), {})

    def image(self, place, longest, sendable_only=False):
        if place in self.offline:
            raise Unreadable("its folder is offline")
        return np.full((longest, longest * 3 // 4, 3), 255, np.uint8)

    def text(self, place, sendable_only=False):
        if place not in self.texts:
            raise Refused("There is no such page.")
        return self.texts[place]

    def words(self, place):
        return ()

    def has_unread_pictures(self, place):
        return False

    def may_send(self, place):
        return place.path.parent != Path("/private")
