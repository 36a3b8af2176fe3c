"""Tiny page models that need no download: a random one of each family, and one trained to find discs."""

import hashlib
import random
import shutil
from pathlib import Path

import numpy as np
import platformdirs
from filelock import FileLock
from PIL import Image, ImageDraw

COLOURS = ("red", "green", "blue", "yellow", "purple", "orange")
FAMILIES = ("modernvbert", "idefics3", "paligemma", "qwen2_vl", "qwen3_5")
RADIUS = 0.1
"""Of a disc, as a fraction of the page's shorter side."""

_CACHE = platformdirs.user_cache_path("pinleaf-tests", appauthor=False)
_FILLER = "a the find show me page with disc circle round picture of what is where in on and report 2024"
_LAYER = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}


def disc_page(colour, centre=(0.5, 0.5), size=(612, 792)):
    page = Image.new("RGB", size, "white")
    ImageDraw.Draw(page).circle((centre[0] * size[0], centre[1] * size[1]), RADIUS * min(size), colour)
    return page


def disc_checkpoint() -> Path:
    """The query is a colour's name. Trained at first use, and again when this file changes."""
    folder = _CACHE / f"discs-{hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:12]}"
    _CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(_CACHE / "discs.lock"):
        if not folder.exists():
            draft = _CACHE / "draft"
            shutil.rmtree(draft, ignore_errors=True)
            _train(draft)
            draft.rename(folder)
    return folder


def tiny_model(family, **layer):
    """A seeded colpali-engine model and its processor. `layer` changes the sizes of the tiled families."""
    import torch

    torch.manual_seed(0)
    network, processor = _build(family, layer)
    head = network.linear if family == "idefics3" else network.custom_text_proj
    torch.nn.init.normal_(head.bias, std=0.01)  # With none, padding divides by zero.
    return network.eval(), processor


def _build(family, layer):
    import transformers as hf
    from colpali_engine import models

    tokenizer = _tokenizer(family)
    token = tokenizer.convert_tokens_to_ids
    layer = _LAYER | layer
    text = layer | {"vocab_size": len(tokenizer), "pad_token_id": 0, "bos_token_id": 1, "eos_token_id": 2}
    decoder = text | {"num_key_value_heads": 1, "head_dim": 16}
    vision = layer | {"image_size": 64, "patch_size": 8}
    if family in ("modernvbert", "idefics3"):
        imaging = hf.Idefics3ImageProcessor(size={"longest_edge": 256}, max_image_size={"longest_edge": 64})
        shared = {"vision_config": vision, "image_token_id": token("<image>")}
        if family == "idefics3":
            config = hf.Idefics3Config(text_config=decoder, scale_factor=2, pad_token_id=0, **shared)
            return models.ColIdefics3(config), models.ColIdefics3Processor(imaging, tokenizer, 16)
        text |= {"num_hidden_layers": 2, "cls_token_id": 1, "sep_token_id": 2}
        config = hf.ModernVBertConfig(text_config=text, pixel_shuffle_factor=2, **shared)
        return models.ColModernVBert(config), models.ColModernVBertProcessor(imaging, tokenizer, 16)
    if family == "paligemma":
        imaging = hf.SiglipImageProcessor(size={"height": 64, "width": 64}, image_seq_length=64)
        processor = models.ColPaliProcessor(imaging, tokenizer)
        config = hf.PaliGemmaConfig(
            text_config=decoder | {"vocab_size": len(processor.tokenizer)},
            vision_config=vision | {"vision_use_head": False},
            image_token_index=token("<image>"),
            projection_dim=32,
            hidden_size=32,
        )
        return models.ColPali(config), processor
    marks = {"image_token_id": token("<|image_pad|>"), "vision_start_token_id": token("<|vision_start|>")}
    rope = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 3, 3], "partial_rotary_factor": 1}
    decoder |= {"rope_parameters": rope}
    vision = {"depth": 1, "hidden_size": 32, "num_heads": 2}
    if family == "qwen2_vl":
        config = hf.Qwen2VLConfig(text_config=decoder, vision_config=vision | {"embed_dim": 32}, **marks)
        parts = hf.Qwen2VLImageProcessor(), tokenizer, hf.Qwen2VLVideoProcessor()
        return models.ColQwen2(config), models.ColQwen2Processor(*parts)
    decoder |= {"num_hidden_layers": 2, "layer_types": ["linear_attention", "full_attention"]}
    decoder |= {"linear_num_key_heads": 2, "linear_num_value_heads": 2}
    vision |= {"out_hidden_size": 32, "intermediate_size": 64}
    config = hf.Qwen3_5Config(text_config=decoder, vision_config=vision, dim=320, **marks)
    imaging = hf.Qwen2VLImageProcessor(patch_size=16, size={"shortest_edge": 4096, "longest_edge": 200_000})
    parts = imaging, tokenizer, hf.Qwen3VLVideoProcessor()
    return models.ColQwen3_5(config), models.ColQwen3_5Processor(*parts)


