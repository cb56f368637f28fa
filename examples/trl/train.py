"""Trains a conductor with GRPO against a running Rostrum. See docs/training-environment.md.

    ROSTRUM_URL=http://127.0.0.1:8787 ROSTRUM_API_KEY=... python train.py SUITE --model MODEL --expert ID --expert ID
"""

import argparse
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

import requests
import torch
from datasets import Dataset
from transformers import AutoTokenizer
from trl import GRPOConfig, GRPOTrainer
from trl.chat_template_utils import qwen2_5_chat_template

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("suite")
parser.add_argument("--model", required=True, help="a chat model on Hugging Face, or a folder")
parser.add_argument("--expert", action="append", default=[], help="a model of Rostrum's that it may call")
parser.add_argument("--options", type=json.loads, default={}, help="more fields for POST /v1/episodes, as JSON")
parser.add_argument("--preferences", type=json.loads, default={"outcome": 1, "cost": 0.3})
parser.add_argument("--steps", type=int, default=100)
parser.add_argument("--group-size", type=int, default=8)
parser.add_argument("--max-turns", type=int, default=8)
parser.add_argument("--turn-tokens", type=int, default=256)
parser.add_argument("--out", default="conductor")
args = parser.parse_args()

tokenizer = AutoTokenizer.from_pretrained(args.model, padding_side="left")
if "tools" not in tokenizer.chat_template:
    # A ChatML model that was never shown tools, such as SmolLM2, borrows a template that shows them.
    tokenizer.chat_template = qwen2_5_chat_template


def api(method: str, path: str, body: dict | None = None) -> dict:
    url = os.environ.get("ROSTRUM_URL", "http://127.0.0.1:8787").rstrip("/") + path
    headers = {"Authorization": f"Bearer {os.environ['ROSTRUM_API_KEY']}"}
    response = requests.request(method, url, json=body, headers=headers, timeout=3600)
    if not response.ok:
        raise SystemExit(f"{method} {path}: {response.json()['error']['message']}")
    return response.json()


def task_ids(after: str = "") -> list[str]:
    page = api("GET", f"/v1/suites/{args.suite}/tasks?limit=1000&after={requests.utils.quote(after)}")
    return [task["id"] for task in page["data"]] + (task_ids(page["next"]) if page["next"] else [])


def render(messages: list[dict], tools: list[dict] | None = None) -> str:
    for message in messages:
        for call in message.get("tool_calls", []):
            call["function"]["arguments"] = json.loads(call["function"]["arguments"])
    return tokenizer.apply_chat_template(messages, tools=tools, add_generation_prompt=True, tokenize=False)


def encode(text: str) -> list[int]:
    return tokenizer.encode(text, add_special_tokens=False)


@dataclass
class Rollout:
    episode: str
    prompt: list[int]
    completion: list[int] = field(default_factory=list)
    # 1 for the conductor's own tokens. Tools' results and experts' turns are context, and stay out of the loss.
    mask: list[int] = field(default_factory=list)
    status: str = "running"

    def append(self, tokens: list[int], own: bool) -> None:
        self.completion += tokens
        self.mask += [int(own)] * len(tokens)

    def step(self, tokens: list[int]) -> None:
        ended = tokenizer.eos_token_id in tokens
        tokens = tokens[: tokens.index(tokenizer.eos_token_id) + 1] if ended else tokens
        self.append(tokens, own=True)
        # Rostrum reads <think> and <tool_call> out of the text itself.
        message = {"role": "assistant", "content": tokenizer.decode(tokens).removesuffix(tokenizer.eos_token)}
        move = {"message": message, "finishReason": "stop" if ended else "length"}
        answer = api("POST", f"/v1/episodes/{self.episode}/step", move)
        self.status = answer["status"]
        if not answer["done"]:
            # The sampled tokens must stay as they are, so only what follows the turn is rendered.
            stub = [{"role": "user", "content": "?"}, {"role": "assistant", "content": "§"}]
            following = render(stub + answer["messages"]).split("§", 1)[1]
            self.append(encode(following.removeprefix(tokenizer.eos_token) if ended else following), own=False)


def begin(task: str, seed: int) -> Rollout:
    request = {"suite": args.suite, "task": task, "seed": seed, "trainer": "trl", "maxTurns": args.max_turns}
    offer = {"experts": args.expert, "randomTools": True, "randomPrices": True, "preferences": args.preferences}
    opened = api("POST", "/v1/episodes", request | offer | args.options)
    return Rollout(opened["id"], encode(render(opened["messages"], opened["tools"])))


def play(prompts: list[str], trainer: GRPOTrainer) -> dict:
    """A prompt is a task's id. TRL repeats it for each rollout of its group, and they all get the same seed."""
    rollouts = [begin(task, seed=trainer.state.global_step) for task in prompts]
    model = trainer.accelerator.unwrap_model(trainer.model).eval()
    while running := [rollout for rollout in rollouts if rollout.status == "running"]:
        batch = tokenizer.pad({"input_ids": [each.prompt + each.completion for each in running]}, return_tensors="pt")
        sampling = {"do_sample": True, "temperature": 1.0, "top_k": 0, "top_p": 1.0, "use_cache": True}
        with torch.no_grad():
            output = model.generate(**batch.to(model.device), max_new_tokens=args.turn_tokens, **sampling)
        with ThreadPoolExecutor(len(running)) as pool:
            list(pool.map(Rollout.step, running, output[:, batch["input_ids"].shape[1] :].tolist()))
    model.train()
    return {
        "prompt_ids": [rollout.prompt for rollout in rollouts],
        "completion_ids": [rollout.completion for rollout in rollouts],
        "env_mask": [rollout.mask for rollout in rollouts],
        "logprobs": None,
        "rollout": rollouts,
    }


def advantage(rollout: list[Rollout], log_metric, **_) -> list[float]:
    """Rostrum's advantages. An episode that ended in an error, and a group that is not kept, get none."""
    advantages = {}
    for start in range(0, len(rollout), args.group_size):
        graded = [each.episode for each in rollout[start : start + args.group_size] if each.status != "error"]
        if not graded:
            continue
        rollouts = [{"episode": episode} for episode in graded]
        score = api("POST", "/v1/rewards", {"preferences": args.preferences, "rollouts": rollouts})
        log_metric("rostrum/reward", sum(score["rewards"]) / len(graded))
        if score["keep"]:
            advantages |= dict(zip(graded, score["advantages"]))
    return [advantages.get(each.episode, 0.0) for each in rollout]


config = GRPOConfig(
    output_dir=args.out,
    max_steps=args.steps,
    num_generations=args.group_size,
    per_device_train_batch_size=1,
    gradient_accumulation_steps=args.group_size,
    scale_rewards="none",
    use_cpu=not torch.cuda.is_available(),
    bf16=torch.cuda.is_available(),
    gradient_checkpointing=torch.cuda.is_available(),
    logging_steps=1,
    save_strategy="no",
    report_to="none",
)
trainer = GRPOTrainer(
    model=args.model,
    args=config,
    processing_class=tokenizer,
    train_dataset=Dataset.from_dict({"prompt": task_ids()}),
    rollout_func=play,
    reward_funcs=advantage,
)
trainer.train()
trainer.save_model()
trainer.save_state()
