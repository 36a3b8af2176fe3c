"""Turns a query's filters, phrases and exclusions into the pages that it keeps to."""

import numpy as np

from retrieval.read.formats import FORMATS
from retrieval.store.catalog import Catalog
from retrieval.store.fulltext import expression, match_of
from retrieval.store.ids import NO_IDS
from retrieval.store.scope import Scope
from retrieval.text.query import Query, parse
from retrieval.text.reports import NO_FILE_PASSES, UNCONFIRMED

KINDS = {suffix: form.kind for suffix, form in FORMATS.items()}


def parsed(text: str, catalog: Catalog, sendable_only: bool) -> Query:
    """What may be sent must not tell which tags the withheld notes have, so there every #name is a tag."""
    confidential = sendable_only and catalog.withheld.in_force
    return parse(text, lambda name: confidential or catalog.filters.is_tag(name))


def resolve(query: Query, catalog: Catalog, sendable_only: bool = False) -> Scope:
    """`sendable_only` leaves out the withheld pages whatever the query says."""
    files = documents = required = pages = None
    notices: list[str] = []
    excluded = [catalog.fulltext.pages(expression(term.stems, term.prefix)) for term in query.excluded]
    if sendable_only and catalog.withheld.in_force:
        division = catalog.withheld.division()
        documents, pages = division.sendable, division.sendable_pages
        excluded.append(division.twins)
    if query.filters or query.lists:
        order = query.order if query.lists else ""
        passed, notices = catalog.filters.passing(query.filters, KINDS, order, private=not sendable_only)
        if documents is not None:
            sendable = set(documents.tolist())
            passed = [file for file in passed if file.document in sendable]
        lengths = {file.document: file.pages for file in passed}
        files, pages = frozenset(file.id for file in passed), sum(lengths.values())
        documents = np.fromiter(lengths, np.int64)
        if not passed and not notices:
            notices.append(NO_FILE_PASSES)
    if sendable_only and catalog.marks.unconfirmed:
        notices = [UNCONFIRMED]
    if query.phrases:
        required = catalog.fulltext.pages(" AND ".join(map(match_of, query.phrases)))
    return Scope(files, documents, required, np.concatenate([NO_IDS, *excluded]), tuple(notices), pages)
