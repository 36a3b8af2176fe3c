"""Writes a page model with colSmol's true size and cost: SmolVLM's weights under a seeded head.

It serves for timing and for agreement with colpali-engine. Its rankings mean nothing.
"""

import argparse
from pathlib import Path

import torch
from colpali_engine.models import ColIdefics3, ColIdefics3Processor

from retrieval.encode import hub

BACKBONE = "HuggingFaceTB/SmolVLM-256M-Instruct"


def build(folder: Path) -> Path:
    list(hub.download(BACKBONE))
    source = hub.folder_of(BACKBONE)
    network = ColIdefics3.from_pretrained(source, dtype=torch.float32)
    torch.manual_seed(0)
    network.linear.reset_parameters()
    network.save_pretrained(folder)
    ColIdefics3Processor.from_pretrained(source).save_pretrained(folder)
    return folder


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    print(build(parser.parse_args().folder))