def _tokenizer(family):
    from tokenizers import ByteLevelBPETokenizer, processors
    from transformers import PreTrainedTokenizerFast

    special = ["<pad>", "<bos>", "<eos>", "<image>", "<end_of_utterance>", "<fake_token_around_image>"]
    special += ["<global-img>", *(f"<row_{row}_col_{col}>" for row in range(1, 7) for col in range(1, 7))]
    names = "im_start im_end begin_of_text endoftext vision_start vision_end image_pad video_pad"
    special += [f"<|{name}|>" for name in names.split()]
    words = [*COLOURS, *_FILLER.split(), "User", "Assistant", "Describe", "image"]
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(
        [f"{word} {word}" for word in words], min_frequency=1, special_tokens=special, show_progress=False
    )
    if family == "modernvbert":
        bpe.post_processor = processors.TemplateProcessing(
            "<bos> $A <eos>", special_tokens=[("<bos>", 1), ("<eos>", 2)]
        )
    return PreTrainedTokenizerFast(
        tokenizer_object=bpe._tokenizer, pad_token="<pad>", bos_token="<bos>", eos_token="<eos>"
    )


def _train(folder):
    """A colour's token and the filler learn to be as similar to a patch as it is full of that colour."""
    import torch

    from retrieval.encode.page import selfcheck
    from retrieval.encode.page.checkpoint import Checkpoint
    from retrieval.records import Model

    network, processor = tiny_model("idefics3")
    network.save_pretrained(folder)
    processor.save_pretrained(folder)
    checkpoint, dice = Checkpoint(Model("discs", folder, "")), random.Random(0)
    lessons = [_lesson(checkpoint, dice, COLOURS[count % len(COLOURS)]) for count in range(120)]
    others = [*_FILLER.split(), *" ".join(topic.query for topic in selfcheck.TOPICS).split()]
    others = [word for word in others if word not in COLOURS]

    def some_words():
        return dice.sample(others, dice.choice((0, 0, 1, 4)))

    steps = 500
    optimiser = torch.optim.Adam(network.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, total_steps=steps)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    for _ in range(steps):
        texts = [" ".join([*some_words(), colour, *some_words()]) for colour in COLOURS]
        asked = processor.process_queries(texts)
        kept = asked["attention_mask"].bool()
        queries, ids = network(**asked)[kept], asked["input_ids"][kept]
        telling = torch.tensor(
            [processor.decode(id).strip() in (*COLOURS, "<end_of_utterance>") for id in ids]
        )
        meant = torch.eye(len(COLOURS))[kept.nonzero()[:, 0]] * telling[:, None]
        pages, cover = [], []
        for start in range(len(COLOURS)):
            inputs, fullness = dice.choice(lessons[start :: len(COLOURS)])
            pages.append(network(**inputs)[0])
            cover.append(fullness)
        wanted = meant @ torch.cat(cover).T
        error = (queries @ torch.cat(pages).T - wanted) ** 2
        loss = error.mean() + error[:, wanted.any(0)].mean() + 0.1 * error.amax(dim=1).mean()
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    torch.set_num_threads(threads)
    network.save_pretrained(folder)


def _lesson(checkpoint, dice, colour):
    """A page's inputs, and for each token and colour how much of the token's cell has that colour."""
    import torch

    size = dice.choice([(396, 512), (362, 512), (512, 396), (512, 288), (512, 512)])
    page = disc_page(colour, (dice.uniform(0.1, 0.9), dice.uniform(0.1, 0.9)), size)
    bare = np.asarray(page).min(axis=2) < 255
    for _ in range(dice.choice((0, 0, 1, 3))):
        spot = (dice.uniform(0, size[0]), dice.uniform(0, size[1]))
        ImageDraw.Draw(page).text(spot, "Some words\nin black ink", "black", font_size=dice.randint(8, 24))
    sheet = checkpoint.sheet(page)
    box = tuple(np.multiply(sheet.area, size * 2))
    cells = Image.fromarray(bare.astype(np.float32)).resize(
        sheet.patches.shape[::-1], Image.Resampling.BOX, box
    )
    fullness = torch.zeros(sheet.inputs["input_ids"].shape[1], len(COLOURS))
    fullness[sheet.patches.ravel(), COLOURS.index(colour)] = torch.tensor(np.array(cells).ravel())
    return sheet.inputs, fullness
