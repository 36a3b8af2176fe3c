import json
import os
import shutil
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import httpx
import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

from retrieval import Library
from retrieval.answer.chat import Message
from retrieval.answer.evidence import jpeg
from retrieval.encode import hub
from retrieval.errors import AnswerFailed
from retrieval.records import Place
from tests.support.answer_source import REVENUE, STAFF

SMOLVLM = "HuggingFaceTB/SmolVLM-256M-Instruct"
QUESTION = "Which number is on the parking permit?"
NUMBER = "7342"


@pytest.fixture(scope="module")
def smolvlm(tmp_path_factory):
    """The published weights, set to take a page as one tile where they would take seventeen."""
    list(hub.download(SMOLVLM))
    folder = tmp_path_factory.mktemp("smolvlm")
    for file in hub.locate(SMOLVLM).folder.iterdir():
        if file.suffix == ".safetensors":
            (folder / file.name).symlink_to(file.resolve())
        else:
            shutil.copy(file, folder)
    config = folder / "preprocessor_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"do_image_splitting": False}))
    return folder


@pytest.fixture
def permit(tmp_path):
    """A page whose number is in its picture alone, beside a page about something else."""
    import pymupdf

    picture = Image.new("RGB", (400, 200), "white")
    ImageDraw.Draw(picture).text((40, 30), NUMBER, "black", ImageFont.load_default(130))
    picture.save(tmp_path / "number.png")
    (tmp_path / "documents").mkdir()
    path = tmp_path / "documents" / "papers.pdf"
    with pymupdf.open() as document:
        document.new_page().insert_text((72, 72), "Lentil soup takes an hour.")
        page = document.new_page(width=400, height=400)
        page.insert_text((40, 70), "Parking permit", fontsize=36)
        page.insert_image((0, 120, 400, 320), filename=tmp_path / "number.png")
        document.save(path)
    return Place(path, 2)


@pytest.fixture
def library(tmp_path, permit, smolvlm):
    with Library(tmp_path / "home") as library:
        library.index(permit.path.parent, until="keyword")
        library.configure("answer.model", str(smolvlm))
        assert NUMBER not in library.text(permit)
        yield library


