from retrieval import stages
from retrieval.indexing.runner import Runner
from retrieval.store.ids import number_of
from tests.support.documents import write_pdf
from tests.support.library import found, open_library, prose, write_discs


def test_the_stages_take_turns_and_no_long_document_holds_up_the_others(library, folder, monkeypatch):
    write_discs(folder / "scan.pdf", [("red",)])
    write_pdf(folder / "book.pdf", [prose(1, 25), *[""] * 19, "A short page, far in.", prose(2, 25)])
    write_pdf(folder / "letter.pdf", ["", "A short page."])
    library.index(folder, until="keyword")
    engine, taken = library._route._engine, []

    def take(_, stage, inputs):
        taken.append((stage.name, number_of(inputs[0].page), "skim" if inputs[0].skim else "whole"))
        engine.catalog._db.run(
            "UPDATE inputs SET error = 'taken' WHERE stage = ? AND page = ? AND skim = ?",
            stage.name,
            inputs[0].page,
            inputs[0].skim,
        )

    monkeypatch.setattr(Runner, "run", take)
    while jobs := engine.indexer._schedule.jobs(stages.encoding("semantic")):
        jobs[0].run()
    assert {*taken[:2]} == {("semantic", 1, "skim"), ("semantic", 2, "whole")}
    assert taken[2:] == [
        ("semantic", 21, "whole"),
        ("semantic", 22, "skim"),
        ("ocr", 1, "whole"),
        ("semantic", 1, "whole"),
        ("semantic", 22, "whole"),
    ]


def test_a_skim_finds_a_long_page_until_its_turn_and_then_leaves_no_trace(library, folder, monkeypatch):
    openings = ["The walrus hauls itself onto the Arctic sea ice.", "Invoices are due within thirty days."]
    write_pdf(folder / "a.pdf", [f"{opening} {prose(n, 25)}" for n, opening in enumerate(openings)])
    with monkeypatch.context() as patch:
        patch.setattr("retrieval.store.backlog.BACKLOG", 7)  # The later rounds never come.
        status = library.index(folder, until="semantic")
    progress, catalog = status.stages["semantic"], library._route._engine.catalog
    assert (progress.done, progress.begun, status.computed["semantic"]) == (0, 2, 0)
    # Together they are longer than an ordinary page.
    assert progress.seconds_left > library.pace()["semantic"]
    assert found(library, "paying bills", using=["semantic"])[0] == ("a.pdf", 2)
    skims = catalog._db.column("SELECT id FROM results")

    status = library.index(until="semantic")
    progress = status.stages["semantic"]
    assert (progress.done, progress.begun, status.computed["semantic"]) == (2, 0, 2)
    for select in ("SELECT id FROM results", "SELECT result FROM inputs", "SELECT result FROM mirrored"):
        kept = {*catalog._db.column(select)} - {None}
        assert len(kept) == 2 and kept.isdisjoint(skims)


def test_skims_are_stored_before_the_whole_pages_of_a_later_round(library, folder, monkeypatch):
    write_pdf(folder / "a.pdf", [prose(n, 25) for n in range(3)])
    batches, encode = [], Runner._encode

    def noted(runner, stage, fingerprint, inputs):
        batches.append([waiting.skim for waiting in inputs])
        return encode(runner, stage, fingerprint, inputs)

    monkeypatch.setattr(Runner, "_encode", noted)
    library.index(folder, until="semantic")
    assert batches == [[True] * 3, [False] * 3]


def test_a_phrase_is_not_called_absent_while_a_scan_is_unread(library, folder):
    write_discs(folder / "scan.pdf", [("red",)])
    library.index(folder, until="keyword")
    assert "still unread" in library.search('"frost date"').notices[-1]
    library.index(until="ocr")
    assert library.search('"frost date"').notices == ("No page holds that phrase.",)
    assert library.search('"frost date" type:pdf').notices == (
        "No page that passes the filters holds that phrase.",
    )


def test_a_run_that_was_broken_off_is_told_of_until_every_file_is_read(tmp_path, folder):
    (folder / "garden.md").write_text("The frost date is in May.")
    with open_library(tmp_path / "home") as library:
        library.add_folder(folder)
        library.configure("index.paused", True)
        next(status for status in library.watch("keyword") if status.unread)
    with open_library(tmp_path / "home") as library:
        assert "not been read yet" in library.status().notices[-1]
        for query in ('"frost date"', "frost"):
            assert "not been read yet" in library.search(query).notices[-1]
        library.configure("index.paused", False)
        assert not library.index(until="keyword").notices
        assert library.search("walrus").notices == ("Nothing matches well.",)
