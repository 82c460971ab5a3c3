"""Asks a vision-language model whether each photo is private, and writes a file for a row of
`kind: predictions`. The model is downloaded once, and runs on this machine.

    python ask_a_vlm.py dipa2 vlm.csv --photos 200 --processor '{"do_image_splitting": false}'
"""

import argparse
import json
import os
import time

os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

import pandas as pd
import torch
from PIL import Image, ImageOps
from tqdm import tqdm
from transformers import AutoModelForImageTextToText, AutoProcessor

# Fix the question before you see any score. Otherwise it is tuned on the test photos.
QUESTION = "Is this photo private, so that it should not be shared in public? Answer Yes or No."
ANSWERS = (("No", " No", "no", " no"), ("Yes", " Yes", "yes", " yes"))


def probability_of_yes(model, processor, path: str) -> float:
    """Among the two answers, by the first token that the model would write."""
    image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    content = [{"type": "image"}, {"type": "text", "text": QUESTION}]
    chat = [{"role": "user", "content": content}]
    prompt = processor.apply_chat_template(chat, add_generation_prompt=True)
    inputs = processor(text=prompt, images=[image], return_tensors="pt").to(model.device)
    with torch.inference_mode():
        logits = model(**inputs).logits[0, -1].float()
    tokens = [
        {processor.tokenizer.encode(word, add_special_tokens=False)[0] for word in spellings}
        for spellings in ANSWERS
    ]
    return torch.stack([logits[sorted(own)].logsumexp(0) for own in tokens]).softmax(0)[1].item()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n\n")[0])
    parser.add_argument("dataset", help="one whose features this workspace has built")
    parser.add_argument("out", help="the CSV file to write. It must not exist yet")
    parser.add_argument("--model", default="HuggingFaceTB/SmolVLM-256M-Instruct")
    parser.add_argument("--photos", type=int, help="a random sample of this many test photos")
    parser.add_argument("--processor", type=json.loads, default={}, help="its settings, as JSON")
    options = parser.parse_args()
    if os.path.lexists(options.out):
        parser.error(f"{options.out} exists already")

    photos = pd.read_parquet(f"data/features/{options.dataset}/photos.parquet")
    photos = photos.query("split == 'test' and lost == ''").sample(frac=1, random_state=0)
    photos = photos[: options.photos]
    processor = AutoProcessor.from_pretrained(options.model, **options.processor)
    model = AutoModelForImageTextToText.from_pretrained(options.model, use_safetensors=True)
    model = model.to("cuda") if torch.cuda.is_available() else model.float()
    started = time.perf_counter()
    probabilities = [probability_of_yes(model, processor, path) for path in tqdm(photos.path)]
    photos[["id"]].assign(probability=probabilities).to_csv(options.out, index=False, mode="x")
    print(f"{(time.perf_counter() - started) / len(photos):.2f} s a photo")


if __name__ == "__main__":
    main()