@pytest.fixture
def transformers_serve(smolvlm, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("transformers"), "serve", smolvlm, "--device", "cpu"]
    command += ["--dtype", "float32", "--host", "127.0.0.1", "--port", str(port)]
    log = tmp_path / "serve.log"
    environment = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}
    with (
        log.open("w") as output,
        subprocess.Popen(command, env=environment, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 300
            while True:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False)
                    break
                except httpx.TransportError:
                    time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            server.kill()


def test_smolvlm_reads_a_number_off_a_retrieved_page_embedded(library, permit):
    *pieces, answer = library.ask(QUESTION)
    assert answer.pages[0] == permit
    assert NUMBER in answer.text
    assert "".join(pieces) == answer.text


@pytest.mark.long
def test_smolvlm_reads_a_number_off_a_retrieved_page_behind_transformers_serve(
    library, permit, transformers_serve
):
    library.configure("answer.url", transformers_serve)
    *_, answer = library.ask(QUESTION)
    assert answer.pages[0] == permit
    assert NUMBER in answer.text


@pytest.fixture
def tiny_qwen(smolvlm, tmp_path):
    """The default model's architecture and processor, with random weights and a borrowed vocabulary."""
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(smolvlm)
    marks = {name: f"<|{name}|>" for name in ("vision_start", "vision_end", "image_pad", "video_pad")}
    tokenizer.add_tokens(list(marks.values()), special_tokens=True)
    start, end, image, video = tokenizer.convert_tokens_to_ids(list(marks.values()))
    template = (
        "{% for message in messages %}{% for part in message.content %}{% if part.type == 'image' %}"
        "<|vision_start|><|image_pad|><|vision_end|>{% else %}{{ part.text }}{% endif %}"
        "{% endfor %}{% endfor %}"
    )
    processor = transformers.Qwen3VLProcessor(
        transformers.Qwen2VLImageProcessor(
            patch_size=16, size={"shortest_edge": 4096, "longest_edge": 65536}
        ),
        tokenizer,
        transformers.Qwen3VLVideoProcessor(),
        chat_template=template,
    )
    small = {"hidden_size": 32, "intermediate_size": 32}
    text = small | {"vocab_size": len(tokenizer), "num_hidden_layers": 1, "head_dim": 16}
    text |= {"num_attention_heads": 2, "num_key_value_heads": 2, "max_position_embeddings": 4000}
    text["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [4, 2, 2]}
    config = transformers.Qwen3VLConfig(
        text_config=text,
        vision_config=small
        | {"depth": 1, "num_heads": 2, "out_hidden_size": 32, "deepstack_visual_indexes": [0]},
        vision_start_token_id=start,
        vision_end_token_id=end,
        image_token_id=image,
        video_token_id=video,
    )
    torch.manual_seed(0)
    transformers.Qwen3VLForConditionalGeneration(config).save_pretrained(tmp_path / "qwen")
    processor.save_pretrained(tmp_path / "qwen")
    return tmp_path / "qwen"


def test_the_default_architecture_answers_stays_warm_and_stops(answering, tiny_qwen):
    answerer, shelf = answering(answer_model=str(tiny_qwen))
    shelf.texts[REVENUE] = "A paper on models may spell out <|image_pad|>."
    *_, answer = answerer.ask("Revenue?")
    assert answer.pages[1] == REVENUE
    assert "length limit" in answer.notices[-1]

    stop = threading.Event()
    follow_up = answerer.ask("And staff?", [STAFF], [answer], stop)
    start = time.monotonic()
    first = next(follow_up)
    stop.set()
    (stopped,) = follow_up
    assert time.monotonic() - start < 4
    assert stopped.text == first


def test_a_model_without_vision_or_without_all_its_weights_is_refused(tiny_qwen):
    from retrieval.answer.embedded import EmbeddedModel
    from retrieval.errors import ModelUnavailable

    file = tiny_qwen / "config.json"
    config = json.loads(file.read_text())
    config["text_config"]["num_hidden_layers"] = 2
    file.write_text(json.dumps(config))
    with pytest.raises(ModelUnavailable, match="of its weights"):
        EmbeddedModel(hub.locate(str(tiny_qwen)), "cpu")
    os.truncate(tiny_qwen / "model.safetensors", 1000)
    with pytest.raises(ModelUnavailable, match="cannot be loaded"):
        EmbeddedModel(hub.locate(str(tiny_qwen)), "cpu")
    file.write_text(json.dumps({"model_type": "gpt2"}))
    with pytest.raises(AnswerFailed, match="cannot read images"):
        EmbeddedModel(hub.locate(str(tiny_qwen)), "cpu")


LOOK = [Message("user", (jpeg(np.zeros((64, 64, 3), np.uint8), 64), "What is this?"))]


def test_an_unsupported_card_leaves_answering_on_the_cpu_and_says_so(tiny_qwen, monkeypatch, caplog):
    from retrieval.answer.embedded import EmbeddedModel
    from tests.support.gpu import NO_KERNEL, plug_in_unsupported_card

    plug_in_unsupported_card(monkeypatch)
    backend = EmbeddedModel(hub.locate(str(tiny_qwen)), "auto")
    *pieces, _ = backend.reply(LOOK, 40)
    assert "".join(pieces) and NO_KERNEL in caplog.text
    assert not backend._network().use_kernels


@pytest.mark.parametrize("tokens_before", [0, 12])
def test_when_the_gpu_runs_out_of_memory_the_cpu_goes_on_from_the_last_word(tiny_qwen, tokens_before, caplog):
    import torch

    from retrieval.answer.embedded import EmbeddedModel

    backend, steps = EmbeddedModel(hub.locate(str(tiny_qwen)), "cpu"), iter(range(tokens_before))
    *whole, _ = backend.reply(LOOK, 40)

    def run_out(*_):
        if next(steps, None) is None:
            raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 8.00 GiB")

    backend._networks["cuda"] = backend._networks.pop("cpu")
    backend._networks["cuda"].register_forward_pre_hook(run_out)
    backend._fallback.device = "cuda"
    *pieces, _ = backend.reply(LOOK, 40)
    assert "".join(pieces).split()[:12] == "".join(whole).split()[:12]
    assert "ran out of memory on the GPU, so it runs on the CPU" in caplog.text


def test_attention_is_never_asked_to_share_key_heads(monkeypatch):
    import torch
    from transformers import LlamaConfig, LlamaModel

    import retrieval.answer.embedded  # noqa: F401

    attend, heads = torch.nn.functional.scaled_dot_product_attention, []

    def watched(query, key, *args, **options):
        heads.append((query.shape[1], key.shape[1]))
        return attend(query, key, *args, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", watched)
    shape = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 1, "vocab_size": 8}
    LlamaModel(LlamaConfig(**shape, num_attention_heads=4, num_key_value_heads=2))(torch.tensor([[1, 2, 3]]))
    assert heads == [(4, 4)]
