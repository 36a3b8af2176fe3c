"""An Obsidian canvas: its cards from top to bottom, each group's under its name, and then the arrows' labels."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from retrieval.read.decoding import json_object, tidied
from retrieval.read.flowing.blocks import Block, Content
from retrieval.read.flowing.flow import Note
from retrieval.read.formats import check
from retrieval.read.notes.markdown import Builder

_Node = Mapping[str, Any]
_MOST_NODES = 5000
_COLOURS = {"1": "danger", "2": "warning", "3": "question", "4": "success", "5": "tip", "6": "example"}
"""The kinds of callout that have the colours of cards."""


class Canvas(Note):
    def parse(self, path: Path, legacy_encoding: str) -> Content:
        canvas = json_object(path, legacy_encoding, "an Obsidian canvas")
        nodes = canvas.get("nodes") or []
        check(len(nodes), _MOST_NODES, "cards")
        groups = [node for node in nodes if node.get("type") == "group"]
        builder, blocks = Builder(), list[Block]()
        for node in sorted(nodes, key=lambda node: _order(node, groups)):
            before = len(builder.blocks.all)
            builder.add(tidied(_markdown(node)))
            card = (
                ""
                if node.get("type") == "group"
                else f"{_COLOURS.get(node.get('color', ''), 'quote')} {before}"
            )
            blocks += (replace(block, line=0, callout=card) for block in builder.blocks.all[before:])
        labels = [tidied(edge["label"]) for edge in canvas.get("edges") or () if edge.get("label")]
        blocks += [Block("text", label, level=1, marker="→") for label in labels]
        return Content(blocks, tags=builder.tags())


def _markdown(node: _Node) -> str:
    if node.get("file"):
        return f"![[{node['file']}{node.get('subpath') or ''}]]"
    if node.get("type") == "group":
        return f"## {node.get('label') or ''}"
    return str(node.get("text") or node.get("url") or "")


def _order(node: _Node, groups: Sequence[_Node]) -> tuple[bool, list[tuple[float, float]], bool]:
    """Loose cards come first, or they would seem to be under a group's name."""
    around = [group for group in groups if group is not node and _holds(group, node)]
    corners = [*sorted(map(_corner, around)), _corner(node)]
    return bool(around) or node.get("type") == "group", corners, node.get("type") != "group"


def _corner(node: _Node) -> tuple[float, float]:
    return node.get("y", 0), node.get("x", 0)


def _holds(group: _Node, node: _Node) -> bool:
    return all(
        0 <= node.get(edge, 0) - group.get(edge, 0) <= group.get(size, 0) - node.get(size, 0)
        for edge, size in (("x", "width"), ("y", "height"))
    )
