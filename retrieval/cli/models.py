"""The `models` command."""

from argparse import Namespace
from pathlib import Path

from retrieval.cli import output
from retrieval.cli.output import note, say
from retrieval.drafts import require_unwatched
from retrieval.encode import hub
from retrieval.errors import Refused
from retrieval.library import Library
from retrieval.text.display import plain, size


def models(library: Library, options: Namespace) -> None:
    from retrieval.encode import manage

    names = [_model_named(library, name) for name in options.names]
    if options.action in ("remove", "export", "import") and not names:
        raise Refused(
            f"`models {options.action}` needs {'a name' if options.action == 'remove' else 'an archive'}."
        )
    if options.action == "download":
        with output.progress_bars() as show:
            left_out = ("answer", *library.settings().index_offered)
            for name in names or [model.name for model in library.models() if model.role not in left_out]:
                for progress in hub.download(name):
                    show(progress)
    elif options.action == "remove":
        for name in names:
            manage.remove(name)
    elif options.action == "export":
        require_unwatched(Path(options.names[0]), library.settings().folders)
        downloaded = [
            one.name for one in library.models() if one.present and not Path(one.name).is_absolute()
        ]
        manage.export_models(names[1:] or downloaded, Path(options.names[0]))
    elif options.action == "import":
        note("Imported " + ", ".join(manage.import_models(Path(options.names[0]))))
    models = library.models()
    lines = [
        f"{one.role:<9} {plain(one.name)}  {'on this machine' if one.present else 'not downloaded'}"
        + (f", {size(one.size)}" if one.size else "")
        for one in models
    ]
    say(options, {"models": models}, "\n".join(lines))


def _model_named(library: Library, name: str) -> str:
    """A preset's short name stands for its model, unless several roles have such a preset."""
    meant = [choice.presets[name] for choice in library.settings().models if name in choice.presets]
    return meant[0] if len(meant) == 1 else name
